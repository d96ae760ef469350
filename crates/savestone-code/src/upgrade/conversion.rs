//! Converts a number from one schema version to the next: it rescales, clamps or splits a field.
//!
//! A *schema* defines the fields of a game's save codes, and a field's `convert` key declares a
//! [`Conversion`]. A code stores a number as its *index*, the count of steps above the field's minimum.
//! [`NumberMap`] is the conversion as exact integer arithmetic on indices, so Rust and the Warcraft III
//! scripts compute the same result.

use num_integer::Integer;
use serde_json::Value as Json;

use crate::error::BreakingChangeKind;
use crate::model::{Conversion, Steps};

/// Maps an old index `n` to the new index `((factor × n + offset) mod modulus − origin) / divisor`, rounded
/// down and clamped to `0..=new_last`.
#[derive(Debug)]
pub struct NumberMap {
    /// Positive.
    pub factor: i128,
    /// Non-negative and less than `modulus`, if there is one.
    pub offset: i128,
    /// Positive, or `None` if the declaration has no `remainder`.
    pub modulus: Option<i128>,
    /// The minimum of the new range, in the unit of `offset`.
    pub origin: i128,
    /// The step of the new range, in the unit of `offset`. Positive.
    pub divisor: i128,
    /// The maximum old index.
    pub old_last: u64,
    /// The maximum new index.
    pub new_last: u64,
    old_steps: Steps,
    new_steps: Steps,
}

/// The limit for the magnitude of each term, so that their sums cannot overflow an `i128`.
const MAX_TERM: i128 = 1 << 124;

fn multiply_terms(terms: &[i128]) -> Result<i128, BreakingChangeKind> {
    let product = terms.iter().try_fold(1i128, |product, &term| product.checked_mul(term));
    product
        .filter(|product| (-MAX_TERM..MAX_TERM).contains(product))
        .ok_or(BreakingChangeKind::ConversionOverflow)
}

impl NumberMap {
    /// Builds the map between two ranges, each given as its steps and its maximum index.
    ///
    /// Fails if a result can be outside the new range and `conversion` does not clamp.
    pub(super) fn new(
        conversion: &Conversion,
        (old_steps, old_last): (Steps, u64),
        (new_steps, new_last): (Steps, u64),
    ) -> Result<Self, BreakingChangeKind> {
        // Every term is multiplied by the common denominator `old_scale × new_scale`.
        let old_scale = 10i128.pow(old_steps.decimals) * i128::from(conversion.divide);
        let new_scale = 10i128.pow(new_steps.decimals);
        let multiplier = i128::from(conversion.multiply) * new_scale;
        let factor = multiply_terms(&[old_steps.step, multiplier])?;
        multiply_terms(&[factor, old_last.into()])?;
        let offset = multiply_terms(&[old_steps.min, multiplier])?
            + multiply_terms(&[conversion.add.into(), old_scale, new_scale])?;
        let modulus = match conversion.remainder {
            Some(remainder) => Some(multiply_terms(&[remainder.into(), old_scale, new_scale])?),
            None => None,
        };
        let origin = multiply_terms(&[new_steps.min, old_scale])?;
        let divisor = multiply_terms(&[new_steps.step, old_scale])?;

        let terms = [offset, modulus.unwrap_or(0), origin, divisor];
        let unit = terms.iter().fold(factor, |unit, term| unit.gcd(term));
        let map = Self {
            factor: factor / unit,
            offset: modulus.map_or(offset, |modulus| offset.rem_euclid(modulus)) / unit,
            modulus: modulus.map(|modulus| modulus / unit),
            origin: origin / unit,
            divisor: divisor / unit,
            old_last,
            new_last,
            old_steps,
            new_steps,
        };
        if !conversion.clamps && !map.is_always_in_range() {
            return Err(BreakingChangeKind::ConversionOutOfRange);
        }
        Ok(map)
    }

    fn compute_unclamped_index(&self, numerator: i128) -> i128 {
        (numerator - self.origin).div_euclid(self.divisor)
    }

    fn is_always_in_range(&self) -> bool {
        let mut bounds = [self.offset, self.factor * i128::from(self.old_last) + self.offset];
        if let Some(modulus) = self.modulus
            && bounds[1] >= modulus
        {
            // Every remainder is congruent to `offset` modulo `spacing`.
            let spacing = self.factor.gcd(&modulus);
            bounds = [self.offset % spacing, modulus - spacing + self.offset % spacing];
        }
        let new_indices = 0..=i128::from(self.new_last);
        bounds.iter().all(|&bound| new_indices.contains(&self.compute_unclamped_index(bound)))
    }

    /// Converts `number`, which must be a value of the old range.
    pub(super) fn convert_number(&self, number: &serde_json::Number) -> Json {
        let Ok(old_index) = self.old_steps.read_number(number, self.old_last) else { return Json::Null };
        let numerator = self.factor * i128::from(old_index) + self.offset;
        let numerator = self.modulus.map_or(numerator, |modulus| numerator % modulus);
        let new_index = self.compute_unclamped_index(numerator).clamp(0, self.new_last.into());
        self.new_steps.compute_value(new_index as u64)
    }
}
