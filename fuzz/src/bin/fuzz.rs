//! The libFuzzer entry point. It runs the fuzz target that the environment variable `PARSER` names.

#![no_main]

use std::sync::LazyLock;

use savestone_fuzz::{FUZZ_TARGETS, FuzzTarget};

static SELECTED_TARGET: LazyLock<&FuzzTarget> = LazyLock::new(|| {
    let name = std::env::var("PARSER").expect("the environment variable PARSER must name a fuzz target");
    let target = FUZZ_TARGETS.iter().find(|target| target.name == name);
    target.unwrap_or_else(|| panic!("PARSER is {name:?}, which is not a name in `FUZZ_TARGETS`"))
});

// `init` removes libfuzzer-sys's panic hook, which aborts even on a panic that is caught. The map reader
// catches the panics of its archive library and returns them as errors.
libfuzzer_sys::fuzz_target!(init: drop(std::panic::take_hook()), |input: &[u8]| {
    (SELECTED_TARGET.check_input)(input);
});
