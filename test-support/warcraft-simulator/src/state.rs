//! The game state that must be equal on all clients. A difference is a desync.
//!
//! A *client* is one player's computer in the Warcraft III simulator, and `Game` compares their states after
//! each event. A *handle* is the id of a game object. `jass_thread_count` counts the threads that a script in
//! JASS, the game's own language, has started, so that a thread on only some clients is a desync too.

use std::collections::{BTreeMap, BTreeSet};

use crate::rules::Rules;

pub(crate) const PLAYER_COUNT: usize = 24;
pub(crate) const INVENTORY_SLOT_COUNT: usize = 6;

/// An item in a unit's inventory.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Item {
    /// The raw code of its type: four ASCII characters as a big-endian integer.
    pub type_id: i32,
    /// The number of remaining uses.
    pub charges: i32,
}

/// A unit. It is a hero if its raw code starts with an upper-case letter.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Unit {
    /// The index of the player who owns it.
    pub owner: usize,
    /// The raw code of its type: four ASCII characters as a big-endian integer.
    pub type_id: i32,
    /// The x and y map coordinates.
    pub position: [f32; 2],
    /// The hero level, from 1.
    pub level: i32,
    /// The total experience points.
    pub experience: i32,
    /// Strength, agility and intelligence.
    pub attributes: [i32; 3],
    /// The level of each ability, by raw code.
    pub abilities: BTreeMap<i32, i32>,
    /// The raw codes of the abilities that a script has added, and that a morph removes.
    pub temporary_abilities: BTreeSet<i32>,
    /// The inventory, by slot.
    pub items: [Option<Item>; INVENTORY_SLOT_COUNT],
    /// The result of `IsUnitIllusion`.
    pub is_illusion: bool,
    /// Whether `GetWidgetLife` returns 0.
    pub is_dead: bool,
}

/// One client's copy of the synchronized game state.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct SharedState {
    /// The units, by handle.
    pub units: BTreeMap<usize, Unit>,
    /// Gold and lumber, by player index.
    pub resources: [[i32; 2]; PLAYER_COUNT],
    /// The names, by player index.
    pub player_names: Vec<String>,
    /// The limits of the map.
    pub rules: Rules,
    /// The number of players, from index 0, who are people.
    pub(crate) human_count: usize,
    /// The unit handles in each unit group, by the group's handle.
    pub(crate) groups: BTreeMap<usize, Vec<usize>>,
    pub(crate) last_handle: usize,
    pub(crate) jass_thread_count: u64,
}
