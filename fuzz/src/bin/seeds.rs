//! `seeds CORPUS_DIRECTORY` writes the seeds of each fuzz target to `CORPUS_DIRECTORY/<target name>/`.
//!
//! It panics if a target rejects one of its own seeds.
//!
//! A *seed* is a valid input from which libFuzzer starts to mutate.

use std::fs;
use std::path::PathBuf;

fn main() -> std::io::Result<()> {
    let corpus_directory = PathBuf::from(std::env::args_os().nth(1).expect("usage: seeds CORPUS_DIRECTORY"));
    for target in savestone_fuzz::FUZZ_TARGETS {
        let seed_directory = corpus_directory.join(target.name);
        fs::create_dir_all(&seed_directory)?;
        for (index, seed) in (target.generate_seeds)().into_iter().enumerate() {
            assert!((target.check_input)(&seed), "the target {:?} rejected its seed {index}", target.name);
            fs::write(seed_directory.join(format!("seed-{index}")), seed)?;
        }
    }
    Ok(())
}
