//! Chooses the encoding of a column by estimating, on a sample, the bits per value that each would take.
//!
//! The choice affects only the compressed size. It is deterministic and the same on every platform, so equal
//! values result in equal files.
//!
//! A *column* is an array of unsigned integers (`Word`s), such as the `health` of every wall. `write_column`
//! in `encode.rs` calls `choose_encoding` for it. The candidates are `Runs` (run-length encoding),
//! `Dictionary`, `Delta` (differences between adjacent values) and the fallback `Planes`, which subtracts the
//! minimum and stores byte `n` of all values together as *plane* `n`.

use std::sync::LazyLock;

use super::encoding::{Encoding, MAX_DICTIONARY_SIZE};
use super::planes::compute_range;
use super::word::Word;

/// The maximum number of pairs of adjacent values in a sample.
const MAX_SAMPLE_SIZE: usize = 128;
/// Between this size and the maximum, a sample has one pair for each `MIN_SAMPLE_STRIDE` values, so that
/// sampling a short column takes less time than encoding it.
const MIN_SAMPLE_SIZE: usize = 32;
const MIN_SAMPLE_STRIDE: usize = 8;
/// A shorter column uses `Planes`, because the header of another encoding would exceed its savings.
const MIN_COLUMN_LENGTH: usize = 12;
/// The bits per value that an encoding must save to justify its encoding time.
const MIN_SAVED_BITS: f32 = 0.3;

/// A lookup table of `n × log2(n)`.
static N_LOG_N: LazyLock<[f32; MAX_SAMPLE_SIZE + 1]> =
    LazyLock::new(|| std::array::from_fn(|n| n as f32 * approximate_log2(n.max(1) as f32)));

/// Uses only basic arithmetic, because the result of `f32::log2` differs between platforms.
fn approximate_log2(x: f32) -> f32 {
    // An `f32` has 23 fraction bits and an exponent bias of 127. The last term is a quadratic fit of `log2(1
    // + fraction) - fraction`.
    let exponent = x.to_bits() >> 23;
    let fraction = (x.to_bits() & 0x7f_ffff) as f32 / (1 << 23) as f32;
    exponent as f32 - 127.0 + fraction + 0.346 * fraction * (1.0 - fraction)
}

/// Returns the best encoding for `values` among `first_encoding` and the later variants of `Encoding`. The
/// column must not be constant. The result is never `Scaled` or `Rotated`: the caller tries those for floats.
pub(super) fn choose_encoding<W: Word>(values: &[W], first_encoding: Encoding) -> Encoding {
    if values.len() < MIN_COLUMN_LENGTH || first_encoding == Encoding::Planes {
        return Encoding::Planes;
    }
    let sample_size =
        (values.len() / MIN_SAMPLE_STRIDE).clamp(MIN_SAMPLE_SIZE, MAX_SAMPLE_SIZE).min(values.len() - 1);
    let sample = &mut [W::default(); MAX_SAMPLE_SIZE][..sample_size];
    let deltas = &mut [W::default(); MAX_SAMPLE_SIZE][..sample_size];
    let stride = (values.len() - 1) / sample_size;
    for sample_index in 0..sample_size {
        // The jitter prevents aliasing with periodic data. It is a multiplicative hash (2^32 divided by the
        // golden ratio), scaled to `0..stride`.
        let hash = (sample_index.pow(2) as u32).wrapping_mul(0x9e37_79b9);
        let jitter = ((u64::from(hash) * stride as u64) >> 32) as usize;
        let index = sample_index * stride + jitter;
        sample[sample_index] = values[index];
        deltas[sample_index] = values[index + 1].wrapping_sub(values[index]).encode_zigzag();
    }

    let plane_bits = estimate_plane_bits(sample);
    let mut best_encoding = Encoding::Planes;
    let mut best_bits = plane_bits;
    let mut consider_encoding = |encoding, bits: f32| {
        if encoding >= first_encoding && bits + MIN_SAVED_BITS < best_bits {
            best_encoding = encoding;
            best_bits = bits;
        }
    };

    let delta_bits = estimate_plane_bits(deltas);
    consider_encoding(Encoding::Delta, delta_bits);

    // The entropy of a single plane equals that of the dictionary's indices.
    if plane_bits > 2.0 && compute_range(sample).1 > 8 {
        // One type for every width, because each instantiation of the sort adds kilobytes of code.
        let mut sorted: Vec<u64> = sample.iter().map(|value| value.to_u64()).collect();
        sorted.sort_unstable();
        let frequencies = sorted.chunk_by(u64::eq).map(<[u64]>::len);
        let distinct_count = frequencies.clone().count();
        let singleton_count = frequencies.clone().filter(|&frequency| frequency == 1).count();
        // The values that occur once in the sample estimate how many distinct values it missed.
        let entry_count = distinct_count + singleton_count * (stride - 1).min(8);
        if entry_count <= MAX_DICTIONARY_SIZE {
            let table_bits = (entry_count * W::BITS as usize) as f32 / values.len() as f32;
            consider_encoding(
                Encoding::Dictionary,
                compute_entropy(frequencies, sample_size) + table_bits + 0.5,
            );
        }
    }

    let change_count = deltas.iter().filter(|&&delta| delta != W::default()).count();
    let change_rate = (change_count as f32 + 0.5) / sample_size as f32;
    if change_rate < 0.34 {
        // Long runs dominate the sample and lower its entropy, so a run value is assumed to take at least 2
        // bits.
        let run_value_bits = plane_bits.min(delta_bits / change_rate).max(2.0);
        let bits = change_rate * (run_value_bits + approximate_log2(1.0 / change_rate) + 1.5);
        consider_encoding(Encoding::Runs, bits - MIN_SAVED_BITS);
    }
    best_encoding
}

/// Returns the Shannon entropy, in bits per symbol, of symbols whose `frequencies` add up to `sample_size`.
fn compute_entropy(frequencies: impl Iterator<Item = usize>, sample_size: usize) -> f32 {
    let n_log_n = &*N_LOG_N;
    (n_log_n[sample_size] - frequencies.map(|frequency| n_log_n[frequency]).sum::<f32>()) / sample_size as f32
}

/// Estimates the bits per value if each byte plane of `sample` is entropy-coded separately.
fn estimate_plane_bits<W: Word>(sample: &[W]) -> f32 {
    let (min, bit_count) = compute_range(sample);
    let n_log_n = &*N_LOG_N;
    let estimate_plane = |shift| {
        let mut histogram = [0u8; 256];
        let mut distinct_count = 0;
        // The sum of `n × log2(n)` over the histogram, which is updated with each of its counts.
        let mut sum = 0.0;
        for value in sample {
            let count =
                &mut histogram[usize::from(value.wrapping_sub(min).shift_right(shift).to_u64() as u8)];
            let previous_count = usize::from(*count) % MAX_SAMPLE_SIZE;
            distinct_count += u32::from(previous_count == 0);
            sum += n_log_n[previous_count + 1] - n_log_n[previous_count];
            *count += 1;
        }
        let sample_entropy = (n_log_n[sample.len()] - sum) / sample.len() as f32;
        // A sample underestimates entropy, in proportion to its number of distinct symbols.
        sample_entropy + 1.5 * (distinct_count - 1) as f32 / sample.len() as f32
    };
    (0..bit_count).step_by(8).map(estimate_plane).sum()
}
