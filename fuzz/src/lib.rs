//! The fuzz targets: for each parser, a check of its invariants and the seeds of its corpus.
//!
//! A *seed* is a valid input from which the fuzzer starts to mutate. `src/bin/seeds.rs` writes the seeds to
//! disk, `src/bin/fuzz.rs` passes libFuzzer's inputs to one target, and `cargo xtask fuzz` runs both.

mod codes; // The targets `code`, `schema` and `lock`: typed save codes, and the TOML files that define them.
mod input_parts; // Splits one fuzzer input into several byte strings.
mod maps; // The target `map`: the archive, object data and string table of a Warcraft III map.
mod save_framing; // Adds valid headers and checksums to an input, so that it reaches the decoder.
mod save_model; // The types and sample data of the game whose saves are loaded.
mod saves; // The targets `save`, `json` and `edit`: save files, JSON, and the paths and values of edits.

/// One parser under test.
pub struct FuzzTarget {
    /// The value of the `PARSER` environment variable that selects this target, and its corpus directory.
    pub name: &'static str,
    /// Returns whether the parser accepted the input. Panics if an invariant is violated.
    pub check_input: fn(&[u8]) -> bool,
    /// Returns the initial corpus. `check_input` must accept every seed.
    pub generate_seeds: fn() -> Vec<Vec<u8>>,
}

pub const FUZZ_TARGETS: [FuzzTarget; 7] = [
    FuzzTarget { name: "save", check_input: saves::check_save, generate_seeds: saves::generate_save_seeds },
    FuzzTarget { name: "json", check_input: saves::check_json, generate_seeds: saves::generate_json_seeds },
    FuzzTarget { name: "edit", check_input: saves::check_edit, generate_seeds: saves::generate_edit_seeds },
    FuzzTarget { name: "code", check_input: codes::check_code, generate_seeds: codes::generate_code_seeds },
    FuzzTarget {
        name: "schema",
        check_input: codes::check_schema,
        generate_seeds: codes::generate_schema_seeds,
    },
    FuzzTarget { name: "lock", check_input: codes::check_lock, generate_seeds: codes::generate_lock_seeds },
    FuzzTarget { name: "map", check_input: maps::check_map, generate_seeds: maps::generate_map_seeds },
];
