//! Encodes upgrade plans, which convert a value of one schema version to the next, for `runtime/upgrade.lua`.
//!
//! A [`Plan`] from `savestone-code` refers to fields, variants and catalog entries by name. The runtime has
//! no names for old versions, so each encoded step is an opcode followed by indices and addresses of other
//! steps.
//!
//! A *schema* declares the fields of a Warcraft III map's save codes, and plans let old codes load after it
//! changes. A *choice* is a field whose value is an entry of a *catalog*, a list of names; a *retired* entry
//! is one that the new version dropped. `Tables` builds the integer array that the *runtime*, the script in
//! the map, interprets, and an `Address` is an index into it. `schema_module.rs` calls `add_plan` for each
//! version that has a readable predecessor.

use savestone_code::parts::{
    Data, Field, NumberMap, Plan, ReleasedVersion, Scalar, ScalarKind, Source, Type,
};
use serde_json::Value as Json;

use crate::error::{Result, make_unsupported_error};
use crate::layout::get_constant;
use crate::tables::{Address, Tables};

/// The address of the step that leaves a value unchanged.
const IDENTITY_STEP: Address = 0;
/// The index operand for a field, entry or character that does not exist in the other version.
const NO_INDEX: i32 = -1;

fn find_field_index(fields: &[Field], name: &str) -> usize {
    let index = fields.iter().position(|field| field.name == name);
    index.unwrap_or_else(|| panic!("the upgrade plan refers to {name:?}, which is not a field of its type"))
}

/// Returns the operands of a `PLAN_CONVERT` step. Fails if the runtime's arithmetic could overflow.
fn encode_number_map(map: &NumberMap) -> Result<[i32; 7]> {
    let &NumberMap { factor, offset, modulus, origin, divisor, .. } = map;
    let old_last = i128::from(map.old_last);
    let new_last = i128::from(map.new_last).min(i32::MAX.into());
    // Without a modulus, the result is `new_last` from this index on, so larger ones need no multiplication.
    let max_index = match modulus {
        Some(_) => old_last,
        None => {
            (new_last.saturating_mul(divisor).saturating_add(origin - offset) / factor)
                .clamp(-1, old_last - 1)
                + 1
        }
    };
    let operands = [max_index, factor, offset, modulus.unwrap_or(0), origin, divisor, new_last];
    let max_numerator = max_index * factor + offset;
    let max_dividend = modulus.unwrap_or(max_numerator) - origin;
    let intermediate_values = [old_last, max_index * factor, max_numerator, max_dividend];
    if operands.iter().chain(&intermediate_values).any(|&value| i32::try_from(value).is_err()) {
        return Err(make_unsupported_error(
            "a `convert` multiplies to a number beyond the game's integers, which end at 2,147,483,647; use a \
             smaller `multiply`",
        ));
    }
    Ok(operands.map(|operand| operand as i32))
}

/// Returns the names under which the previous version has the field at `path`, or `None` if `plan` adds it.
fn find_old_path(plan: &Plan, path: &[String]) -> Option<Vec<String>> {
    match (plan, path) {
        (Plan::List { element, .. }, _) => find_old_path(element, path),
        (Plan::Record(sources, _), [name, remaining_path @ ..]) => {
            let (_, Source::Old(old_name, field_plan)) = sources.iter().find(|(other, _)| other == name)?
            else {
                return None;
            };
            Some([vec![old_name.clone()], find_old_path(field_plan, remaining_path)?].concat())
        }
        _ => Some(path.to_vec()),
    }
}

/// Returns the number of the version that added the field at `path`. `versions` is ordered newest first.
pub(crate) fn find_introducing_version<'a>(
    versions: impl Iterator<Item = &'a ReleasedVersion>,
    path: &[String],
) -> u32 {
    let mut path = path.to_vec();
    for released in versions {
        match find_old_path(&released.upgrade, &path) {
            Some(old_path) => path = old_path,
            None => return released.number,
        }
    }
    1
}

impl Tables {
    /// Appends a step. `opcode` is the name of a constant in `layout.lua`.
    fn add_step(&mut self, opcode: &str, operands: impl IntoIterator<Item = i32>) -> Address {
        self.add_integers([get_constant(opcode)].into_iter().chain(operands))
    }

    /// Appends `value` as a constant. It can be invalid for `value_type` only if no old code requires it, and
    /// is then replaced by an empty value.
    fn add_default_value(&mut self, value_type: &Type, value: &Json) -> Address {
        self.add_constant(&value_type.parse_json(value).unwrap_or(Data::EMPTY))
    }

