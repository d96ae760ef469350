//! Writes a column of numbers in the encoding that is estimated to be smallest. `decode.rs` is the inverse.
//!
//! A *column* is an array of unsigned integers or float bits (`Word`s), such as the `health` of every wall.
//! Its encoding and parameters go to `streams.outline`. Each encoding transforms the values into sub-columns,
//! which may use only later variants of `Encoding`. The recursion ends at `Planes`, which stores each value's
//! offset from the minimum, grouped by byte position.

use super::choose::choose_encoding;
use super::encoding::{Encoding, MAX_DICTIONARY_SIZE};
use super::floats::scale_column;
use super::planes::{compute_range, write_planes};
use super::streams::StreamWriter;
use super::word::Word;
use crate::wire::{write_size, write_varint};

/// Splits interleaved `values`, such as `x, y, x, y`, into `lane_count` lanes, and writes each as a column.
pub(crate) fn write_lanes<W: Word>(
    streams: &mut StreamWriter,
    values: &[W],
    lane_count: usize,
    first_encoding: Encoding,
) {
    write_size(&mut streams.outline, lane_count);
    if lane_count == 1 {
        return write_column(streams, values, first_encoding);
    }
    for lane in 0..lane_count {
        let column = match lane_count {
            2 => extract_lane::<W, 2>(values, lane),
            3 => extract_lane::<W, 3>(values, lane),
            4 => extract_lane::<W, 4>(values, lane),
            _ => values.chunks_exact(lane_count).map(|row| row[lane]).collect(),
        };
        write_column(streams, &column, first_encoding);
    }
}

fn extract_lane<W: Word, const LANE_COUNT: usize>(values: &[W], lane: usize) -> Vec<W> {
    // The remainder lets the compiler remove the bounds check.
    let lane = lane % LANE_COUNT;
    values.as_chunks::<LANE_COUNT>().0.iter().map(move |row| row[lane]).collect()
}

/// Writes `values` in `first_encoding` or a later encoding. An empty column takes no bytes.
pub(crate) fn write_column<W: Word>(streams: &mut StreamWriter, values: &[W], first_encoding: Encoding) {
    let Some(&first_value) = values.first() else { return };
    let write_code = |streams: &mut StreamWriter, encoding: Encoding| streams.outline.push(encoding as u8);
    // `fold` with `&` vectorizes, and `all` exits early between chunks.
    if values
        .chunks(256)
        .all(|chunk| chunk.iter().fold(true, |is_constant, &value| is_constant & (value == first_value)))
    {
        write_code(streams, Encoding::Planes);
        return write_planes(streams, values, first_value, 0);
    }
    if first_encoding == Encoding::FIRST_FOR_FLOATS {
        if let Some((factor, integers)) = scale_column(values) {
            write_code(streams, Encoding::Scaled);
            write_varint(&mut streams.outline, factor);
            return write_column(streams, &integers, Encoding::Runs);
        }
        if W::BITS == 32 {
            write_code(streams, Encoding::Rotated);
            let rotated: Vec<W> = values.iter().map(|value| value.rotate_left(1)).collect();
            return write_column(streams, &rotated, Encoding::Runs);
        }
    }
    match choose_encoding(values, first_encoding) {
        Encoding::Runs => {
            let (run_values, repeat_counts) = find_runs(values);
            write_code(streams, Encoding::Runs);
            write_size(&mut streams.outline, run_values.len());
            write_column(streams, &run_values, Encoding::Dictionary);
            write_column(streams, &repeat_counts, Encoding::Delta);
        }
        Encoding::Dictionary => {
            let Some((entries, indices)) = build_dictionary(values) else {
                return write_column(streams, values, Encoding::Delta);
            };
            write_code(streams, Encoding::Dictionary);
            write_size(&mut streams.outline, entries.len());
            write_column(streams, &entries, Encoding::Delta);
            write_column(streams, &indices, Encoding::Planes);
        }
        Encoding::Delta => {
            write_code(streams, Encoding::Delta);
            write_varint(&mut streams.outline, first_value.to_u64());
            let deltas: Vec<W> = values
                .iter()
                .zip(&values[1..])
                .map(|(&previous, &next)| next.wrapping_sub(previous).encode_zigzag())
                .collect();
            write_column(streams, &deltas, Encoding::Planes);
        }
        _ => {
            write_code(streams, Encoding::Planes);
            let (min, bit_count) = compute_range(values);
            write_planes(streams, values, min, bit_count);
        }
    }
}

/// Returns the value of each run, and its length minus one. A run of more than 256 values is split.
fn find_runs<W: Word>(values: &[W]) -> (Vec<W>, Vec<u8>) {
    let mut run_values = Vec::new();
    let mut repeat_counts = Vec::new();
    let mut start = 0;
    let mut end_run = |end: usize| {
        while start < end {
            // A repeat count is one byte, so a run has at most 256 values.
            let length = (end - start).min(256);
            run_values.push(values[start]);
            repeat_counts.push((length - 1) as u8);
            start += length;
        }
    };
    // The multiplication moves the lowest bit of each of 8 bytes into the top byte.
    let pack_flags = |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    // Comparing 64 adjacent pairs into a bit mask avoids a mispredicted branch for each run.
    for (group, (previous_values, next_values)) in values.chunks(64).zip(values[1..].chunks(64)).enumerate() {
        let mut change_flags = [0u8; 64];
        for (flag, (previous, next)) in change_flags.iter_mut().zip(previous_values.iter().zip(next_values)) {
            *flag = u8::from(previous != next);
        }
        let mut change_mask =
            change_flags.as_chunks().0.iter().rev().fold(0, |mask, flags| mask << 8 | pack_flags(flags));
        while change_mask != 0 {
            end_run(group * 64 + change_mask.trailing_zeros() as usize + 1);
            change_mask &= change_mask - 1;
        }
    }
    end_run(values.len());
    (run_values, repeat_counts)
}

/// Returns the distinct values and the index of each value among them, or `None` if there are more than
/// `MAX_DICTIONARY_SIZE`.
fn build_dictionary<W: Word>(values: &[W]) -> Option<(Vec<W>, Vec<u8>)> {
    const SLOT_COUNT: usize = 8 * MAX_DICTIONARY_SIZE;
    // A hash table of indices into `entries`, with linear probing.
    let mut slots = [None::<u8>; SLOT_COUNT];
    let mut entries = Vec::with_capacity(MAX_DICTIONARY_SIZE);
    let mut indices = vec![0; values.len()];
    for (entry_index, &value) in indices.iter_mut().zip(values) {
        // Fibonacci hashing: the multiplier is 2^64 divided by the golden ratio, and the top bits are the
        // slot.
        let mut slot =
            (value.to_u64().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_COUNT.ilog2())) as usize;
        *entry_index = loop {
            match slots[slot] {
                Some(index) if entries[usize::from(index)] == value => break index,
                Some(_) => slot = (slot + 1) % SLOT_COUNT,
                None => {
                    slots[slot] = Some(u8::try_from(entries.len()).ok()?);
                    entries.push(value);
                }
            }
        };
    }
    Some((entries, indices))
}
