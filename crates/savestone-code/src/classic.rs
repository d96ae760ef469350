//! The classic format of save codes: that of a widely copied Warcraft III tutorial by the author Effane.
//!
//! Each scalar is a fixed-width big-endian number, and a digit sum follows as the check digit. The digits
//! are written in one of several substitution alphabets (*sets*), whose number is the first character.
//!
//! The format has no secret, and its check digit does not detect swapped digits. It is supported so that
//! codes that players already have remain valid.
//!
//! `Codec` calls `encode_value` and `decode_line`. A `Type` is a type from the game's schema, and `Data` is
//! its value as a tree of integers. Each scalar is an integer in its *span*, `0..=span.last`: a flag, a
//! number's offset from its minimum, or, for a *choice*, an index into a list of names.

use crate::alphabet::Alphabet;
use crate::error::CodeError;
use crate::model::{Data, MAX_VALUE_COUNT, Order, Scalar, ScalarKind, Steps, Type};
use crate::scan::Line;

pub(crate) const DEFAULT_CLASSIC_ALPHABET: &str = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
/// The limit on the minimum width of a type.
const MAX_CLASSIC_DIGITS: f64 = 1000.0;

/// The settings in a schema's `[classic]` section.
///
/// ```
/// # use savestone_code::parts::{Alphabet, Classic};
/// let sets = vec![Alphabet::new("9876543210")?];
/// let classic = Classic { digits: Alphabet::new("0123456789")?, sets, name_check: None };
/// assert_eq!(classic.count_digits(100), 3);
/// # Ok::<(), String>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Classic {
    /// The unsubstituted alphabet, in which the set number is written.
    pub digits: Alphabet,
    /// The substitution alphabets. Each has the same radix as `digits`.
    pub sets: Vec<Alphabet>,
    /// If present, the index in this string of each character of the player's name is added to the check
    /// digit.
    pub name_check: Option<String>,
}

impl Scalar {
    /// Returns the number that the classic format writes for the integer 0 of the span, or `None` if the
    /// format does not support this scalar.
    pub fn get_classic_offset(&self) -> Option<u64> {
        match self.kind {
            ScalarKind::Flag => Some(0),
            ScalarKind::Choice(_) => Some(1),
            ScalarKind::Number(Steps { min, step: 1, decimals: 0 }) => min.try_into().ok(),
            _ => None,
        }
    }
}

/// Returns whether the first number of every value of `value_type` is nonzero. An absent optional is
/// written as zeros, so only such a type can be optional.
fn starts_with_nonzero(value_type: &Type) -> bool {
    match value_type {
        Type::Scalar(scalar) => scalar.get_classic_offset().is_some_and(|min| min > 0),
        Type::Record { fields, .. } => {
            fields.first().is_some_and(|field| starts_with_nonzero(&field.value_type))
        }
        _ => false,
    }
}

impl Classic {
    /// Returns the number of digits that `max_number` has.
    pub fn count_digits(&self, max_number: u64) -> u32 {
        max_number.checked_ilog(self.digits.get_radix().into()).unwrap_or(0) + 1
    }

    fn get_required_width(&self, scalar: &Scalar) -> u32 {
        self.count_digits(scalar.span.last.saturating_add(scalar.get_classic_offset().unwrap_or(0)))
    }

    /// Returns the number of digits of `scalar`: its `digits` setting, or else what its maximum requires.
    pub fn get_scalar_width(&self, scalar: &Scalar) -> u32 {
        scalar.digits.unwrap_or_else(|| self.get_required_width(scalar))
    }

    /// Returns the minimum and the maximum number of digits of a value of `value_type`.
    ///
    /// They are floats because the widths of nested lists can overflow an integer.
    pub fn compute_width_range(&self, value_type: &Type) -> [f64; 2] {
        match value_type {
            Type::Scalar(scalar) => [self.get_scalar_width(scalar).into(); 2],
            Type::Optional(_, inner) => self.compute_width_range(inner),
            Type::Record { fields, .. } => {
                let mut min_total = 0.0;
                let mut max_total = 0.0;
                for field in fields {
                    let [min_width, max_width] = self.compute_width_range(&field.value_type);
                    min_total += min_width;
                    max_total += max_width;
                }
                [min_total, max_total]
            }
            Type::List(list) => {
                let max_length = list.get_max_length();
                let prefix_width =
                    if list.length.last == 0 { 0.0 } else { self.count_digits(max_length as u64).into() };
                let [min_width, max_width] = self.compute_width_range(&list.element);
                [
                    prefix_width + min_width * list.min_length as f64,
                    prefix_width + max_width * max_length as f64,
                ]
            }
            Type::Unit | Type::Variants(..) => [0.0; 2],
        }
    }

