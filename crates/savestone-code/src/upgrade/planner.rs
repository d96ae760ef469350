//! Compares two versions of a schema, and builds the [`Plan`] that upgrades values between them.
//!
//! A *schema* defines the fields of a game's save codes, and `plan_upgrade` runs when a version is released
//! or loaded. A *record* is a struct, and a *choice* is one entry from a list of names called a *catalog*.
//! The schema declares a rename with `was`, a dropped field with `removed`, and an entry that is no longer
//! allowed as *retired*, with or without a replacement.
//!
//! It returns a plan only if every value of the old version becomes a valid value of the new one, and data
//! is discarded only where the schema declares that.
//!
//! A declaration (`was`, `convert`, or a name in `removed`) that the old version also has was applied by an earlier
//! upgrade. It is ignored, so it may stay in the schema or be deleted.

use std::collections::{HashMap, HashSet};
use std::mem::discriminant;

use serde_json::{Value as Json, json};

use super::conversion::NumberMap;
use super::plan::{Plan, Source};
use crate::error::{BreakingChange, BreakingChangeKind};
use crate::model::{Catalog, Conversion, Field, List, Order, Scalar, ScalarKind, Steps, Type};

type PlanResult<T> = Result<T, BreakingChange>;

/// The state that a type inherits from the types that enclose it.
#[derive(Clone, Copy)]
struct Context<'a> {
    /// The number of the old version.
    old_version: u32,
    /// Whether the enclosing type accepts null, which a retired catalog entry becomes.
    is_nullable: bool,
    /// The `convert` declaration of the innermost enclosing field, if this upgrade applies it.
    conversion: Option<&'a Conversion>,
}

impl Context<'_> {
    fn with_nullable(self, is_nullable: bool) -> Self {
        Self { is_nullable, ..self }
    }
}

/// Returns the plan that converts values of `old_root`, in version `old_version`, to values of `new_root`.
pub(crate) fn plan_upgrade(old_root: &Type, new_root: &Type, old_version: u32) -> PlanResult<Plan> {
    plan_type(old_root, new_root, Context { old_version, is_nullable: false, conversion: None })
}

fn plan_type(old_type: &Type, new_type: &Type, context: Context) -> PlanResult<Plan> {
    match (old_type, new_type) {
        (Type::Unit, Type::Unit) => Ok(Plan::Keep),
        (Type::Optional(_, old_inner), Type::Optional(_, new_inner)) => {
            plan_type(old_inner, new_inner, context.with_nullable(true))
        }
        (_, Type::Optional(_, new_inner)) if *old_type != Type::Unit => {
            plan_type(old_type, new_inner, context.with_nullable(true))
        }
        (Type::Scalar(old), Type::Scalar(new)) if discriminant(&old.kind) == discriminant(&new.kind) => {
            plan_scalar(old, new, context)
        }
        (
            Type::Record { fields: old_fields, removed: old_removed },
            Type::Record { fields: new_fields, removed: new_removed },
        ) => {
            let removals = Removals { old_names: &old_removed.0, new_names: &new_removed.0 };
            plan_record(old_fields, new_fields, &removals, context)
        }
        (Type::Variants(_, old), Type::Variants(_, new)) => plan_variants(old, new, context),
        (Type::List(old), Type::List(new)) if (old.order == Order::Text) == (new.order == Order::Text) => {
            plan_list(old, new, context)
        }
        _ => {
            let old_kind = old_type.describe_kind();
            Err(BreakingChangeKind::KindChanged { old_kind, new_kind: new_type.describe_kind() }.into())
        }
    }
}

fn plan_scalar(old: &Scalar, new: &Scalar, context: Context) -> PlanResult<Plan> {
    match (&old.kind, &new.kind) {
        (ScalarKind::Choice(old_catalog), ScalarKind::Choice(new_catalog)) => {
            return plan_choice(old_catalog, new_catalog, context.is_nullable);
        }
        (ScalarKind::Number(old_steps), ScalarKind::Number(new_steps)) => {
            if let Some(conversion) = context.conversion {
                let map =
                    NumberMap::new(conversion, (*old_steps, old.span.last), (*new_steps, new.span.last))?;
                return Ok(Plan::Convert(Box::new(map)));
            }
            // Both ranges are arithmetic sequences, so the first, last and second values imply all others.
            for step_count in [0, old.span.last, old.span.last.min(1)] {
                if !is_in_new_range(old_steps, step_count, new_steps, new.span.last) {
                    let excluded_value = old_steps.compute_value(step_count);
                    return Err(BreakingChangeKind::RangeNarrowed { excluded_value }.into());
                }
            }
        }
        (ScalarKind::Character(old_allowed), ScalarKind::Character(Some(new_allowed))) => {
            let is_subset = old_allowed.as_ref().is_some_and(|old_allowed| {
                old_allowed.iter().all(|character| new_allowed.contains(character))
            });
            if !is_subset {
                return Err(BreakingChangeKind::CharactersNarrowed.into());
            }
        }
        _ => {}
    }
    Ok(Plan::Keep)
}

