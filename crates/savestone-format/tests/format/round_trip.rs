//! Tests that decoding an encoded value returns an equal value, directly and through `Value`.
//!
//! `Value` is the dynamically typed form of any stored value, and `convert_value::<T>` encodes a value and
//! decodes it as `T`. Some tests target limits of the encoder. It groups the values at each path, such as
//! `walls[].health`, in a *node*, of which it creates a limited number, and stores them in arrays called
//! *columns*. It splits a collection of more than about 250,000 values into *blocks*.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fmt::Debug;
use std::net::IpAddr;
use std::rc::Rc;

use fastrand::Rng;
use savestone_format::{Limits, UncompressedDocument, Value, encode};
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::ser::SerializeSeq;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use uuid::Uuid;

use crate::{convert_value, decode_bytes, define_serde_types, encode_to_bytes, random};

#[track_caller]
fn assert_round_trip<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: T) {
    assert!(convert_value::<T>(&value).unwrap() == value, "{:.300}", format!("{value:?}"));
    let exact: Value = convert_value(&value).unwrap();
    assert!(convert_value::<T>(&exact).unwrap() == value, "through Value: {exact}");
}

define_serde_types! {
    struct Marker;
    struct Metres(f32);
    struct Empty {}
    enum Plan { Idle, Go(u8), Pair(i8, String), Chase { target: u64 }, Nothing(), Nobody {} }
    #[serde(tag = "type")]
    enum Tagged { Server { address: IpAddr, plan: Plan, id: Uuid }, Quiet, Wrapped(Sparse) }
    #[serde(tag = "t", content = "c")]
    enum Adjacent { Number(u128), Both(u8, u8), Unit }
    #[serde(untagged)]
    enum Untagged { Number(i64), Text(String), Plans(Vec<Plan>), Point { x: f32, y: f32 } }
    struct Sparse {
        #[serde(default, skip_serializing_if = "Option::is_none")] a: Option<u8>,
        b: bool,
        #[serde(default, skip_serializing_if = "Vec::is_empty")] c: Vec<Sparse>,
    }
    struct Flat { id: u32, #[serde(flatten)] sparse: Sparse, #[serde(flatten)] more: BTreeMap<String, Untagged> }
    enum Tree { Leaf(u16), Fork { left: Box<Tree>, right: Box<Tree> }, Three(Box<[Tree; 3]>) }
}

#[test]
fn plain_types_round_trip() {
    assert_round_trip((true, 'ß', u128::MAX, i128::MIN, i64::MIN, -1i8, (), Marker, Metres(1.5), Empty {}));
    assert_round_trip([Some(None), Some(Some(())), None]);
    assert_round_trip((
        String::new(),
        Vec::<u8>::new(),
        [0u8; 0],
        [[7u8; 32]; 32],
        serde_bytes::ByteBuf::from([1, 0, 255]),
    ));
    assert_round_trip(vec![
        Plan::Idle,
        Plan::Go(1),
        Plan::Pair(-1, "x".into()),
        Plan::Chase { target: 9 },
        Plan::Nothing(),
        Plan::Nobody {},
    ]);
    assert_round_trip((
        std::time::Duration::from_nanos(5),
        1..4,
        Ok::<u8, String>(3),
        std::path::PathBuf::from("a/b"),
    ));
}

#[test]
fn maps_with_any_key_type_round_trip() {
    assert_round_trip(HashMap::from([((1u8, -2i32), "tuple".to_owned()), ((0, 0), String::new())]));
    assert_round_trip(BTreeMap::from([(Some("a".to_owned()), 1), (None, 2), (Some("b".to_owned()), 3)]));
    assert_round_trip(BTreeMap::from([(BTreeMap::from([("inner".to_owned(), 1)]), 2), (BTreeMap::new(), 3)]));
    // A short map stores its string keys like field names, and a long map stores them as strings. Here maps
    // of both kinds share one node.
    assert_round_trip(
        [3, 200, 60, 61, 62, 5]
            .map(|size| BTreeMap::from_iter((0..size).map(|key| (format!("{size}-{key}"), key)))),
    );
}

#[test]
fn serde_attributes_round_trip() {
    let create_sparse = |a, c| Sparse { a, b: true, c };
    let nested = create_sparse(
        None,
        vec![create_sparse(Some(1), vec![create_sparse(None, vec![])]), create_sparse(Some(2), vec![])],
    );
    let create_server =
        |plan| Tagged::Server { address: "::1".parse().unwrap(), plan, id: Uuid::from_u128(77) };
    assert_round_trip(vec![
        Tagged::Quiet,
        create_server(Plan::Idle),
        create_server(Plan::Pair(1, "x".into())),
        Tagged::Wrapped(nested.clone()),
    ]);
    assert_round_trip(vec![Adjacent::Number(u128::MAX), Adjacent::Both(1, 2), Adjacent::Unit]);
    let untagged = [
        Untagged::Number(-1),
        Untagged::Text("a".into()),
        Untagged::Plans(vec![Plan::Go(1)]),
        Untagged::Point { x: 0.1, y: 2.0 },
    ];
    let more =
        untagged.iter().enumerate().map(|(index, value)| (format!("key{index}"), value.clone())).collect();
    assert_round_trip(vec![
        Flat { id: 1, sparse: nested, more },
        Flat { id: 2, sparse: create_sparse(Some(0), vec![]), more: BTreeMap::new() },
    ]);
    assert_round_trip(untagged);
}

#[test]
fn third_party_types_round_trip() {
    assert_round_trip((
        glam::Vec3::X,
        glam::Quat::from_rotation_y(1.0),
        vec![glam::Mat4::from_rotation_x(0.3); 20],
        glam::IVec2::NEG_ONE,
    ));
    assert_round_trip(
        serde_json::json!({"a": [1, -2, 2.5, null, {"b": [], "c": {}}], "": "x", "big": u64::MAX}),
    );
}

#[test]
fn canonical_uuids_take_16_bytes_and_uppercase_uuids_are_preserved() {
    let rng = &mut Rng::with_seed(1);
    let ids: Vec<Uuid> = (0..1000).map(|_| Uuid::from_u128(rng.u128(..))).collect();
    // 16 bytes for each of the 1,000 UUIDs, and less than 100 bytes of framing.
    assert!(encode_to_bytes(&ids).len() < 16_100);
    assert_round_trip(ids.iter().map(|id| id.to_string().to_uppercase()).collect::<Vec<_>>());
    assert_round_trip(ids);
}

#[test]
fn columns_of_every_pattern_keep_their_bits() {
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let count = [1, 2, 13, 64, 65, 129, 1000, 5000][rng.usize(..8)];
        let numbers = random::generate_numbers(rng, count);
        let divisor = [1.0, 2.0, 10.0, 256.0, 3.0, 10_000.0][rng.usize(..6)];
        let constructors: [&dyn Fn(u64) -> Value; 11] = [
            &|n| Value::Bool(n & 1 == 1),
            &|n| Value::U8(n as u8),
            &|n| Value::I16(n as i16),
            &|n| Value::U32(n as u32),
            &|n| Value::I64(n as i64),
            &|n| Value::I128(i128::from(n as i64) << (seed % 70)),
            &|n| Value::F32(f32::from_bits(n as u32)),
            &|n| Value::F64(f64::from_bits(n)),
            &|n| Value::F32(if n % 997 == 5 { -0.0 } else { (n as i32 >> (seed % 20)) as f32 / divisor }),
            &|n| Value::F64((n as i64 >> (seed % 50)) as f64 / f64::from(divisor)),
            &|n| Value::String(format!("é{n}")),
        ];
        for (kind, create_value) in constructors.iter().enumerate() {
            let column: Vec<Value> = numbers.iter().map(|&n| create_value(n)).collect();
            let rows = Value::Seq(column.chunks_exact(4).map(|row| Value::Seq(row.to_vec())).collect());
            let both = Value::Tuple(vec![Value::Seq(column), rows]);
            assert!(convert_value::<Value>(&both).unwrap() == both, "seed {seed}, kind {kind}");
        }
    }
}

