//! Identifies a build of the game, without any input from the game.
//!
//! Each save records the id of the build (the executable and its saved types) that wrote it. When a save
//! replaces a file with another id, that file is *archived*: kept apart from the ordinary backups, because
//! the new build may have dropped some of its data. A needless change of id costs one extra file, but a
//! missed change may lose data, so the id includes everything that is cheap to obtain.

use std::sync::LazyLock;

use xxhash_rust::xxh3::Xxh3Default;

use crate::file::BuildId;

/// Hashes the size and the first bytes of the executable. These contain the size of each section, and the
/// build id or timestamp of an ELF, Mach-O or PE file. The modification time is left out, because it
/// differs between a player's devices.
#[cfg(not(target_family = "wasm"))]
fn hash_executable() -> std::io::Result<u64> {
    use std::io::Read;

    const HASHED_BYTES: u64 = 16 << 10;
    // Unlike the path of the executable, this link still refers to the running file after an update.
    let path = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let file = std::fs::File::open(path)?;
    let mut bytes = file.metadata()?.len().to_le_bytes().to_vec();
    file.take(HASHED_BYTES).read_to_end(&mut bytes)?;
    Ok(xxhash_rust::xxh3::xxh3_64(&bytes))
}

/// A WebAssembly module cannot read its own file. The linker puts zero-initialized statics after all other
/// data, so the address of one changes with the total size of the constants, including the field names.
#[cfg(target_family = "wasm")]
fn hash_executable() -> std::io::Result<u64> {
    static MARKER: std::sync::atomic::AtomicU8 = std::sync::atomic::AtomicU8::new(0);
    Ok(std::ptr::from_ref(&MARKER).addr() as u64)
}

/// Returns the id of the running executable when it saves the types `type_names`.
pub(crate) fn compute_build_id<'a>(type_names: impl IntoIterator<Item = &'a str>) -> BuildId {
    // If the executable cannot be read, the type names and the game's version still distinguish builds.
    static EXECUTABLE_HASH: LazyLock<u64> = LazyLock::new(|| hash_executable().unwrap_or(0));
    let mut hasher = Xxh3Default::new();
    hasher.update(&EXECUTABLE_HASH.to_le_bytes());
    for type_name in type_names {
        hasher.update(type_name.as_bytes());
        hasher.update(&[0]);
    }
    BuildId(hasher.digest())
}

/// Returns one name for a type and for the references, smart pointers and borrowed forms through which it
/// is saved. `type_name` is from [`std::any::type_name`].
pub(crate) fn normalize_type_name(mut type_name: &str) -> String {
    const POINTER_PREFIXES: [&str; 3] = ["alloc::sync::Arc<", "alloc::rc::Rc<", "alloc::boxed::Box<"];
    let strip_generic =
        |name: &'_ str, prefix| Some(name.strip_prefix(prefix)?.strip_suffix('>')?.to_owned());
    type_name = type_name.trim_start_matches("&mut ").trim_start_matches('&');
    if let Some(pointee) = POINTER_PREFIXES.iter().find_map(|prefix| strip_generic(type_name, *prefix)) {
        return normalize_type_name(&pointee);
    }
    if let Some(element) = strip_generic(type_name, "alloc::vec::Vec<") {
        return format!("[{element}]");
    }
    if type_name == "alloc::string::String" { "str" } else { type_name }.to_owned()
}

#[cfg(test)]
mod tests {
    use std::any::type_name;
    use std::sync::Arc;

    use super::normalize_type_name;

    #[test]
    fn borrowed_and_shared_forms_have_the_name_of_their_type() {
        let cases = [
            (type_name::<&Arc<Box<u32>>>(), "u32"),
            (type_name::<&mut u32>(), "u32"),
            (type_name::<String>(), "str"),
            (type_name::<Arc<Vec<u8>>>(), "[u8]"),
            (type_name::<&[u8]>(), "[u8]"),
        ];
        for (type_name, expected) in cases {
            assert_eq!(normalize_type_name(type_name), expected);
        }
    }
}
