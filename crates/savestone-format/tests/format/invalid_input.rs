//! Tests that the limits are enforced, and that malformed documents result in errors and never in panics.
//!
//! A *document* is one encoded value: varints for its nesting depth, its *memory cost* (its estimated decoded
//! size), its block count and each block size, and then the blocks. A reader rejects a cost above its
//! *budget*, which is the memory floor plus an allowance for each byte of the file. A *block* is the size of
//! its outline, and two zstd *segments*. The *outline* lists a *node* for each path in the value, and an
//! *arm* with a one-byte code for each type at that path. `docs/save-format.md` has the codes.

use std::sync::mpsc;
use std::time::Duration;

use fastrand::Rng;
use savestone_format::{ErrorKind, Limits, MalformedError, Value, decode, encode, inspect};
use serde::de::IgnoredAny;

use crate::{convert_value, define_serde_types, encode_to_bytes, random};

define_serde_types! {
    struct Chain(Option<Box<Chain>>);
    #[serde(untagged)]
    enum Buffered { End(u8), More(Vec<Buffered>) }
}

const THREAD_TIMEOUT: Duration = Duration::from_secs(120);

fn create_chain(depth: u16) -> Chain {
    (0..depth).fold(Chain(None), |inner, _| Chain(Some(Box::new(inner))))
}

#[test]
fn nesting_up_to_the_limit_loads_on_a_small_stack_and_deeper_is_not_saved() {
    let max_depth = Limits::default().depth;
    let small_stack = std::thread::Builder::new().stack_size(1 << 20);
    let (done_sender, done_receiver) = mpsc::channel();
    let run_checks = move || {
        assert!(convert_value::<Chain>(&create_chain(max_depth)).unwrap() == create_chain(max_depth));
        let buffered = (0..500).fold(Buffered::End(1), |inner, _| Buffered::More(vec![inner]));
        assert!(convert_value::<Buffered>(&buffered).unwrap() == buffered);
        let error = encode(&create_chain(max_depth + 1), &Limits::default()).unwrap_err();
        assert_eq!(error.to_string(), "the data is nested more than 2048 levels deep");
        done_sender.send(()).unwrap();
    };
    small_stack.spawn(run_checks).unwrap();
    done_receiver
        .recv_timeout(THREAD_TIMEOUT)
        .expect("the thread with the small stack panicked or timed out");
}

#[test]
fn lower_depth_limit_rejects_a_document_even_if_it_understates_its_depth() {
    let mut bytes = encode_to_bytes(&create_chain(100));
    let create_budget = || Limits::DEFAULT.with_depth(99).budget(0);
    assert_eq!(
        decode::<Chain>(&bytes, &create_budget()).unwrap_err().kind(),
        &ErrorKind::TooDeep { limit: 99 }
    );
    bytes[0] = 50;
    assert_eq!(
        decode::<Chain>(&bytes, &create_budget()).unwrap_err().kind(),
        &ErrorKind::Malformed(MalformedError::DepthExceeded { declared_depth: 50 })
    );
}

#[test]
fn recursive_wrapper_type_does_not_recurse_infinitely() {
    assert!(convert_value::<Chain>(&7).unwrap_err().to_string().contains("recurses infinitely"));
}

#[test]
fn declared_memory_cost_equals_what_the_reader_charges() {
    let encode_varint = |number: u64| -> Vec<u8> {
        (0..9).map(|group| (number >> (7 * group)) as u8 & 0x7f | if group < 8 { 0x80 } else { 0 }).collect()
    };
    for seed in 0..200 {
        let encoded =
            encode(&random::generate_value(&mut Rng::with_seed(seed), 4), &Limits::default()).unwrap();
        let bytes = encoded.pieces.concat();
        let create_budget =
            |floor| Limits::DEFAULT.with_memory_floor(floor).with_memory_per_byte(0).budget(0);
        decode::<Value>(&bytes, &create_budget(encoded.memory_cost + encoded.memory_cost)).unwrap();
        let error = decode::<Value>(&bytes, &create_budget(encoded.memory_cost - 1)).unwrap_err();
        assert_eq!(error.kind(), &ErrorKind::OverBudget { budget: encoded.memory_cost - 1 }, "seed {seed}");

        let cost_end = 2 + bytes[1..].iter().position(|&byte| byte < 0x80).unwrap();
        let understated = [&bytes[..1], &encode_varint(encoded.memory_cost - 1), &bytes[cost_end..]].concat();
        let error = decode::<Value>(&understated, &create_budget(u64::MAX)).unwrap_err();
        let cause = MalformedError::MemoryCostExceeded { declared_cost: encoded.memory_cost - 1 };
        assert_eq!(error.kind(), &ErrorKind::Malformed(cause), "seed {seed}");
    }
}

#[test]
fn repeated_strings_and_large_empty_elements_are_charged_in_full() {
    let create_budget = || Limits::DEFAULT.with_memory_floor(1 << 20).with_memory_per_byte(0).budget(0);
    let expected_error = ErrorKind::OverBudget { budget: 1 << 20 };
    assert_eq!(
        decode::<IgnoredAny>(&encode_to_bytes(&vec!["x".repeat(2000); 1000]), &create_budget())
            .unwrap_err()
            .kind(),
        &expected_error
    );
    define_serde_types! {
        #[derive(Default)] #[serde(default)] struct Large { cells: [[u64; 32]; 32] }
        struct Empty {}
    }
    assert_eq!(
        decode::<Vec<Box<Large>>>(&encode_to_bytes(&vec![Empty {}; 1000]), &create_budget())
            .unwrap_err()
            .kind(),
        &expected_error
    );
    let nones = encode_to_bytes(&vec![None::<u8>; 1000]);
    decode::<Vec<Option<[u64; 32]>>>(&nones, &create_budget()).unwrap();
    assert_eq!(
        decode::<Vec<Option<[[u64; 32]; 32]>>>(&nones, &create_budget()).unwrap_err().kind(),
        &expected_error
    );
}

