//! Runs the examples in the README and the manual as tests, and those of the released documentation.

macro_rules! pages {
    ($($name:ident $path:literal,)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme "README.md",
    saving "docs/saving.md",
    history "docs/history.md",
    worlds "docs/worlds.md",
    bevy "docs/bevy.md",
    codes "docs/codes.md",
    browser "docs/browser.md",
    platforms "docs/platforms.md",
    released "test-support/manual/frozen/examples-0.1.0.md",
}