#[test]
fn random_values_round_trip() {
    for seed in 0..2000 {
        let value = random::generate_value(&mut Rng::with_seed(seed), 5);
        assert_eq!(convert_value::<Value>(&value).unwrap(), value, "seed {seed}");
    }
}

#[test]
fn value_that_exceeds_the_node_limit_round_trips() {
    let rng = &mut Rng::with_seed(7);
    assert_round_trip(Value::Seq((0..6000).map(|_| random::generate_value(rng, 6)).collect()));
}

#[test]
fn recursive_type_reuses_ancestor_nodes() {
    fn create_tree(rng: &mut Rng, depth: u32) -> Tree {
        let mut create_branch = || create_tree(&mut rng.fork(), depth - 1);
        match depth {
            0 => Tree::Leaf(7),
            3 => Tree::Three(Box::new([create_branch(), create_branch(), create_branch()])),
            _ => Tree::Fork { left: Box::new(create_branch()), right: Box::new(create_branch()) },
        }
    }
    let tree = create_tree(&mut Rng::with_seed(1), 15);
    // The tree has about 49,000 leaves, so a node for each distinct path would far exceed this size.
    assert!(encode_to_bytes(&tree).len() < 10_000, "{}", encode_to_bytes(&tree).len());
    assert_round_trip(tree);
}

