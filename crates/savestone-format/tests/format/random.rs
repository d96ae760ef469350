//! Generates pseudorandom test data from a seeded `Rng`, for the round-trip, JSON and mutation tests. A
//! `Value` is a dynamically typed serde value.

use fastrand::Rng;
use savestone_format::Value;

/// Returns `count` numbers in one of the patterns that the encodings for arrays of numbers target: a narrow
/// range, small deltas, few distinct values, runs, or a constant.
pub fn generate_numbers(rng: &mut Rng, count: usize) -> Vec<u64> {
    let pattern = rng.u8(..6);
    let mask = u64::MAX >> rng.u32(..64);
    let pool: Vec<u64> = (0..rng.usize(1..300)).map(|_| rng.u64(..)).collect();
    let mut last = rng.u64(..);
    let mut generate_next = |_| {
        last = match pattern {
            0 => rng.u64(..) & mask,
            1 => last.wrapping_add(rng.u64(..9)).wrapping_sub(3),
            2 => pool[rng.usize(..pool.len())],
            3 if rng.u8(..40) == 0 => rng.u64(..) & mask,
            4 if rng.u16(..2000) == 0 => !last,
            _ => last,
        };
        last
    };
    (0..count).map(&mut generate_next).collect()
}

/// Returns a value of any type, nested at most `depth` levels deep.
pub fn generate_value(rng: &mut Rng, depth: u32) -> Value {
    let generate_name =
        |rng: &mut Rng| ["a", "b", "left", "right", "$u8", "$$", "", "é\u{9b}\n"][rng.usize(..8)].to_owned();
    let generate_child = |rng: &mut Rng| generate_value(rng, depth - 1);
    let generate_index_range = |rng: &mut Rng| if rng.u8(..12) == 0 { 0..15 } else { 0..rng.usize(..5) };
    match rng.u8(..if depth == 0 { 20 } else { 38 }) {
        0 => Value::Bool(rng.bool()),
        1 => Value::U8(rng.u8(..)),
        2 => Value::U16(rng.u16(..)),
        3 => Value::U32(rng.u32(..)),
        4 => Value::U64(rng.u64(..)),
        5 => Value::U128(rng.u128(..)),
        6 => Value::I8(rng.i8(..)),
        7 => Value::I16(rng.i16(..)),
        8 => Value::I32(rng.i32(..)),
        9 => Value::I64(rng.i64(..)),
        10 => Value::I128(rng.i128(..)),
        11 => Value::F32([f32::from_bits(rng.u32(..)), -0.0, f32::INFINITY, -f32::NAN][rng.usize(..4)]),
        12 => Value::F64([f64::from_bits(rng.u64(..)), -0.0, 3.0, f64::NAN][rng.usize(..4)]),
        13 => Value::Char(rng.char(..)),
        14 => Value::String(generate_name(rng)),
        15 => Value::Bytes(generate_index_range(rng).map(|_| rng.u8(..)).collect()),
        16 => Value::Unit,
        17 => Value::UnitStruct,
        18 => Value::Option(None),
        19 => Value::Variant(generate_name(rng).into(), None),
        20..23 => Value::Option(Some(Box::new(generate_child(rng)))),
        23..26 => Value::Variant(generate_name(rng).into(), Some(Box::new(generate_child(rng)))),
        26..29 => Value::Seq(generate_index_range(rng).map(|_| generate_child(rng)).collect()),
        29..31 => Value::Tuple(generate_index_range(rng).map(|_| generate_child(rng)).collect()),
        31..33 => Value::Map(
            generate_index_range(rng).map(|_| (generate_child(rng), generate_child(rng))).collect(),
        ),
        33..35 => Value::Map(
            generate_index_range(rng)
                .map(|_| (Value::String(generate_name(rng)), generate_child(rng)))
                .collect(),
        ),
        _ => Value::Struct(
            generate_index_range(rng).map(|_| (generate_name(rng).into(), generate_child(rng))).collect(),
        ),
    }
}