    /// Appends the steps that convert `old_type` to `new_type`, and returns the address of the outermost.
    pub fn add_plan(&mut self, plan: &Plan, old_type: &Type, new_type: &Type) -> Result<Address> {
        Ok(match (plan, old_type, new_type) {
            (_, Type::Optional(_, old_inner), Type::Optional(_, new_inner)) => {
                let inner_step = self.add_plan(plan, old_inner, new_inner)?;
                self.add_step("PLAN_MAP_OPTIONAL", [inner_step])
            }
            (_, _, Type::Optional(_, new_inner)) => {
                let inner_step = self.add_plan(plan, old_type, new_inner)?;
                self.add_step("PLAN_WRAP_OPTIONAL", [inner_step])
            }
            (Plan::Convert(map), ..) => self.add_step("PLAN_CONVERT", encode_number_map(map)?),
            (_, Type::Scalar(old), Type::Scalar(new)) => self.add_scalar_plan(plan, old, new),
            (
                Plan::Record(sources, _),
                Type::Record { fields: old_fields, .. },
                Type::Record { fields: new_fields, .. },
            ) => {
                let mut operands = vec![new_fields.len() as i32];
                for ((_, source), new_field) in sources.iter().zip(new_fields) {
                    match source {
                        Source::Old(old_name, field_plan) => {
                            let old_index = find_field_index(old_fields, old_name);
                            let step = self.add_plan(
                                field_plan,
                                &old_fields[old_index].value_type,
                                &new_field.value_type,
                            )?;
                            operands.extend([old_index as i32, step]);
                        }
                        Source::Default(value) => {
                            operands.extend([NO_INDEX, self.add_default_value(&new_field.value_type, value)]);
                        }
                    }
                }
                self.add_step("PLAN_MAP_RECORD", operands)
            }
            (Plan::Variants(plans), Type::Variants(_, old_variants), Type::Variants(_, new_variants)) => {
                let mut operands = Vec::new();
                for old_variant in old_variants {
                    let (new_name, variant_plan) = &plans[&old_variant.name];
                    let new_index = find_field_index(new_variants, new_name);
                    let step = self.add_plan(
                        variant_plan,
                        &old_variant.value_type,
                        &new_variants[new_index].value_type,
                    )?;
                    operands.extend([new_index as i32, step]);
                }
                self.add_step("PLAN_MAP_VARIANT", operands)
            }
            (Plan::List { element, min_length, padding_value, .. }, Type::List(old), Type::List(new)) => {
                let element_step = self.add_plan(element, &old.element, &new.element)?;
                let padding_value = self.add_default_value(&new.element, padding_value);
                self.add_step("PLAN_MAP_LIST", [element_step, *min_length as i32, padding_value])
            }
            _ => IDENTITY_STEP,
        })
    }

    /// A scalar is stored as an index into its possible values, so its step maps old indices to new ones:
    /// linearly for a number, and through a lookup table for a choice or a character.
    fn add_scalar_plan(&mut self, plan: &Plan, old_scalar: &Scalar, new_scalar: &Scalar) -> Address {
        let mut new_indices = Vec::new();
        match (plan, &old_scalar.kind, &new_scalar.kind) {
            (_, ScalarKind::Number(old), ScalarKind::Number(new)) => {
                let decimals = old.decimals.max(new.decimals);
                let old_scale = 10i128.pow(decimals - old.decimals);
                let new_scale = 10i128.pow(decimals - new.decimals);
                let new_step = new.step * new_scale;
                let offset = (old.min * old_scale - new.min * new_scale) / new_step;
                let factor = old.step * old_scale / new_step;
                return self.add_step("PLAN_RESCALE", [offset as i32, factor as i32]);
            }
            (Plan::Entries(changes), ScalarKind::Choice(old), ScalarKind::Choice(new)) => {
                for old_name in &old.entries {
                    // A change that is not a string retires the entry.
                    let new_name = changes.get(old_name).map_or(Some(old_name.as_str()), Json::as_str);
                    let new_index = new_name.and_then(|name| new.index_by_name.get(name));
                    new_indices.push(new_index.map_or(NO_INDEX, |&index| index as i32));
                }
            }
            (_, ScalarKind::Character(Some(old_characters)), ScalarKind::Character(new_characters)) => {
                for &character in old_characters.iter() {
                    let new_index = match new_characters {
                        Some(allowed) => allowed.iter().position(|&other| other == character),
                        None => Some(character as usize),
                    };
                    new_indices.push(new_index.map_or(NO_INDEX, |index| index as i32));
                }
            }
            _ => return IDENTITY_STEP,
        }
        let is_identity = new_indices.iter().copied().eq(0..new_indices.len() as i32);
        if is_identity { IDENTITY_STEP } else { self.add_step("PLAN_LOOKUP", new_indices) }
    }
}
