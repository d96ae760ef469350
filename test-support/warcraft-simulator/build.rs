//! Builds Lua 5.3 with 32-bit integers and floats, as in Warcraft III.

fn main() {
    // SAFETY: this build script is single-threaded.
    unsafe { std::env::set_var("CFLAGS", "-DLUA_32BITS") };
    lua_src::Build::new().build(lua_src::Lua53).print_cargo_metadata();
}
