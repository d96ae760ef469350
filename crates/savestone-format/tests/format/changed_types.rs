//! Tests schema evolution: a document decodes into a changed type by name, or fails with the path of the
//! mismatch.
//!
//! A *document* is the bytes of one encoded value. `convert_value::<T>` encodes a value and decodes it as
//! `T`. `decode_bytes` also returns the stored fields that `T` did not use (`unused`), and those of structs
//! for which serde does not report that (`unchecked`).

use std::collections::BTreeMap;
use std::fmt::Debug;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

use crate::{convert_value, decode_bytes, define_serde_types, encode_to_bytes};

define_serde_types! {
    struct OldWall { hp: u16, colour: Vec<String>, on: bool, plan: OldPlan }
    enum OldPlan { Idle, Patrol { node: u8, speed: f32 } }
    struct Level<W> { walls: Vec<W> }
}

fn create_old_level(wall_count: u16) -> Level<OldWall> {
    let create_plan = |n| if n % 2 == 0 { OldPlan::Idle } else { OldPlan::Patrol { node: 4, speed: 0.1 } };
    Level {
        walls: (0..wall_count)
            .map(|n| OldWall { hp: n, colour: vec!["red".into()], on: true, plan: create_plan(n) })
            .collect(),
    }
}

#[track_caller]
fn get_error_message<T: DeserializeOwned + Debug>(value: &impl Serialize) -> String {
    convert_value::<T>(value).unwrap_err().to_string()
}

