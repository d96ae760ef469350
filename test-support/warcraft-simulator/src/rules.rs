//! The object data and gameplay constants of a simulated map, which limit what a script can do to a hero.
//!
//! The game is Warcraft III. A *raw code* is the four-character id of an object type, as a big-endian
//! integer. Each field says whether the `lep/jassdoc` documentation of the game's functions confirms it.

use std::collections::{BTreeMap, BTreeSet};

/// The rules of a map. The default has no limit that an ordinary hero reaches.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Rules {
    /// The unit, item and ability types that do not exist, as if the map maker had deleted them.
    pub deleted_types: BTreeSet<i32>,
    /// `SetHeroLevel` stops at this level, as documented. `SetHeroXP` is assumed to stop there too.
    pub max_hero_level: Option<i32>,
    /// By raw code: the level at which `SetUnitAbilityLevel` stops, as documented.
    pub max_ability_levels: BTreeMap<i32, i32>,
    /// By raw code: the charges of a new item. Other types have 1.
    pub default_charges: BTreeMap<i32, i32>,
    /// The item types whose charges are added to a stack that the hero already has. The documentation has
    /// the event for this, `EVENT_UNIT_STACK_ITEM`, and many maps do the same in a trigger.
    pub stacking_items: BTreeSet<i32>,
    /// The item types that a hero consumes when it receives them. The documentation mentions them only.
    pub power_ups: BTreeSet<i32>,
    /// The item types of which a trigger of the map removes each copy after the first.
    pub unique_items: BTreeSet<i32>,
}

/// Returns the total experience at which a hero reaches `level`, by the game's default table.
pub fn get_required_experience(level: i32) -> i32 {
    50 * level * (level + 1) - 100
}