    /// Returns why the format does not support `value_type`, or `None` if it does. Nested types are not
    /// checked.
    pub(crate) fn find_rejection_reason(&self, value_type: &Type) -> Option<&'static str> {
        let [min_width, max_width] = self.compute_width_range(value_type);
        if min_width > MAX_CLASSIC_DIGITS {
            return Some("a classic code may have at most 1,000 digits");
        }
        match value_type {
            Type::Scalar(scalar) if scalar.get_classic_offset().is_none() => {
                Some("the classic format supports only non-negative integers with a step of 1")
            }
            Type::Scalar(scalar) if self.get_scalar_width(scalar) < self.get_required_width(scalar) => {
                Some("`digits` is too small for the maximum value of this field")
            }
            Type::Optional(_, inner) if !starts_with_nonzero(inner) || min_width < max_width => Some(
                "a classic code writes an absent value as zeros, so it must have a fixed length and begin with a choice",
            ),
            Type::List(list) if list.order != Order::Preserved => {
                Some("the classic format has no text and no unordered lists")
            }
            Type::Variants(..) => Some("the classic format has no variants"),
            _ => None,
        }
    }

    /// Appends `number` as `width` big-endian digits.
    fn write_number(&self, output: &mut Vec<u8>, number: u64, width: u32) {
        let radix = u64::from(self.digits.get_radix());
        for exponent in (0..width).rev() {
            let digit = match radix.checked_pow(exponent) {
                Some(weight) => number / weight % radix,
                None => 0,
            };
            output.push(digit as u8);
        }
    }

    /// Consumes `width` big-endian digits. Returns `None` if `input` is too short or they overflow a `u64`.
    fn read_number(&self, input: &mut &[u8], width: u32) -> Option<u64> {
        let mut number = 0u64;
        for &digit in input.split_off(..width as usize)? {
            number = number.checked_mul(self.digits.get_radix().into())?.checked_add(digit.into())?;
        }
        Some(number)
    }

    fn write_value(&self, output: &mut Vec<u8>, value_type: &Type, data: &Data) {
        match (value_type, data.as_parts()) {
            (Type::Scalar(scalar), _) => {
                let number = data.as_number() + scalar.get_classic_offset().unwrap_or(0);
                self.write_number(output, number, self.get_scalar_width(scalar));
            }
            (Type::Optional(_, inner), [value]) => self.write_value(output, inner, value),
            (Type::Optional(_, inner), _) => {
                let [width, _] = self.compute_width_range(inner);
                self.write_number(output, 0, width as u32);
            }
            (Type::Record { fields, .. }, parts) => {
                for (field, part) in fields.iter().zip(parts) {
                    self.write_value(output, &field.value_type, part);
                }
            }
            (Type::List(list), elements) => {
                if list.length.last > 0 {
                    self.write_number(
                        output,
                        elements.len() as u64,
                        self.count_digits(list.get_max_length() as u64),
                    );
                }
                for element in elements {
                    self.write_value(output, &list.element, element);
                }
            }
            (Type::Unit | Type::Variants(..), _) => {}
        }
    }

    /// Consumes one value. Returns `None` if it is invalid or has more than `remaining_count` nodes.
    fn read_value(&self, input: &mut &[u8], value_type: &Type, remaining_count: &mut usize) -> Option<Data> {
        *remaining_count = remaining_count.checked_sub(1)?;
        let parts = match value_type {
            Type::Scalar(scalar) => {
                let number = self
                    .read_number(input, self.get_scalar_width(scalar))?
                    .checked_sub(scalar.get_classic_offset()?)?;
                return if number <= scalar.span.last { Some(Data::Number(number)) } else { None };
            }
            Type::Optional(_, inner) => {
                let [width, _] = self.compute_width_range(inner);
                let (value_digits, later_digits) = input.split_at_checked(width as usize)?;
                if value_digits.iter().all(|&digit| digit == 0) {
                    *input = later_digits;
                    Vec::new()
                } else {
                    vec![self.read_value(input, inner, remaining_count)?]
                }
            }
            Type::Record { fields, .. } => fields
                .iter()
                .map(|field| self.read_value(input, &field.value_type, remaining_count))
                .collect::<Option<_>>()?,
            Type::List(list) => {
                let min_length = list.min_length as u64;
                let max_length = list.get_max_length() as u64;
                let length = if min_length == max_length {
                    min_length
                } else {
                    self.read_number(input, self.count_digits(max_length))?
                };
                if !(min_length..=max_length).contains(&length) {
                    return None;
                }
                (0..length)
                    .map(|_| self.read_value(input, &list.element, remaining_count))
                    .collect::<Option<_>>()?
            }
            Type::Unit | Type::Variants(..) => return None,
        };
        Some(Data::Parts(parts))
    }

    fn compute_check_digit(&self, digits: &[u8], player: &str) -> u8 {
        let mut sum: usize = digits.iter().map(|&digit| usize::from(digit)).sum();
        if let Some(name_characters) = &self.name_check {
            let find_index = |character: char| name_characters.chars().position(|other| other == character);
            for character in player.trim().chars() {
                sum += find_index(character).or(find_index(character.to_ascii_uppercase())).unwrap_or(0);
            }
        }
        (sum % usize::from(self.digits.get_radix())) as u8
    }

    /// Returns the code for `data`, or `None` if there is no set with the 1-based `set_number`.
    ///
    /// Without a `set_number`, a hash of the digits selects the set.
    pub(crate) fn encode_value(
        &self,
        root_type: &Type,
        data: &Data,
        player: &str,
        set_number: Option<usize>,
        group_size: usize,
    ) -> Option<String> {
        let mut digits = Vec::new();
        self.write_value(&mut digits, root_type, data);
        digits.push(self.compute_check_digit(&digits, player));
        let set_number = set_number
            .unwrap_or_else(|| 1 + usize::from(blake3::hash(&digits).as_bytes()[0]) % self.sets.len());
        let set = self.get_set(set_number)?;
        let mut text = String::from(self.digits.get_character(set_number as u8));
        if group_size > 0 {
            text.push('-');
        }
        set.format_digits(&mut text, &digits, group_size);
        Some(text)
    }

    fn get_set(&self, set_number: usize) -> Option<&Alphabet> {
        self.sets.get(set_number.checked_sub(1)?)
    }

    /// Decodes `line`. An error never has a suggestion, because one check digit cannot confirm a correction.
    pub(crate) fn decode_line(&self, root_type: &Type, line: &Line, player: &str) -> Result<Data, CodeError> {
        const UNLOCATED_TYPO: CodeError = CodeError::Mistyped { position: None, suggestion: None };
        let (&(set_position, set_character), characters) =
            line.characters.split_first().ok_or(CodeError::Empty)?;
        let Some(set) = self.digits.find_digit(set_character).and_then(|number| self.get_set(number.into()))
        else {
            return Err(CodeError::Mistyped { position: Some(set_position), suggestion: None });
        };
        let mut digits = Vec::with_capacity(characters.len());
        for &(position, found) in characters {
            digits.push(set.find_digit(found).ok_or(CodeError::BadCharacter {
                position,
                found,
                suggestion: None,
            })?);
        }
        let (&check_digit, mut input) = digits.split_last().ok_or(UNLOCATED_TYPO)?;
        if check_digit != self.compute_check_digit(input, player) {
            return Err(UNLOCATED_TYPO);
        }
        let mut remaining_count = MAX_VALUE_COUNT;
        match self.read_value(&mut input, root_type, &mut remaining_count) {
            Some(data) if input.is_empty() => Ok(data),
            _ => Err(UNLOCATED_TYPO),
        }
    }
}
