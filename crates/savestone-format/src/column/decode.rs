//! Reads a column of numbers that `encode.rs` wrote.
//!
//! Invalid input results in an error, never a panic. These functions allocate `value_count` words, so the
//! caller must already have charged that many values to the memory budget.
//!
//! A *column* is an array of unsigned integers (*words*), such as the `health` of every wall. Interleaved
//! values, such as `x, y, x, y`, are stored as one column for each position, called a *lane*. A column starts
//! with its encoding and parameters in `streams.outline`. Each encoding contains sub-columns in later
//! variants of `Encoding`, down to `Planes`, which stores the bytes of the values.

use super::encoding::{Encoding, MAX_DICTIONARY_SIZE, MAX_LANE_COUNT};
use super::floats::unscale_float;
use super::planes::{read_planes, read_word};
use super::streams::StreamReader;
use super::word::Word;
use crate::error::Result;
use crate::malformed::MalformedError;

/// The largest factor of the `Scaled` encoding. An `f32` represents every integer up to it exactly.
const MAX_SCALE_FACTOR: usize = 1 << 24;

/// Reads a lane count and a column for each lane, and interleaves them into `value_count` words.
pub(crate) fn read_lanes<W: Word>(
    streams: &mut StreamReader,
    value_count: usize,
    first_encoding: Encoding,
) -> Result<Vec<W>> {
    let lane_count = streams.outline.read_count(MAX_LANE_COUNT)?;
    if lane_count == 0 || !value_count.is_multiple_of(lane_count) {
        return Err(MalformedError::InvalidLaneCount { value_count, lane_count }.into());
    }
    if lane_count == 1 {
        return read_column(streams, value_count, first_encoding);
    }
    let columns = (0..lane_count)
        .map(|_| read_column(streams, value_count / lane_count, first_encoding))
        .collect::<Result<Vec<Vec<W>>>>()?;
    Ok(match lane_count {
        2 => interleave_lanes::<W, 2>(&columns),
        3 => interleave_lanes::<W, 3>(&columns),
        4 => interleave_lanes::<W, 4>(&columns),
        _ => (0..value_count / lane_count)
            .flat_map(|row| columns.iter().map(move |column| column[row]))
            .collect(),
    })
}

fn interleave_lanes<W: Word, const LANE_COUNT: usize>(columns: &[Vec<W>]) -> Vec<W> {
    let row_count = columns[0].len();
    let columns: [&[W]; LANE_COUNT] = std::array::from_fn(|lane| &columns[lane][..row_count]);
    (0..row_count).map(|row| columns.map(|column| column[row])).collect::<Vec<_>>().into_flattened()
}

/// Reads `value_count` words, which must be stored in `first_encoding` or a later encoding.
pub(crate) fn read_column<W: Word>(
    streams: &mut StreamReader,
    value_count: usize,
    first_encoding: Encoding,
) -> Result<Vec<W>> {
    if value_count == 0 {
        return Ok(Vec::new());
    }
    let code = streams.outline.read_byte()?;
    let encoding = match Encoding::from_code(code) {
        Some(encoding) if encoding >= first_encoding => encoding,
        _ => return Err(MalformedError::InvalidColumnEncoding { code }.into()),
    };
    Ok(match encoding {
        Encoding::Scaled => {
            let factor = streams.outline.read_count(MAX_SCALE_FACTOR)? as u64;
            if factor == 0 {
                return Err(MalformedError::ZeroScaleFactor.into());
            }
            let integers = read_column(streams, value_count, Encoding::Runs)?;
            integers.into_iter().map(|integer| unscale_float(integer, factor)).collect()
        }
        Encoding::Rotated => {
            let rotated = read_column::<W>(streams, value_count, Encoding::Runs)?;
            rotated.into_iter().map(|value| value.rotate_left(W::BITS - 1)).collect()
        }
        Encoding::Runs => {
            let run_count = streams.outline.read_count(value_count)?;
            let run_values = read_column::<W>(streams, run_count, Encoding::Dictionary)?;
            expand_runs(&run_values, &read_column(streams, run_count, Encoding::Delta)?, value_count)?
        }
        Encoding::Dictionary => {
            let entry_count = streams.outline.read_count(value_count.min(MAX_DICTIONARY_SIZE))?;
            let mut entries = [W::default(); MAX_DICTIONARY_SIZE];
            entries[..entry_count].copy_from_slice(&read_column(streams, entry_count, Encoding::Delta)?);
            let indices = read_column::<u8>(streams, value_count, Encoding::Planes)?;
            let max_index = indices.iter().copied().fold(0, u8::max);
            if usize::from(max_index) >= entry_count {
                return Err(MalformedError::DictionaryIndexOutOfRange {
                    index: max_index.into(),
                    entry_count,
                }
                .into());
            }
            indices.iter().map(|&index| entries[usize::from(index)]).collect()
        }
        Encoding::Delta => {
            let mut value = read_word::<W>(streams)?;
            let deltas = read_column::<W>(streams, value_count - 1, Encoding::Planes)?;
            let mut values: Vec<W> =
                [value].into_iter().chain(deltas.iter().map(|delta| delta.decode_zigzag())).collect();
            for delta in &mut values[1..] {
                value = value.wrapping_add(*delta);
                *delta = value;
            }
            values
        }
        Encoding::Planes => read_planes(streams, value_count)?,
    })
}

fn expand_runs<W: Word>(run_values: &[W], repeat_counts: &[u8], value_count: usize) -> Result<Vec<W>> {
    // A fill of constant length is fast and covers most runs. The next run overwrites the excess.
    const FILL_LENGTH: usize = 32;
    let run_total: u64 = repeat_counts.iter().map(|&repeat_count| u64::from(repeat_count) + 1).sum();
    if run_total != value_count as u64 {
        return Err(MalformedError::RunLengthMismatch { run_total, value_count }.into());
    }
    let mut values = vec![W::default(); value_count + FILL_LENGTH];
    let mut start = 0;
    for (&run_value, &repeat_count) in run_values.iter().zip(repeat_counts) {
        let end = start + usize::from(repeat_count) + 1;
        values[start..start + FILL_LENGTH].fill(run_value);
        if end > start + FILL_LENGTH {
            values[start + FILL_LENGTH..end].fill(run_value);
        }
        start = end;
    }
    values.truncate(value_count);
    Ok(values)
}