/// Returns whether the value at `old_step_count` in `old` is within `new_max_step_count` whole steps in
/// `new`.
fn is_in_new_range(old: &Steps, old_step_count: u64, new: &Steps, new_max_step_count: u64) -> bool {
    let decimals = old.decimals.max(new.decimals);
    let old_scale = 10i128.pow(decimals - old.decimals);
    let new_scale = 10i128.pow(decimals - new.decimals);
    let value = (old.min + i128::from(old_step_count) * old.step) * old_scale;
    let offset = value - new.min * new_scale;
    let step = new.step * new_scale;
    offset % step == 0 && (0..=new_max_step_count.into()).contains(&(offset / step))
}

fn plan_choice(old: &Catalog, new: &Catalog, is_nullable: bool) -> PlanResult<Plan> {
    let mut replacements = HashMap::new();
    for entry in &old.entries {
        if let Some(new_name) = new.renamed.0.get(entry)
            && old.renamed.0.get(entry) != Some(new_name)
        {
            replacements.insert(entry.clone(), json!(new_name));
            continue;
        }
        if new.index_by_name.contains_key(entry) {
            continue;
        }
        let replacement = match new.retired.0.get(entry) {
            Some(Some(replacement_name)) => json!(replacement_name),
            Some(None) if is_nullable => Json::Null,
            Some(None) => return Err(BreakingChangeKind::MissingReplacement { entry: entry.clone() }.into()),
            None => return Err(BreakingChangeKind::EntryRemoved { entry: entry.clone() }.into()),
        };
        replacements.insert(entry.clone(), replacement);
    }
    Ok(Plan::Entries(replacements))
}

/// The `removed` lists of a record in the old and the new version.
#[derive(Default)]
struct Removals<'a> {
    old_names: &'a [String],
    new_names: &'a [String],
}

impl Removals<'_> {
    /// Returns whether this upgrade discards the old field `name`: the new list has it more often than the
    /// old.
    fn is_removed(&self, name: &str) -> bool {
        count_occurrences(self.new_names, name) > count_occurrences(self.old_names, name)
    }

    /// Prepends the field `name` to the path of `error`. If an earlier upgrade already removed a field with
    /// that name, it also adds how often the name must be listed to remove it again.
    fn add_field_context(&self, error: BreakingChange, name: &str) -> BreakingChange {
        match count_occurrences(self.old_names, name) {
            0 => error.with_parent(name),
            old_count => error.with_parent(name).with_required_removal_count(old_count + 1),
        }
    }
}

fn count_occurrences(names: &[String], name: &str) -> usize {
    names.iter().filter(|&other| other == name).count()
}

/// Returns the `was` name of `new_field`, unless the old version already has the same declaration.
fn get_pending_rename<'a>(old_fields: &[Field], new_field: &'a Field) -> Option<&'a str> {
    let is_already_applied = old_fields
        .iter()
        .any(|old| old.name == new_field.name && old.previous_name.0 == new_field.previous_name.0);
    if is_already_applied { None } else { new_field.previous_name.0.as_deref() }
}

/// Returns the `convert` declaration of `new_field`, unless the old version already has the same one.
fn get_pending_conversion<'a>(old_fields: &[Field], new_field: &'a Field) -> Option<&'a Conversion> {
    let old_name = get_pending_rename(old_fields, new_field).unwrap_or(&new_field.name);
    let is_already_applied =
        old_fields.iter().any(|old| old.name == old_name && old.conversion.0 == new_field.conversion.0);
    if is_already_applied { None } else { new_field.conversion.0.as_ref() }
}

