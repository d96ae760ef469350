//! Points the user's data directory into the build directory, so that examples which call `Saves::for_game`
//! leave the developer's own untouched. Cargo sets these variables when it runs the tests too.

fn main() {
    let output_directory = std::env::var("OUT_DIR").expect("Cargo sets `OUT_DIR`");
    println!("cargo::rustc-env=XDG_DATA_HOME={output_directory}");
}
