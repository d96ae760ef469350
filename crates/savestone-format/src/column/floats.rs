//! The `Scaled` encoding: floats that become integers when multiplied by a power of two or of ten.
//!
//! A factor is used only if dividing by it restores every float of the column bit for bit.
//!
//! For example, `[0.5, 1.5]` is stored as the factor 2 and `[1, 3]`, which compresses better. `encode.rs`
//! tries `scale_column` on each *column*, an array of the floats of one field, and `decode.rs` calls
//! `unscale_float`. Both floats and integers are passed as their bits, in a `Word`: `u32` for `f32`, and
//! `u64` for `f64`.

use super::word::Word;

/// The factors in the order in which they are tried. Larger ones are rare in games, and save little space.
const FACTORS: [u64; 10] = [1, 2, 4, 16, 10, 256, 100, 1000, 4096, 10_000];

/// Defines the conversions between the bits of one float type and its scaled integers. The sign bit of an
/// integer is flipped, so that unsigned order equals numeric order.
macro_rules! define_scaling {
    ($scale:ident, $unscale:ident, $float:ident, $unsigned:ident, $signed:ident) => {
        fn $scale(bits: u64, factor: u64) -> u64 {
            // Adding this leaves the rounded integer in the low mantissa bits. Unlike a cast, it vectorizes.
            const ROUNDING_OFFSET: $float = (3u64 << ($float::MANTISSA_DIGITS - 2)) as $float;
            let rounded = $float::from_bits(bits as $unsigned) * factor as $float + ROUNDING_OFFSET;
            (rounded.to_bits().wrapping_sub(ROUNDING_OFFSET.to_bits()) ^ $signed::MIN as $unsigned).into()
        }

        fn $unscale(integer: u64, factor: u64) -> u64 {
            ((integer as $signed ^ $signed::MIN) as $float / factor as $float).to_bits().into()
        }
    };
}
define_scaling!(scale_f32, unscale_f32, f32, u32, i32);
define_scaling!(scale_f64, unscale_f64, f64, u64, i64);

fn scale_float<W: Word>(float: W, factor: u64) -> W {
    W::from_u64(if W::BITS == 32 {
        scale_f32(float.to_u64(), factor)
    } else {
        scale_f64(float.to_u64(), factor)
    })
}

pub(super) fn unscale_float<W: Word>(integer: W, factor: u64) -> W {
    let bits = integer.to_u64();
    W::from_u64(if W::BITS == 32 { unscale_f32(bits, factor) } else { unscale_f64(bits, factor) })
}

/// Returns the first factor that scales all `floats` losslessly, and the scaled integers.
pub(super) fn scale_column<W: Word>(floats: &[W]) -> Option<(u64, Vec<W>)> {
    // A sample of at most 32 floats rejects most factors without a pass over the entire column.
    let sample = floats.iter().step_by(floats.len() / 32 + 1);
    for factor in FACTORS {
        if sample.clone().any(|&float| unscale_float(scale_float(float, factor), factor) != float) {
            continue;
        }
        let integers: Vec<W> = floats.iter().map(|&float| scale_float(float, factor)).collect();
        // `fold` with `&` has no early exit, so it vectorizes.
        let is_lossless = integers.iter().zip(floats).fold(true, |is_lossless, (&integer, &float)| {
            is_lossless & (unscale_float(integer, factor) == float)
        });
        if is_lossless {
            return Some((factor, integers));
        }
    }
    None
}