#[test]
fn nested_collections_that_span_blocks_round_trip() {
    let create_level = |size: u32| {
        ((0..size).collect::<Vec<_>>(), BTreeMap::from_iter((0..size / 2).map(|key| (key, vec![key; 2]))))
    };
    assert_round_trip((
        vec![create_level(0), create_level(600_000), create_level(3), create_level(270_000)],
        "after".to_owned(),
        create_level(20_000),
    ));
}

#[test]
fn equal_values_give_equal_bytes() {
    let value: Vec<(u32, String)> = (0..300_000).map(|n| (n * 7, format!("name {}", n % 5000))).collect();
    assert!(encode_to_bytes(&value) == encode_to_bytes(&value.clone()));
}

#[test]
fn value_need_not_be_sync_or_have_a_known_length() {
    struct DrainingRange(Rc<RefCell<std::ops::Range<u32>>>);
    impl Serialize for DrainingRange {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_seq(self.0.borrow_mut().by_ref().filter(|n| n % 2 == 0))
        }
    }
    let evens: Vec<u32> = convert_value(&DrainingRange(Rc::new(RefCell::new(0..100_000)))).unwrap();
    assert!(evens.into_iter().eq((0..100_000).step_by(2)));
}

#[test]
fn visitor_that_accepts_only_maps_receives_a_map() {
    #[derive(Debug, PartialEq, Serialize)]
    struct MapOnly {
        gold: u32,
    }
    impl<'de> Visitor<'de> for MapOnly {
        type Value = Self;
        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("a map")
        }
        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self, A::Error> {
            Ok(Self { gold: map.next_entry::<String, u32>()?.unwrap().1 })
        }
    }
    impl<'de> Deserialize<'de> for MapOnly {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            deserializer.deserialize_struct("MapOnly", &["gold"], Self { gold: 0 })
        }
    }
    assert_round_trip(vec![MapOnly { gold: 1 }, MapOnly { gold: 2 }]);
}

