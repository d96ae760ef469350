//! The `Planes` encoding of a *column*, which is an array of unsigned integers (`Word`s) such as the `health`
//! of every wall. `encode.rs` and `decode.rs` reduce every other encoding to sub-columns in this one.
//!
//! Each value is stored as its offset from the minimum value. Plane `n` contains byte `n` of every offset, so
//! that bytes with similar statistics are adjacent. A last plane of at most 4 bits is bit-packed.
//!
//! The bit count and the minimum are written to the *outline* stream, which describes the columns, and the
//! planes to a separate stream. A constant column has a bit count of 0, and no planes.

use super::streams::{StreamReader, StreamWriter};
use super::word::Word;
use crate::error::Result;
use crate::malformed::MalformedError;
use crate::wire::write_varint;

/// Returns the minimum of `values`, and the number of bits of the largest offset from it.
pub(super) fn compute_range<W: Word>(values: &[W]) -> (W, u32) {
    let first = values.first().copied().unwrap_or_default();
    let (min, max) =
        values.iter().fold((first, first), |(min, max), &value| (min.min(value), max.max(value)));
    (min, u64::BITS - max.wrapping_sub(min).to_u64().leading_zeros())
}

/// Writes `values` as offsets of `bit_count` bits from `min`.
pub(super) fn write_planes<W: Word>(streams: &mut StreamWriter, values: &[W], min: W, bit_count: u32) {
    streams.outline.push(bit_count as u8);
    write_varint(&mut streams.outline, min.to_u64());
    for shift in (0..bit_count).step_by(8) {
        let extract_byte = move |value: W| value.wrapping_sub(min).shift_right(shift).to_u64() as u8;
        match bit_count - shift {
            1 => write_packed_plane::<W, 8>(streams, values, extract_byte),
            2 => write_packed_plane::<W, 4>(streams, values, extract_byte),
            3 | 4 => write_packed_plane::<W, 2>(streams, values, extract_byte),
            _ => streams.write_plane(values.iter().map(|&value| extract_byte(value))),
        }
    }
}

/// Writes a plane with `PER_BYTE` values in each byte, the first one in the lowest bits.
fn write_packed_plane<W: Word, const PER_BYTE: usize>(
    streams: &mut StreamWriter,
    values: &[W],
    extract_bits: impl Fn(W) -> u8,
) {
    let pack_group = |group: &[W]| {
        (0..).zip(group).fold(0, |byte, (index, &value)| byte | extract_bits(value) << (index * 8 / PER_BYTE))
    };
    let (groups, remainder) = values.as_chunks::<PER_BYTE>();
    let last_byte = if remainder.is_empty() { None } else { Some(pack_group(remainder)) };
    streams.write_plane(groups.iter().map(|group| pack_group(group)).chain(last_byte));
}

pub(super) fn read_planes<W: Word>(streams: &mut StreamReader, value_count: usize) -> Result<Vec<W>> {
    let bit_count = u32::from(streams.outline.read_byte()?);
    if bit_count > W::BITS {
        return Err(MalformedError::BitWidthTooLarge { bit_count, max_bit_count: W::BITS }.into());
    }
    let min = read_word::<W>(streams)?;
    let mut values = vec![min; value_count];
    for shift in (0..bit_count).step_by(8) {
        match bit_count - shift {
            1 => add_plane::<W, 8>(streams, &mut values, shift)?,
            2 => add_plane::<W, 4>(streams, &mut values, shift)?,
            3 | 4 => add_plane::<W, 2>(streams, &mut values, shift)?,
            _ => add_plane::<W, 1>(streams, &mut values, shift)?,
        }
    }
    Ok(values)
}

/// Reads a varint from the outline, and checks that it fits `W`.
pub(super) fn read_word<W: Word>(streams: &mut StreamReader) -> Result<W> {
    let value = streams.outline.read_varint()?;
    let word = W::from_u64(value);
    if word.to_u64() != value {
        return Err(MalformedError::ValueTooLarge { value, max_bit_count: W::BITS }.into());
    }
    Ok(word)
}

/// Reads a plane with `PER_BYTE` values in each byte, and adds each to `values`, shifted left by `shift`.
fn add_plane<W: Word, const PER_BYTE: usize>(
    streams: &mut StreamReader,
    values: &mut [W],
    shift: u32,
) -> Result<()> {
    let plane = streams.planes.read_bytes(values.len().div_ceil(PER_BYTE))?;
    let add_byte = |group: &mut [W], byte: u8| {
        for (index, value) in group.iter_mut().enumerate() {
            let bits = (byte >> (index * 8 / PER_BYTE)) & (u8::MAX >> (8 - 8 / PER_BYTE));
            *value = value.wrapping_add(W::from_u64(bits.into()).shift_left(shift));
        }
    };
    let (groups, remainder) = values.as_chunks_mut::<PER_BYTE>();
    for (group, &byte) in groups.iter_mut().zip(plane) {
        add_byte(group, byte);
    }
    add_byte(remainder, plane.last().copied().unwrap_or_default());
    Ok(())
}
