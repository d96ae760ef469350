//! Computes the default value of a field: the value that is saved unless a binding or a hook sets another.
//!
//! The field belongs to a Warcraft III save code. A *binding* copies a game property into it, and a *hook* is
//! a callback of the map. `tables.rs` embeds the defaults in the generated script. In `Data`, a scalar is a
//! `Number`, its index in its `Span` (0 to `last`), and anything else is the `Parts` that it contains. A
//! number's index `n` represents `min + n * step`. `Hint::Usually` is a window of likely indices.

use savestone_code::parts::{Data, Field, Hint, MAX_VALUE_COUNT, Scalar, ScalarKind, Span, Type};

/// Returns the default of `value_type`, or the declared default of `field` (the field of that type, if any).
/// Returns `None` if the result would contain more values than a code can.
pub(crate) fn build_default_value(value_type: &Type, field: Option<&Field>) -> Option<Data> {
    let mut remaining_count = MAX_VALUE_COUNT;
    match field {
        Some(field) => build_field_default(field, &mut remaining_count),
        None => build_type_default(value_type, &mut remaining_count),
    }
}

/// Returns the first index of the probability hint's window, or 0 if `span` has no such hint.
fn get_default_index(span: &Span) -> u64 {
    if let Hint::Usually { first, .. } = span.hint { first } else { 0 }
}

fn build_type_default(value_type: &Type, remaining_count: &mut usize) -> Option<Data> {
    *remaining_count = remaining_count.checked_sub(1)?;
    let parts = match value_type {
        Type::Scalar(Scalar { span, kind: ScalarKind::Number(steps), .. })
            if steps.min < 0 && span.hint == Hint::None =>
        {
            // A range with a negative minimum defaults to its largest value that is not above zero.
            let zero_index = -steps.min / steps.step;
            return Some(Data::Number(zero_index.min(span.last.into()) as u64));
        }
        Type::Scalar(scalar) => return Some(Data::Number(get_default_index(&scalar.span))),
        Type::Unit | Type::Optional(..) => Vec::new(),
        Type::Record { fields, .. } => {
            fields.iter().map(|field| build_field_default(field, remaining_count)).collect::<Option<_>>()?
        }
        Type::Variants(span, variants) => {
            let index = get_default_index(span);
            vec![
                Data::Number(index),
                build_type_default(&variants[index as usize].value_type, remaining_count)?,
            ]
        }
        Type::List(list) => (0..list.min_length)
            .map(|_| build_type_default(&list.element, remaining_count))
            .collect::<Option<_>>()?,
    };
    Some(Data::Parts(parts))
}

fn build_field_default(field: &Field, remaining_count: &mut usize) -> Option<Data> {
    match &field.default.0 {
        Some(declared_default) => field.value_type.parse_json(declared_default).ok(),
        None => build_type_default(&field.value_type, remaining_count),
    }
}
