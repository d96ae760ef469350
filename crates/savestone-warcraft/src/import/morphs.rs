//! Finds the alternate forms of a Warcraft III map's heroes, from its abilities.
//!
//! An ability such as Metamorphosis changes a hero's unit type from its *normal form* to an *alternate form*.
//! Maps also use such an ability for a permanent change of class, by adding and removing it in a trigger. So
//! a custom ability counts only if one of its two forms has it in the unit data. Types are identified by
//! four-character *raw codes*, and that of a hero starts with an upper-case letter.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::objects::Object;
use super::standard::MORPH_ABILITIES;

const NORMAL_FORM_FIELD: &str = "Eme1";
const ALTERNATE_FORM_FIELD: &str = "Emeu";
/// The fields of a unit type that list its hero abilities and its other abilities.
const ABILITY_FIELDS: [&str; 2] = ["uhab", "uabi"];

pub(super) fn is_hero_id(id: &str) -> bool {
    id.len() == 4
        && id.starts_with(|c: char| c.is_ascii_uppercase())
        && id.bytes().all(|byte| byte.is_ascii_graphic())
}

/// Returns the normal form and the alternate forms of `ability`, with the defaults of its base ability.
fn get_forms(ability: &Object) -> Option<(&str, Vec<&str>)> {
    let defaults = MORPH_ABILITIES.iter().find(|(id, ..)| *id == ability.base_id);
    let normal_form =
        ability.list_raw_codes(NORMAL_FORM_FIELD).next().or(defaults.map(|(_, normal, _)| *normal))?;
    let mut alternate_forms: Vec<&str> = ability.list_raw_codes(ALTERNATE_FORM_FIELD).collect();
    if alternate_forms.is_empty() {
        alternate_forms.extend(defaults?.2.split(' '));
    }
    Some((normal_form, alternate_forms))
}

/// Returns the base type of each alternate form of the heroes in `hero_ids`, where that is unambiguous.
/// Appends a warning for each possible form that it omits.
pub(super) fn find_morphs(
    abilities: &[Object],
    units: &[Object],
    hero_ids: &BTreeSet<&str>,
    warnings: &mut Vec<String>,
) -> BTreeMap<String, String> {
    let unit_by_id: HashMap<&str, &Object> = units.iter().map(|unit| (unit.id.as_str(), unit)).collect();
    let has_ability = |unit_id: &str, ability_id: &str| {
        let unit = unit_by_id.get(unit_id);
        unit.is_some_and(|unit| {
            ABILITY_FIELDS.iter().any(|field| unit.list_raw_codes(field).any(|id| id == ability_id))
        })
    };
    // Each element is an alternate form, its normal form, and whether the ability is certainly a morph.
    let mut pairs = BTreeSet::new();
    for (ability_id, normal_form, alternate_forms) in MORPH_ABILITIES {
        if abilities.iter().all(|ability| ability.id != ability_id) {
            pairs.extend(alternate_forms.split(' ').map(|form| (form, normal_form, true)));
        }
    }
    for ability in abilities {
        let Some((normal_form, alternate_forms)) = get_forms(ability) else { continue };
        for form in alternate_forms {
            let is_owned = has_ability(normal_form, &ability.id) || has_ability(form, &ability.id);
            pairs.insert((form, normal_form, is_owned || !ability.is_custom));
        }
    }
    pairs.retain(|&(form, normal_form, _)| {
        is_hero_id(form) && form != normal_form && hero_ids.contains(normal_form)
    });

    let mut base_types_by_form = BTreeMap::<&str, Vec<&str>>::new();
    for &(form, normal_form, _) in pairs.iter().filter(|(.., is_certain)| *is_certain) {
        base_types_by_form.entry(form).or_default().push(normal_form);
    }
    let mut morphs = BTreeMap::new();
    for (&form, base_types) in &base_types_by_form {
        if let [base_type] = base_types[..]
            && !base_types_by_form.contains_key(base_type)
        {
            morphs.insert(form.to_owned(), base_type.to_owned());
        }
    }
    for (form, normal_form, _) in pairs {
        if !morphs.contains_key(form) && hero_ids.contains(form) {
            warnings.push(format!(
                "an ability turns {normal_form} into {form}; if that is temporary, add {form} = {normal_form:?} under [warcraft.morphs]"
            ));
        }
    }
    morphs
}