/// Returns the old field that `conversion` reads: the one that it names, or else `predecessor`, which is the
/// old version of `new_field`.
fn find_conversion_source<'a>(
    conversion: &Conversion,
    old_fields: &'a [Field],
    new_field: &Field,
    predecessor: Option<&'a Field>,
    old_version: u32,
) -> Result<&'a Field, BreakingChangeKind> {
    let from_version = conversion.from_version;
    if from_version != old_version {
        return Err(BreakingChangeKind::ConversionVersionMismatch {
            from_version,
            last_version: old_version,
        });
    }
    let (source, name) = match &conversion.source_field {
        Some(name) => (old_fields.iter().find(|field| field.name == *name), name),
        None => (predecessor, &new_field.name),
    };
    source.ok_or_else(|| BreakingChangeKind::MissingConversionSource { name: name.clone() })
}

/// Returns, for each new field or variant, the old one whose values it receives.
fn find_predecessors<'a>(
    old_fields: &'a [Field],
    new_fields: &[Field],
    removals: &Removals,
) -> PlanResult<Vec<Option<&'a Field>>> {
    let find_old_field =
        |name: &str| old_fields.iter().find(|field| field.name == name && !removals.is_removed(name));
    let mut renamed_names = HashSet::new();
    for field in new_fields {
        let Some(previous_name) = get_pending_rename(old_fields, field) else { continue };
        let is_duplicate = !renamed_names.insert(previous_name);
        let has_predecessor =
            find_old_field(previous_name).is_some() || find_old_field(&field.name).is_some();
        if is_duplicate || !has_predecessor {
            let kind = BreakingChangeKind::InvalidRename { previous_name: previous_name.to_owned() };
            return Err(BreakingChange::from(kind).with_parent(&field.name));
        }
    }
    let mut predecessors = Vec::with_capacity(new_fields.len());
    for field in new_fields {
        let predecessor = match get_pending_rename(old_fields, field).and_then(find_old_field) {
            Some(renamed_field) => Some(renamed_field),
            // The old field with this name was renamed, so this is a new field that reuses the name.
            None if renamed_names.contains(field.name.as_str()) => None,
            None => find_old_field(&field.name),
        };
        predecessors.push(predecessor);
    }
    Ok(predecessors)
}

/// Returns the names of the old fields or variants that are not in `predecessors`.
fn find_unmapped_fields<'a>(
    old_fields: &'a [Field],
    predecessors: &[Option<&Field>],
) -> impl Iterator<Item = &'a String> {
    let old_names = old_fields.iter().map(|field| &field.name);
    old_names.filter(|&name| predecessors.iter().flatten().all(|predecessor| predecessor.name != *name))
}

/// If the record is nullable, the first choice field is the *identifying field*: when its catalog entry is retired
/// without a replacement, the entire record becomes null.
fn plan_record(
    old_fields: &[Field],
    new_fields: &[Field],
    removals: &Removals,
    context: Context,
) -> PlanResult<Plan> {
    let mut predecessors = find_predecessors(old_fields, new_fields, removals)?;
    for (field, predecessor) in new_fields.iter().zip(&mut predecessors) {
        if let Some(conversion) = get_pending_conversion(old_fields, field) {
            let source =
                find_conversion_source(conversion, old_fields, field, *predecessor, context.old_version)
                    .map_err(|kind| BreakingChange::from(kind).with_parent(&field.name))?;
            *predecessor = Some(source);
        }
    }
    if let Some(name) =
        find_unmapped_fields(old_fields, &predecessors).find(|name| !removals.is_removed(name))
    {
        let kind = BreakingChangeKind::FieldRemoved { name: name.clone() };
        return Err(removals.add_field_context(kind.into(), name));
    }
    let is_choice =
        |field: &Field| matches!(field.value_type, Type::Scalar(Scalar { kind: ScalarKind::Choice(_), .. }));
    let identifying_index = if context.is_nullable { new_fields.iter().position(is_choice) } else { None };
    let mut sources = Vec::with_capacity(new_fields.len());
    for (index, field) in new_fields.iter().enumerate() {
        let field_context = Context {
            is_nullable: identifying_index == Some(index),
            conversion: get_pending_conversion(old_fields, field),
            ..context
        };
        let source = plan_field(predecessors[index], field, field_context)
            .map_err(|error| removals.add_field_context(error, &field.name))?;
        sources.push((field.name.clone(), source));
    }
    Ok(Plan::Record(sources, identifying_index))
}

