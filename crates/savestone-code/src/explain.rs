//! Predicts the length of a schema's codes, and the odds that a forged or random code is accepted.
//!
//! `savestone code explain` prints the result. A *schema* defines the fields of a *code*, the text that a
//! player types to restore progress, and its *lock file* records the released versions. A code consists of a
//! *header* with the version, the value, and a *tag* (a keyed hash). It is split into lines (*parts*), each
//! with check digits and, if there are several, a *label* such as `2/3`. The older *classic* format has no
//! tag.

use crate::authentication::{count_header_digits, count_tag_digits, get_first_payload_radix};
use crate::bit_cost::{FieldBits, SizeRange, estimate_type_bits};
use crate::checksum::count_check_digits;
use crate::error::SchemaError;
use crate::layout::MAX_BODY_DIGITS;
use crate::lock::{ReleasedVersion, parse_lock};
use crate::schema::Schema;
use crate::version::Format;

/// A classic code has a set number and a check digit in addition to its value.
const CLASSIC_OVERHEAD_DIGITS: usize = 2;
/// Prevents a floating-point error from rounding an exact digit count up.
const ROUNDING_TOLERANCE: f64 = 1e-9;

/// The result of [`Schema::explain`], which has an example.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// The version that the schema has, or will have after its release.
    pub version: u32,
    /// The size of each field, in depth-first order.
    pub fields: Vec<FieldBits>,
    /// The size of the entire value, in bits.
    pub bits: SizeRange<f64>,
    /// The number of characters in a code, excluding dashes and labels. `usual` and `max` are upper bounds.
    pub length: SizeRange<usize>,
    /// The number of parts in the longest code.
    pub max_part_count: usize,
    /// A code made without the secret is accepted with a probability of at most `1 / forgery_odds`, in the
    /// accepted version that has the shortest tag.
    pub forgery_odds: f64,
    /// Random characters are accepted as a code of the newest version with a probability of at most
    /// `1 / random_odds`.
    pub random_odds: f64,
}

/// Returns the number of distinct tags in `format`. The classic format has no tag, so the result is 1.
fn count_distinct_tags(format: &Format) -> f64 {
    match format {
        Format::Authenticated { alphabet, tag_bits } => {
            f64::from(alphabet.get_radix()).powi(count_tag_digits(alphabet.get_radix(), *tag_bits) as i32)
        }
        Format::Classic(_) => 1.0,
    }
}

impl Schema {
    /// Estimates the size of each field, the length of codes and the odds of a forgery.
    ///
    /// `lock` is the text of the lock file, or `""` if there is none. No secret is required.
    ///
    /// ```
    /// let schema = savestone_code::Schema::parse("name = 'hero'\nfields.gold = { range = [0, 255] }")?;
    /// let explanation = schema.explain("")?;
    /// assert_eq!(explanation.fields[0].path, "gold");
    /// assert_eq!(explanation.fields[0].bits.max, 8.0);
    /// assert_eq!(explanation.length.max, 12);
    /// # Ok::<(), savestone_code::SchemaError>(())
    /// ```
    ///
    /// # Errors
    /// Returns [`SchemaError::InvalidLock`] or [`SchemaError::UnsupportedLockFormat`] if `lock` cannot be
    /// read.
    pub fn explain(&self, lock: &str) -> Result<Explanation, SchemaError> {
        let released_versions = parse_lock(lock)?;
        let is_released = match released_versions.last() {
            // Without a secret, only the versions can be compared.
            Some(newest) => self.is_released_as(newest).unwrap_or(self.version == newest.version),
            None => false,
        };
        let version = released_versions.len() as u32 + u32::from(!is_released);
        let mut fields = Vec::new();
        let bits = estimate_type_bits(&self.version.root, "", &mut fields);
        let forgery_odds = self.compute_forgery_odds(&released_versions);

        let length;
        let max_part_count;
        let random_odds;
        match &self.version.format {
            Format::Classic(classic) => {
                let [min, max] = classic
                    .compute_width_range(&self.version.root)
                    .map(|width| width as usize + CLASSIC_OVERHEAD_DIGITS);
                length = SizeRange { min, usual: max, max };
                max_part_count = 1;
                random_odds = classic.digits.get_radix().into();
            }
            Format::Authenticated { alphabet, tag_bits } => {
                let radix = alphabet.get_radix();
                let overhead_digits =
                    count_header_digits(radix, version) + count_tag_digits(radix, *tag_bits);
                let get_line_lengths =
                    |value_bits| self.estimate_line_lengths(radix, overhead_digits, value_bits);
                length = SizeRange {
                    // Leading zeros are not written, so a value whose integers are all 0 takes no digits.
                    min: get_line_lengths(0.0).iter().sum(),
                    usual: get_line_lengths(bits.usual).iter().sum(),
                    max: get_line_lengths(bits.max).iter().sum(),
                };
                max_part_count = get_line_lengths(bits.max).len();
                let min_checksum_odds = f64::from(radix).powi(count_check_digits(radix, 1) as i32);
                random_odds = count_distinct_tags(&self.version.format) * min_checksum_odds;
            }
        }
        Ok(Explanation { version, fields, bits, length, max_part_count, forgery_odds, random_odds })
    }

    /// Returns the minimum number of distinct tags among this schema and its accepted earlier versions.
    fn compute_forgery_odds(&self, released_versions: &[ReleasedVersion]) -> f64 {
        let mut odds = count_distinct_tags(&self.version.format);
        for released in released_versions.iter().skip(self.oldest_version as usize - 1) {
            let format = &released.version.format;
            if !format.is_classic() || self.accepts_classic == Some(true) {
                odds = odds.min(count_distinct_tags(format));
            }
        }
        odds
    }

    /// Returns the number of digits, check digits included, in each line of a code whose value has
    /// `value_bits`, and whose header and tag have `overhead_digits`.
    fn estimate_line_lengths(&self, radix: u8, overhead_digits: usize, value_bits: f64) -> Vec<usize> {
        let bits_in_header = f64::from(get_first_payload_radix(radix)).log2();
        let fractional_digits = (value_bits - bits_in_header).max(0.0) / f64::from(radix).log2();
        let value_digits = (fractional_digits - ROUNDING_TOLERANCE).ceil() as usize;
        let body_length = value_digits.saturating_add(overhead_digits).min(MAX_BODY_DIGITS);
        let part_lengths = self.layout.split(radix, body_length);
        part_lengths.into_iter().map(|length| length + count_check_digits(radix, length)).collect()
    }
}