#[test]
fn fields_and_variants_may_be_added_removed_reordered_renamed_and_widened() {
    define_serde_types! {
        struct Wall { plan: Plan, #[serde(default)] armour: u8, on: Option<bool>, #[serde(alias = "hp")] health: i64 }
        enum Plan { Flee, #[serde(alias = "Patrol")] Walk { speed: f64 }, Idle { #[serde(default)] since: u32 } }
    }
    let (level, unused_fields) =
        decode_bytes::<Level<Wall>>(&encode_to_bytes(&create_old_level(60_000))).unwrap();
    assert_eq!(level.walls[0].plan, Plan::Idle { since: 0 });
    let last = Wall { plan: Plan::Walk { speed: 0.1f32.into() }, armour: 0, on: Some(true), health: 59_999 };
    assert_eq!(level.walls[59_999], last);
    let unused: Vec<String> = unused_fields.unused.iter().map(ToString::to_string).collect();
    assert_eq!(unused, ["walls[].colour", "walls[].plan.Patrol.node"]);
}

#[test]
fn reordered_fields_of_the_same_type_keep_their_values() {
    define_serde_types! { struct Old { x: u8, y: u8 } struct New { y: u8, x: u8 } }
    assert_eq!(convert_value::<New>(&Old { x: 1, y: 2 }).unwrap(), New { x: 1, y: 2 });
    assert_eq!(get_error_message::<New>(&(1u8, 2u8)), "a stored tuple does not fit a struct");
    assert_eq!(get_error_message::<(u8, u8)>(&Old { x: 1, y: 2 }), "a stored struct does not fit a sequence");
    assert_eq!(
        get_error_message::<New>(&BTreeMap::from([(0u8, 1u8), (1, 2)])),
        "[0]: a stored u8 does not fit the name of a field"
    );
}

#[test]
fn an_alias_of_a_field_that_is_also_stored_is_an_error() {
    define_serde_types! { struct Old { a: u8, b: u8 } struct New { #[serde(alias = "b")] a: u8 } }
    assert_eq!(get_error_message::<New>(&Old { a: 1, b: 2 }), "duplicate field `a`");
}

#[test]
fn type_mismatch_is_an_error_with_its_path() {
    define_serde_types! {
        struct NarrowField { hp: u8 }
        struct RequiredField { mana: u8 }
        struct PlanField { plan: FewerPlans }
        enum FewerPlans { Idle }
        struct ShortArray { hp: u16, colour: [String; 0] }
    }
    let level = create_old_level(300);
    assert_eq!(get_error_message::<Level<NarrowField>>(&level), "walls[256].hp: 256 does not fit u8");
    assert_eq!(
        get_error_message::<Level<RequiredField>>(&level),
        "walls[0]: missing field `mana`; the save has `hp`, which may need an alias or a migration"
    );
    assert_eq!(
        get_error_message::<Level<PlanField>>(&level),
        "walls[1].plan: unknown variant `Patrol`, expected `Idle`"
    );
    assert_eq!(
        get_error_message::<Level<ShortArray>>(&level),
        "walls[0].colour: 1 stored elements do not fit a type that takes 0"
    );
    assert_eq!(get_error_message::<Vec<u16>>(&Vec::from_iter(0..70_000)), "[65536]: 65536 does not fit u16");
    assert_eq!(get_error_message::<BTreeMap<u8, u8>>(&BTreeMap::from([(7, -1)])), "[7]: -1 does not fit u8");
    assert_eq!(
        get_error_message::<BTreeMap<String, u8>>(&BTreeMap::from([("a b", "x")])),
        r#"["a b"]: "x" does not fit u8"#
    );
    assert_eq!(get_error_message::<u8>(&None::<u8>), "a stored None does not fit u8");
}

#[test]
fn numbers_convert_only_losslessly() {
    assert_eq!(
        convert_value::<(f32, u8, i128, f32, u8)>(&(1u32 << 24, 3.0, u64::MAX, 0.5, Some(1))),
        Ok((16777216.0, 3, u64::MAX.into(), 0.5, 1))
    );
    // 2^24 + 1 is the smallest positive integer that an `f32` cannot represent.
    assert_eq!(get_error_message::<f32>(&16_777_217), "16777217 does not fit f32");
    assert_eq!(get_error_message::<f64>(&u64::MAX), "18446744073709551615 does not fit f64");
    assert_eq!(get_error_message::<f64>(&u128::MAX), format!("{} does not fit f64", u128::MAX));
    assert_eq!(get_error_message::<f32>(&0.1), "0.1 does not fit f32");
    assert_eq!(get_error_message::<f32>(&1e300), "1e300 does not fit f32");
    assert_eq!(get_error_message::<u8>(&1.5), "1.5 does not fit u8");
    assert_eq!(get_error_message::<i8>(&f32::NAN), "NaN does not fit i8");
    assert_eq!(get_error_message::<bool>(&1), "1 does not fit bool");
}

#[test]
fn a_value_that_becomes_optional_is_some() {
    define_serde_types! { struct Marker; }
    assert_eq!(convert_value(&(Marker, (), vec![0u8])), Ok((Some(Marker), Some(()), Some(vec![Some(0u8)]))));
}

#[test]
fn json_loads_into_the_types_that_wrote_it() {
    let level = (create_old_level(1), None::<u8>, Ok::<u8, u8>(1));
    assert_eq!(convert_value(&serde_json::to_value(&level).unwrap()), Ok(level));
}

#[test]
fn fields_that_serde_buffers_are_reported_as_unchecked() {
    define_serde_types! {
        #[serde(tag = "type")] enum Tagged { Door { open: bool } }
        struct Inner { gold: u8 }
        struct Flat { #[serde(flatten)] inner: Inner }
    }
    let value = (
        Tagged::Door { open: true },
        Flat { inner: Inner { gold: 1 } },
        BTreeMap::from([("item".to_owned(), 1)]),
    );
    let (_, unused_fields) =
        decode_bytes::<(Tagged, Flat, BTreeMap<String, u8>)>(&encode_to_bytes(&value)).unwrap();
    assert_eq!(Vec::from_iter(unused_fields.unchecked.iter().map(|name| &**name)), ["gold", "type, open"]);
}

#[test]
fn deserialize_that_ignores_an_error_cannot_misalign_later_values() {
    #[derive(Debug)]
    struct Lenient;
    impl<'de> Deserialize<'de> for Lenient {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            Ok(<(u8, u8)>::deserialize(deserializer).map_or(Self, |_| Self))
        }
    }
    assert!(
        get_error_message::<Vec<Lenient>>(&vec![(300, 1), (2, 3)]).contains("did not read each stored value")
    );
}
