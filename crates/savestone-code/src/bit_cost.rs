//! Estimates the packed size of a type in bits, without packing a value. `Schema::explain` uses the estimate
//! to predict the length of save codes, which contain a value that is *packed* into one big integer.
//!
//! The formulas mirror the encodings in the `pack` module, and must change with them. The maximum of an
//! estimate is an upper bound.
//!
//! A *span* is the integers `0..=last` with a probability hint, which makes some of them cheaper: `Small`
//! favours short bit lengths, and `Usually` makes one range `odds` times as probable as the rest. A type is
//! *counted* if it contains no hint and no list, and has at most 2^30 values. The *stack* is the big integer
//! onto which `pack` pushes digits. An unordered list is encoded as a `Set` of unique keys, as `Multiset` if
//! its element type is counted, or else as `Unranked`.

use crate::model::{Hint, List, Span, Type};
use crate::pack::{Unordered, get_bit_length, get_multiset_span};

/// A size in the best case, the usual case and the worst case.
///
/// ```
/// let schema = savestone_code::Schema::parse("name = 'n'\nfields.gold = { range = [0, 999], usually = 0 }")?;
/// let bits = schema.explain("")?.bits;
/// assert!(bits.min <= bits.usual && bits.usual < bits.max);
/// # Ok::<(), savestone_code::SchemaError>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct SizeRange<T> {
    /// The size of the smallest value.
    pub min: T,
    /// The size of the largest value that satisfies every `usually` hint.
    pub usual: T,
    /// The size of the largest value.
    pub max: T,
}

/// The packed size of one field. [`Schema::explain`](crate::Schema::explain) has an example.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct FieldBits {
    /// The path of the field, such as `items`, or `items[].charges` for a field of one element.
    pub path: String,
    /// The size in bits, nested fields included.
    pub bits: SizeRange<f64>,
}

type Bits = SizeRange<f64>;

const ZERO_BITS: Bits = make_constant_bits(0.0);
/// A uniform span with a maximum of at least this is split into several digits.
const MIN_SPLIT_SPAN_MAX: u64 = 1 << 15;
/// An upper bound on the bits that splitting a span wastes.
const MAX_SPLIT_OVERHEAD_BITS: f64 = 0.003;

const fn make_constant_bits(bits: f64) -> Bits {
    Bits { min: bits, usual: bits, max: bits }
}

fn add_bits(a: Bits, b: Bits) -> Bits {
    Bits { min: a.min + b.min, usual: a.usual + b.usual, max: a.max + b.max }
}

/// Returns the bits of one of the equally probable integers `0..=max`.
fn get_uniform_bits(max: u64) -> f64 {
    let overhead = if max >= MIN_SPLIT_SPAN_MAX { MAX_SPLIT_OVERHEAD_BITS } else { 0.0 };
    (max as f64 + 1.0).log2() + overhead
}

/// Returns the bits of `number` in `span`.
fn get_number_bits(span: Span, number: u64) -> f64 {
    match span.hint {
        Hint::None => get_uniform_bits(span.last),
        Hint::Small => {
            let (_, max_offset) = span.get_bit_length_bucket(get_bit_length(number));
            get_uniform_bits(get_bit_length(span.last)) + get_uniform_bits(max_offset)
        }
        Hint::Usually { first, last, odds } if (first..=last).contains(&number) => {
            (1.0 + 1.0 / f64::from(odds)).log2() + get_uniform_bits(last - first)
        }
        Hint::Usually { first, last, odds } => {
            get_uniform_bits(odds.into()) + get_uniform_bits(span.last - (last - first + 1))
        }
    }
}

/// Returns the integers that satisfy the hint. For `Hint::Small` they end at the square root of the maximum.
fn get_usual_range(span: Span) -> std::ops::RangeInclusive<u64> {
    match span.hint {
        Hint::None => 0..=span.last,
        Hint::Small => 0..=span.last.isqrt(),
        Hint::Usually { first, last, .. } => first..=last,
    }
}

/// Estimates the bits of an integer of `span`.
fn estimate_span_bits(span: Span) -> Bits {
    let max_usual_number = *get_usual_range(span).end();
    // For every hint, these samples include a cheapest and a most expensive integer.
    let samples = [0, max_usual_number, span.last / 2, span.last].map(|number| get_number_bits(span, number));
    Bits {
        min: samples.into_iter().fold(f64::MAX, f64::min),
        usual: get_number_bits(span, max_usual_number),
        max: samples.into_iter().fold(0.0, f64::max),
    }
}

