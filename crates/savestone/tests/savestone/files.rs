//! Tests that checksums detect corruption, and that memory limits reject decompression bombs but not valid
//! saves.
//!
//! A load may use `memory_floor` bytes plus `memory_per_byte` for each byte of the file. If a valid value
//! compresses too well for that, the save makes the file larger so that it still loads.

use savestone::{
    Damage, Error, FileSettings, SaveFile, Snapshot, Value, ValueErrorKind, from_bytes, to_bytes,
};

fn create_sample_file() -> Vec<u8> {
    to_bytes(
        &(0..200u32)
            .map(|index| (index * index, format!("door {index}"), index % 3 == 0))
            .collect::<Vec<_>>(),
    )
    .unwrap()
}

fn detect_damage(bytes: &[u8]) -> Option<Damage> {
    match from_bytes::<Value>(bytes) {
        Err(Error::Damaged { damage, .. }) => Some(damage),
        Err(Error::NotASave) => Some(Damage::NotASave),
        _ => None,
    }
}

#[test]
fn every_flipped_bit_is_detected() {
    let mut bytes = create_sample_file();
    for bit in 0..8 * bytes.len() {
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert!(matches!(detect_damage(&bytes), Some(Damage::Checksum | Damage::NotASave)), "bit {bit}");
        bytes[bit / 8] ^= 1 << (bit % 8);
    }
    assert_eq!(detect_damage(&bytes), None);
}

#[test]
fn every_truncation_and_a_trailing_byte_are_detected() {
    let bytes = create_sample_file();
    for length in 0..bytes.len() {
        assert!(
            matches!(
                detect_damage(&bytes[..length]),
                Some(Damage::WrongSize { .. } | Damage::TruncatedHeader { .. } | Damage::NotASave)
            ),
            "{length} bytes"
        );
    }
    let expected = bytes.len() as u64;
    assert_eq!(
        detect_damage(&[&bytes[..], b"\0"].concat()),
        Some(Damage::WrongSize { found: expected + 1, expected })
    );
}

#[test]
fn twenty_million_zeros_compress_and_load_under_default_limits() {
    let zeros = vec![0u64; 20_000_000];
    let bytes = to_bytes(&zeros).unwrap();
    assert!(bytes.len() < 10_000, "{}", bytes.len());
    assert!(from_bytes::<Vec<u64>>(&bytes).unwrap() == zeros);
}

#[test]
fn save_compresses_less_to_stay_within_the_memory_limit() {
    let zeros = vec![0u8; 1_000_000];
    let mut settings = FileSettings::default();
    settings.limits.memory_floor = 1 << 20;
    let load = |bytes| SaveFile::open(bytes, &settings).unwrap().decode::<Vec<u8>>().map(|(value, _)| value);
    let Err(Error::Value(error)) = load(to_bytes(&zeros).unwrap()) else {
        panic!("a file that exceeds `memory_floor` was not rejected")
    };
    assert!(matches!(error.kind(), ValueErrorKind::OverBudget { .. }));
    assert!(load(Snapshot::of(zeros.clone()).into_bytes(&settings).unwrap()).unwrap() == zeros);
    settings.limits.memory_per_byte = 0;
    Snapshot::of(zeros).into_bytes(&settings).unwrap_err();
}

#[test]
fn million_empty_elements_of_a_large_type_load_under_default_limits() {
    // 1 KiB, so the vector below needs more than 1 GiB of memory although every element is `None`.
    type Large = [[u64; 32]; 4];
    let slots: Vec<Option<Large>> = vec![None; 1_100_000];
    let bytes = to_bytes(&slots).unwrap();
    drop(slots);
    assert!(bytes.len() < 200_000, "{}", bytes.len());
    assert_eq!(from_bytes::<Vec<Option<Large>>>(&bytes).unwrap().len(), 1_100_000);
    // The same count of small elements is not padded, and still cannot demand that much memory.
    let small = to_bytes(&vec![None::<u8>; 1_100_000]).unwrap();
    assert!(small.len() < 1000 && from_bytes::<Vec<Option<Large>>>(&small).is_err(), "{}", small.len());
}

#[test]
fn large_empty_elements_load_from_every_kind_of_collection() {
    use std::collections::{BTreeMap, HashMap, VecDeque};

    type Large = [[u64; 32]; 4];
    crate::define_serde_types! {
        #[expect(clippy::large_enum_variant, reason = "the size is what is tested")]
        enum Cell { Empty, Full(Large) }
        struct Cached { id: u8, #[serde(skip)] cache: Option<Large> }
    }
    #[track_caller]
    fn check_loads<T: serde::Serialize + serde::de::DeserializeOwned + Send + 'static>(value: T) {
        let mut settings = FileSettings::default();
        settings.limits.memory_floor = 1 << 20;
        let bytes = Snapshot::of(value).into_bytes(&settings).unwrap();
        SaveFile::open(bytes, &settings).unwrap().decode::<T>().unwrap();
    }
    // Each collection has 8,000 elements of about 1 KiB, which is eight times the memory floor of 1 MiB.
    let make_entries = || (0..8000u32).map(|key| (key, None::<Large>));
    check_loads(vec![Cell::Empty; 8000]);
    check_loads(vec![Cached { id: 0, cache: None }; 8000]);
    check_loads(vec![vec![None::<Large>; 2]; 4000]);
    check_loads(vec![[None::<Large>; 20]; 400]);
    check_loads(vec![None::<Large>; 8000].into_boxed_slice());
    check_loads(VecDeque::from(vec![None::<Large>; 8000]));
    check_loads(BTreeMap::from_iter(make_entries()));
    check_loads(HashMap::<_, _>::from_iter(make_entries()));
}