fn plan_field(predecessor: Option<&Field>, new_field: &Field, context: Context) -> PlanResult<Source> {
    let Some(old_field) = predecessor else {
        return match (&new_field.default.0, &new_field.value_type) {
            (Some(default), _) => Ok(Source::Default(default.clone())),
            (None, Type::Optional(..)) => Ok(Source::Default(Json::Null)),
            (None, _) => Err(BreakingChangeKind::MissingDefault.into()),
        };
    };
    if let (Some(old_default), Some(new_default)) = (&old_field.default.0, &new_field.default.0)
        && old_field.value_type == new_field.value_type
        && old_default != new_default
        && context.conversion.is_none()
    {
        return Err(BreakingChangeKind::DefaultChanged { released_default: old_default.clone() }.into());
    }
    let plan = plan_type(&old_field.value_type, &new_field.value_type, context)?;
    Ok(Source::Old(old_field.name.clone(), plan))
}

fn plan_variants(old_variants: &[Field], new_variants: &[Field], context: Context) -> PlanResult<Plan> {
    let predecessors = find_predecessors(old_variants, new_variants, &Removals::default())?;
    if let Some(name) = find_unmapped_fields(old_variants, &predecessors).next() {
        return Err(BreakingChangeKind::VariantRemoved { name: name.clone() }.into());
    }
    let mut plans = HashMap::new();
    for (new_variant, predecessor) in new_variants.iter().zip(predecessors) {
        let Some(old_variant) = predecessor else { continue };
        let plan = plan_type(&old_variant.value_type, &new_variant.value_type, context.with_nullable(false))
            .map_err(|error| error.with_parent(&new_variant.name))?;
        plans.insert(old_variant.name.clone(), (new_variant.name.clone(), plan));
    }
    Ok(Plan::Variants(plans))
}

fn plan_list(old: &List, new: &List, context: Context) -> PlanResult<Plan> {
    let is_old_element_optional = matches!(old.element, Type::Optional(..));
    let is_new_element_optional = matches!(new.element, Type::Optional(..));
    let removes_nulls = !is_old_element_optional && !is_new_element_optional && new.min_length == 0;
    let element_plan = plan_type(&old.element, &new.element, context.with_nullable(removes_nulls))
        .map_err(|error| error.with_parent("[]"))?;

    if old.get_max_length() > new.get_max_length() {
        return Err(BreakingChangeKind::MaxLengthDecreased { old_max_length: old.get_max_length() }.into());
    }
    let has_padding_value = new.padding_value.0.is_some() || is_new_element_optional;
    let can_pad = has_padding_value && matches!(new.order, Order::Preserved | Order::Any);
    if old.min_length < new.min_length && !can_pad {
        return Err(BreakingChangeKind::MinLengthIncreased { old_min_length: old.min_length }.into());
    }
    if !is_order_compatible(old, new, &element_plan, removes_nulls) {
        return Err(BreakingChangeKind::ListConstraintChanged.into());
    }
    Ok(Plan::List {
        element: Box::new(element_plan),
        removes_nulls,
        min_length: new.min_length,
        padding_value: new.padding_value.0.clone().unwrap_or(Json::Null),
    })
}

/// Returns whether no significant order is lost, and every upgraded list has unique keys if `new` requires
/// that.
fn is_order_compatible(old: &List, new: &List, element_plan: &Plan, removes_nulls: bool) -> bool {
    match (&old.order, &new.order, &old.element) {
        (Order::Preserved, Order::Any | Order::Unique(_), _) | (Order::Any, Order::Unique(_), _) => false,
        (Order::Unique(old_key_indices), Order::Unique(new_key_indices), Type::Record { fields, .. }) => {
            // An empty list of indices means that all fields are in the key.
            let is_in_key =
                |key_indices: &[usize], index: usize| key_indices.is_empty() || key_indices.contains(&index);
            let mut old_key_fields =
                fields.iter().enumerate().filter(|&(index, _)| is_in_key(old_key_indices, index));
            old_key_fields.all(|(_, field)| {
                let successor_index = element_plan.find_successor_index(field, removes_nulls);
                successor_index.is_some_and(|index| is_in_key(new_key_indices, index))
            })
        }
        (Order::Unique(_), Order::Unique(_), element_type) => {
            element_plan.is_injective(element_type, removes_nulls)
        }
        _ => true,
    }
}