#[test]
fn serialize_that_fails_or_ignores_an_error_is_an_error() {
    struct FailingValue;
    impl Serialize for FailingValue {
        fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
            Err(serde::ser::Error::custom("the lock is poisoned"))
        }
    }
    struct IgnoresError;
    impl Serialize for IgnoresError {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let mut seq = serializer.serialize_seq(None)?;
            _ = seq.serialize_element(&(1, FailingValue));
            seq.serialize_element(&(2, 3))?;
            seq.end()
        }
    }
    let limits = &Limits::default();
    assert_eq!(
        encode(&vec![None, Some(FailingValue)], limits).unwrap_err().to_string(),
        "[1]: the lock is poisoned"
    );
    assert_eq!(
        encode(&IgnoresError, limits).unwrap_err().to_string(),
        "a `Serialize` implementation left a value unfinished"
    );
}

#[test]
fn uncompressed_document_encodes_to_the_same_bytes() {
    let mut rng = Rng::with_seed(3);
    let limits = Limits::default();
    for (row_count, distinct_count) in [(0, 1), (50, 3), (9000, 40), (9000, 300), (150_000, 100_000)] {
        let mut create_row = |_| {
            let kind = rng.usize(..distinct_count);
            let text = format!("{0}{kind}{0}", "-".repeat(kind % 23));
            (text, [kind as f32, -0.0, f32::NAN], (1.0f32, (kind % 2) as f32), [0.5f32; 4], [kind as f64; 2])
        };
        let value: Vec<_> = (0..row_count).map(&mut create_row).collect();
        let encoded =
            savestone_format::UncompressedDocument::new(&value, row_count, &limits).unwrap().encode();
        assert!(
            encoded.pieces == savestone_format::encode_on_this_thread(&value, &limits).unwrap().pieces,
            "{row_count} rows with {distinct_count} distinct values"
        );
    }
}

/// A `Vec` of numbers is copied in bulk, and a `VecDeque` an element at a time.
#[test]
fn bulk_copy_of_numbers_gives_the_same_bytes_as_single_numbers() {
    let rng = &mut Rng::with_seed(1);
    // The long rows continue in later blocks.
    let rows: Vec<Vec<i16>> = [0, 1, 95, 97, 16_384, 0, 700_000, 3]
        .map(|length| (0..length).map(|_| rng.i16(-300..300)).collect())
        .into();
    let deques: Vec<VecDeque<i16>> = rows.iter().cloned().map(VecDeque::from).collect();
    assert!(encode_to_bytes(&rows) == encode_to_bytes(&deques));
    assert!(encode_to_bytes(&rows[6]) == encode_to_bytes(&deques[6]));
    assert_round_trip(rows);

    // The elements of all these share a node, in which only one type is the first arm.
    define_serde_types! {
        #[serde(untagged)]
        enum Row { Flags(Vec<bool>), Names(Vec<String>), Counts(Vec<u32>) }
    }
    let mut rows =
        vec![Row::Flags(vec![true; 200]), Row::Counts((0..200).collect()), Row::Names(vec!["a".into()])];
    rows.extend(rows.clone());
    for _ in 0..3 {
        rows.rotate_left(1);
        assert_round_trip(rows.clone());
    }
}

/// Repeated strings are recognized by their first and last bytes, in steps that depend on their size.
#[test]
fn strings_that_differ_in_any_one_byte_or_in_size_stay_distinct() {
    let mut strings = Vec::new();
    for size in 0..70 {
        strings.extend(["a", "\0"].map(|text| text.repeat(size)));
        strings
            .extend((0..size).map(|index| format!("{}b{}", "a".repeat(index), "a".repeat(size - index - 1))));
    }
    // The first list has few enough entries for a snapshot to store their indices as bytes.
    for strings in [&strings[..256], &strings[..257], &strings] {
        let repeated = [strings, strings].concat();
        let snapshot = UncompressedDocument::new(&repeated, repeated.len(), &Limits::DEFAULT).unwrap();
        assert!(decode_bytes::<Vec<String>>(&snapshot.encode().pieces.concat()).unwrap().0 == repeated);
        assert_round_trip(repeated);
    }
}