#[test]
fn malformed_error_reports_the_cause_and_its_values() {
    // A header (depth 0, memory cost 16,383, one block), and a block that has only an uncompressed outline.
    let create_document = |outline: &[u8]| {
        let size = outline.len() as u8;
        [&[0, 0xff, 0x7f, 1, size + 5, size, size, size], outline, &[0, 0]].concat()
    };
    // Each outline starts with the name count, the node count, and the value count and arm count of node 0.
    let cases = [
        (vec![0, 0, 0], "the document has no blocks"),
        (vec![0, 0, 1, 9], "the input is truncated: 9 bytes are required, but 0 remain"),
        (vec![0xff; 10], "a varint is longer than 64 bits"),
        (create_document(&[0, 1, 1, 1, 99]), "unknown arm code 99"),
        (create_document(&[0, 1, 1, 1, 25, 3]), "index 3 is out of range for a table of 0 entries"),
        (create_document(&[0, 1, 1, 1, 19, 4]), "node index 2 is out of range: the block has 1 nodes"),
        (create_document(&[0, 1, 2, 1, 16]), "node 0 has 2 values, but 1 are referenced"),
        (create_document(&[0, 1, 1, 1, 0, 1, 5, 0, 2]), "a bool column contains an invalid value"),
    ];
    for (bytes, expected) in cases {
        let error = decode::<Value>(&bytes, &Limits::DEFAULT.budget(0)).unwrap_err();
        let ErrorKind::Malformed(cause) = error.kind() else { panic!("{bytes:?}: {error}") };
        assert_eq!(cause.to_string(), expected, "{bytes:?}");
    }
}

/// Returns the header and the block of a single-block document, rewritten with uncompressed segments, so that
/// a mutation reaches the parser and is not rejected by zstd.
fn decompress_document(bytes: &[u8]) -> (Vec<u8>, Vec<u8>) {
    fn read_varint(input: &mut &[u8]) -> usize {
        let digits = input.split_off(..=input.iter().position(|&byte| byte < 0x80).unwrap()).unwrap();
        digits.iter().rev().fold(0, |number, byte| number << 7 | usize::from(byte & 0x7f))
    }
    let encode_varint = |number: usize| {
        (0..4).map(move |group| (number >> (7 * group)) as u8 & 0x7f | if group < 3 { 0x80 } else { 0 })
    };
    let input = &mut &bytes[..];
    let [depth, _memory_cost, _block_count, _size, outline_size] = [(); 5].map(|()| read_varint(input));
    let mut block: Vec<u8> = encode_varint(outline_size).collect();
    for _ in 0..2 {
        let size = read_varint(input);
        let stored_size = read_varint(input);
        let segment = input.split_off(..stored_size).unwrap();
        block.extend(encode_varint(size).chain(encode_varint(size)));
        block.extend(if size == stored_size {
            segment.to_vec()
        } else {
            zstd::bulk::decompress(segment, size).unwrap()
        });
    }
    ([depth + 3, 4 << 20, 1, block.len()].into_iter().flat_map(encode_varint).collect(), block)
}

/// The environment variable `SAVESTONE_FUZZ_SEEDS` sets the number of seeds, for a longer run.
#[test]
fn mutated_documents_never_panic() {
    define_serde_types! {
        struct Typed { a: Option<Vec<u8>>, b: Option<Box<Typed>>, left: Option<Result<f32, (String, char)>> }
    }
    let seed_count =
        std::env::var("SAVESTONE_FUZZ_SEEDS").map_or(300, |seed_count| seed_count.parse().unwrap());
    let create_budget = || Limits::DEFAULT.with_memory_floor(8 << 20).budget(0);
    let mut accepted_count = 0;
    let mut rejected_count = 0;
    for seed in 0..seed_count {
        let rng = &mut Rng::with_seed(seed);
        let column = random::generate_numbers(rng, 60)
            .into_iter()
            .map(|n| [Value::F32((n % 99) as f32), Value::U64(n)][seed as usize % 2].clone());
        let value = Value::Struct(vec![
            ("a".into(), Value::Seq(column.collect())),
            ("b".into(), random::generate_value(rng, 3)),
        ]);
        let (header, block) = decompress_document(&encode_to_bytes(&value));
        assert_eq!(
            decode::<Value>(&[&header[..], &block].concat(), &create_budget()).unwrap().0,
            value,
            "seed {seed}"
        );
        for _ in 0..100 {
            let mut mutated = [&header[..], &block].concat();
            for _ in 0..rng.u8(1..4) {
                let index = rng.usize(..mutated.len());
                mutated[index] = [
                    rng.u8(..),
                    rng.u8(..30),
                    mutated[index].wrapping_add(1),
                    mutated[index].wrapping_sub(1),
                ][rng.usize(..4)];
            }
            _ = decode::<Typed>(&mutated, &create_budget());
            match decode::<Value>(&mutated, &create_budget()) {
                Ok((value, _)) => {
                    assert_eq!(convert_value::<Value>(&value).unwrap(), value, "seed {seed}");
                    inspect(&mutated, &Limits::default().budget(0)).unwrap();
                    accepted_count += 1;
                }
                Err(_) => rejected_count += 1,
            }
        }
    }
    assert!(
        accepted_count > seed_count && rejected_count > seed_count,
        "{accepted_count} accepted, {rejected_count} rejected"
    );
}
