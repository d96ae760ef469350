//! Implements the natives (Warcraft III's built-in functions) for units, abilities and items.
//!
//! `Client` is the simulated computer that makes the call, and its `Rules` are the map's limits. A *handle*
//! is the id of a game object, and a *raw code* is the four-character id of an object type.

use crate::client::{Client, Native};
use crate::rules::get_required_experience;
use crate::state::{INVENTORY_SLOT_COUNT, Item, Unit};
use crate::value::Value::{self, Boolean, Handle, Integer, Null, Real};

/// An item's handle is `FIRST_ITEM_HANDLE + unit_handle * INVENTORY_SLOT_COUNT + slot`.
const FIRST_ITEM_HANDLE: usize = 1 << 20;

impl Client {
    fn get_unit(&mut self, unit: &Value) -> &mut Unit {
        self.state.units.get_mut(&unit.as_handle()).unwrap_or_else(|| panic!("{unit:?} is not a unit"))
    }

    fn get_item_slot(&mut self, item: &Value) -> &mut Option<Item> {
        let index = item.as_handle() - FIRST_ITEM_HANDLE;
        &mut self.get_unit(&Handle(index / INVENTORY_SLOT_COUNT)).items[index % INVENTORY_SLOT_COUNT]
    }

    fn get_item(&mut self, item: &Value) -> &mut Item {
        self.get_item_slot(item).as_mut().unwrap_or_else(|| panic!("the item {item:?} was removed"))
    }

    fn set_attribute(&mut self, unit: &Value, attribute_index: usize, value: &Value) -> Value {
        self.get_unit(unit).attributes[attribute_index] = value.as_integer();
        Null
    }

    /// Sets the experience of `unit` and raises its level to match. The level never decreases.
    fn set_experience(&mut self, unit: &Value, experience: i32) -> Value {
        let max_experience = self.state.rules.max_hero_level.map_or(i32::MAX, get_required_experience);
        let unit = self.get_unit(unit);
        if experience >= get_required_experience(unit.level) {
            unit.experience = experience.min(max_experience);
            while get_required_experience(unit.level + 1) <= unit.experience {
                unit.level += 1;
            }
        }
        Null
    }

    /// Returns 0 for an ability that does not exist.
    fn get_max_ability_level(&self, ability_id: i32) -> i32 {
        let rules = &self.state.rules;
        let max_level = rules.max_ability_levels.get(&ability_id).copied().unwrap_or(i32::MAX);
        if rules.deleted_types.contains(&ability_id) { 0 } else { max_level }
    }
}

/// `UnitAddItemToSlotById(unit, raw code, slot)`.
fn add_item_to_slot(client: &mut Client, arguments: &[Value]) -> Value {
    let type_id = arguments[1].as_integer();
    let slot = arguments[2].as_integer() as usize;
    let rules = client.state.rules.clone();
    if rules.deleted_types.contains(&type_id) {
        return Boolean(false);
    }
    let charges = rules.default_charges.get(&type_id).copied().unwrap_or(1);
    let items = &mut client.get_unit(&arguments[0]).items;
    assert!(items[slot].is_none(), "slot {slot} is occupied, so the game would drop the item");
    match items.iter_mut().flatten().find(|item| item.type_id == type_id) {
        Some(stack) if rules.stacking_items.contains(&type_id) => stack.charges += charges,
        Some(_) if rules.unique_items.contains(&type_id) => {}
        _ if rules.power_ups.contains(&type_id) => {}
        _ => items[slot] = Some(Item { type_id, charges }),
    }
    Boolean(true)
}