/// Estimates the bits of an integer of `span` plus those of a payload that depends on that integer.
fn estimate_selector_bits(span: Span, get_payload_bits: impl Fn(u64) -> Bits) -> Bits {
    let usual_range = get_usual_range(span);
    let mut estimate = Bits { min: f64::MAX, usual: 0.0, max: 0.0 };
    for number in 0..=span.last {
        let bits = add_bits(get_payload_bits(number), make_constant_bits(get_number_bits(span, number)));
        estimate.min = estimate.min.min(bits.min);
        estimate.max = estimate.max.max(bits.max);
        if usual_range.contains(&number) {
            estimate.usual = estimate.usual.max(bits.usual);
        }
    }
    estimate
}

/// Returns the total bits of the elements of `list`, for each length from 0 to the maximum.
fn estimate_bits_by_length(list: &List, element_bits: Bits) -> Vec<Bits> {
    let encoding = list.choose_unordered_encoding();
    let mut non_key_bits = ZERO_BITS;
    if let Some(Unordered::Set(_, key_indices)) = encoding {
        for (_, field_type) in list.get_non_key_fields(key_indices) {
            non_key_bits = add_bits(non_key_bits, estimate_type_bits(field_type, "", &mut Vec::new()));
        }
    }
    let mut total = ZERO_BITS;
    let mut bits_by_length = vec![ZERO_BITS];
    for length in 1..=list.get_max_length() {
        // In an unordered list, the element that increases the length to `length` saves log2(length) bits.
        let order_bits = (length as f64).log2();
        let saving = make_constant_bits(-order_bits);
        let added_bits = match encoding {
            None => element_bits,
            Some(Unordered::Set(span, _)) => {
                let key_bits = estimate_span_bits(span.without_used_keys(length - 1));
                add_bits(add_bits(key_bits, non_key_bits), saving)
            }
            Some(Unordered::Multiset(value_count)) => {
                add_bits(estimate_span_bits(get_multiset_span(value_count, length)), saving)
            }
            // In the worst case all elements are equal, and nothing is saved.
            Some(Unordered::Unranked) => add_bits(element_bits, Bits { max: 0.0, ..saving }),
        };
        total = add_bits(total, added_bits);
        // The first elements are pushed onto a nearly empty stack, so part of their saving is not realized.
        let unrealized_saving = if encoding.is_some() { 2.0 * order_bits } else { 0.0 };
        bits_by_length.push(Bits {
            min: total.min.max(0.0),
            usual: total.usual.max(0.0),
            max: total.max.max(0.0) + unrealized_saving,
        });
    }
    bits_by_length
}

/// Estimates the bits of the field `name` of the type at `parent_path`, and appends the field to `report`,
/// followed by its nested fields.
fn estimate_field_bits(
    field_type: &Type,
    parent_path: &str,
    name: &str,
    report: &mut Vec<FieldBits>,
) -> Bits {
    let path = format!("{parent_path}.{name}").trim_start_matches('.').to_owned();
    let report_index = report.len();
    let bits = estimate_type_bits(field_type, &path, report);
    report.insert(report_index, FieldBits { path, bits });
    bits
}

/// Estimates the bits of `value_type`, which is at `path`, and appends its nested fields to `report`.
pub(crate) fn estimate_type_bits(value_type: &Type, path: &str, report: &mut Vec<FieldBits>) -> Bits {
    let bits = match value_type {
        Type::Unit => ZERO_BITS,
        Type::Scalar(scalar) => estimate_span_bits(scalar.span),
        Type::Optional(span, inner) => {
            let present_bits = estimate_type_bits(inner, path, report);
            estimate_selector_bits(*span, |presence| if presence == 1 { present_bits } else { ZERO_BITS })
        }
        Type::Record { fields, .. } => {
            let mut total = ZERO_BITS;
            for field in fields {
                total = add_bits(total, estimate_field_bits(&field.value_type, path, &field.name, report));
            }
            // A record is packed field by field even if it is counted.
            return total;
        }
        Type::Variants(span, variants) => {
            let mut payload_bits = Vec::with_capacity(variants.len());
            for variant in variants {
                payload_bits.push(match &variant.value_type {
                    Type::Unit => ZERO_BITS,
                    payload_type => estimate_field_bits(payload_type, path, &variant.name, report),
                });
            }
            estimate_selector_bits(*span, |index| payload_bits[index as usize])
        }
        Type::List(list) => {
            let element_bits = estimate_type_bits(&list.element, &format!("{path}[]"), report);
            let bits_by_length = estimate_bits_by_length(list, element_bits);
            estimate_selector_bits(list.length, |extra_length| {
                bits_by_length[list.min_length + extra_length as usize]
            })
        }
    };
    // A counted type is packed as one uniform rank.
    match value_type.count_distinct_values() {
        Some(count) => make_constant_bits(get_uniform_bits(count - 1)),
        None => bits,
    }
}