/// Each native's name and implementation. `args` are in the order of the game's `common.j`.
pub(crate) const UNIT_NATIVES: &[(&str, Native)] = &[
    // Unit groups
    ("CreateGroup", |client, _| Handle(client.allocate_handle())),
    ("DestroyGroup", |client, args| {
        client.state.groups.remove(&args[0].as_handle());
        Null
    }),
    ("GroupEnumUnitsOfPlayer", |client, args| {
        let owned_units = client.state.units.iter().filter(|(_, unit)| unit.owner == args[1].as_handle());
        let handles = owned_units.map(|(&handle, _)| handle).collect();
        client.state.groups.insert(args[0].as_handle(), handles);
        Null
    }),
    ("BlzGroupGetSize", |client, args| Integer(client.state.groups[&args[0].as_handle()].len() as i32)),
    ("BlzGroupUnitAt", |client, args| {
        Handle(client.state.groups[&args[0].as_handle()][args[1].as_integer() as usize])
    }),
    // Units and heroes
    ("CreateUnit", |client, args| {
        let type_id = args[1].as_integer();
        if client.state.rules.deleted_types.contains(&type_id) {
            return Null;
        }
        let position = [args[2].as_real(), args[3].as_real()];
        Handle(client.add_unit(Unit {
            owner: args[0].as_handle(),
            type_id,
            position,
            level: 1,
            ..Unit::default()
        }))
    }),
    ("RemoveUnit", |client, args| {
        client.state.units.remove(&args[0].as_handle());
        Null
    }),
    // The second argument is assumed to be `UNIT_TYPE_HERO`.
    ("IsUnitType", |client, args| {
        Boolean(client.get_unit(&args[0]).type_id.to_be_bytes()[0].is_ascii_uppercase())
    }),
    ("IsUnitIllusion", |client, args| Boolean(client.get_unit(&args[0]).is_illusion)),
    // The result is 0 for a unit that has been removed.
    ("GetUnitTypeId", |client, args| {
        Integer(client.state.units.get(&args[0].as_handle()).map_or(0, |unit| unit.type_id))
    }),
    ("GetUnitX", |client, args| Real(client.get_unit(&args[0]).position[0])),
    ("GetUnitY", |client, args| Real(client.get_unit(&args[0]).position[1])),
    ("GetWidgetLife", |client, args| Real(if client.get_unit(&args[0]).is_dead { 0.0 } else { 100.0 })),
    ("GetHeroLevel", |client, args| Integer(client.get_unit(&args[0]).level)),
    ("SetHeroLevel", |client, args| {
        let level = args[1].as_integer();
        if level > client.get_unit(&args[0]).level {
            client.set_experience(&args[0], get_required_experience(level));
        }
        Null
    }),
    ("UnitStripHeroLevel", |client, args| {
        let unit = client.get_unit(&args[0]);
        unit.level -= args[1].as_integer();
        unit.experience = get_required_experience(unit.level);
        Boolean(true)
    }),
    ("GetHeroXP", |client, args| Integer(client.get_unit(&args[0]).experience)),
    ("SetHeroXP", |client, args| client.set_experience(&args[0], args[1].as_integer())),
    ("GetHeroStr", |client, args| Integer(client.get_unit(&args[0]).attributes[0])),
    ("GetHeroAgi", |client, args| Integer(client.get_unit(&args[0]).attributes[1])),
    ("GetHeroInt", |client, args| Integer(client.get_unit(&args[0]).attributes[2])),
    ("SetHeroStr", |client, args| client.set_attribute(&args[0], 0, &args[1])),
    ("SetHeroAgi", |client, args| client.set_attribute(&args[0], 1, &args[1])),
    ("SetHeroInt", |client, args| client.set_attribute(&args[0], 2, &args[1])),
    // Abilities
    ("SelectHeroSkill", |client, args| {
        let ability_id = args[1].as_integer();
        let max_level = client.get_max_ability_level(ability_id);
        let unit = client.get_unit(&args[0]);
        let has_skill_point = unit.abilities.values().sum::<i32>() < unit.level;
        if has_skill_point && unit.abilities.get(&ability_id).copied().unwrap_or(0) < max_level {
            *unit.abilities.entry(ability_id).or_default() += 1;
        }
        Null
    }),
    ("UnitAddAbility", |client, args| {
        let ability_id = args[1].as_integer();
        let exists = client.get_max_ability_level(ability_id) > 0;
        let unit = client.get_unit(&args[0]);
        if exists && !unit.abilities.contains_key(&ability_id) {
            unit.abilities.insert(ability_id, 1);
            unit.temporary_abilities.insert(ability_id);
        }
        Null
    }),
    ("UnitMakeAbilityPermanent", |client, args| {
        assert!(args[1].as_boolean(), "only making an ability permanent is simulated");
        client.get_unit(&args[0]).temporary_abilities.remove(&args[2].as_integer());
        Null
    }),
    ("GetUnitAbilityLevel", |client, args| {
        Integer(client.get_unit(&args[0]).abilities.get(&args[1].as_integer()).copied().unwrap_or(0))
    }),
    ("SetUnitAbilityLevel", |client, args| {
        let max_level = client.get_max_ability_level(args[1].as_integer());
        if let Some(level) = client.get_unit(&args[0]).abilities.get_mut(&args[1].as_integer()) {
            *level = args[2].as_integer().clamp(1, max_level);
        }
        Null
    }),
    // Items
    ("UnitItemInSlot", |client, args| {
        let slot = args[1].as_integer() as usize;
        match client.get_unit(&args[0]).items[slot] {
            Some(_) => Handle(FIRST_ITEM_HANDLE + args[0].as_handle() * INVENTORY_SLOT_COUNT + slot),
            None => Null,
        }
    }),
    ("UnitAddItemToSlotById", add_item_to_slot),
    ("RemoveItem", |client, args| {
        *client.get_item_slot(&args[0]) = None;
        Null
    }),
    ("GetItemTypeId", |client, args| Integer(client.get_item(&args[0]).type_id)),
    ("GetItemCharges", |client, args| Integer(client.get_item(&args[0]).charges)),
    ("SetItemCharges", |client, args| {
        let charges = args[1].as_integer();
        assert!(charges >= 0, "an item cannot have {charges} charges");
        client.get_item(&args[0]).charges = charges;
        Null
    }),
];
