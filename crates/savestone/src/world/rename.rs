//! Applies the game's renames of levels and placed keys to a stored world.
//!
//! The id of a placed object is a hash of its level's name and its key, so a rename changes ids. Every
//! stored `u64` that equals an old id is replaced, in all tables, without the game's types. An id has 63
//! random bits, so no other number matches one by accident.
//!
//! A *placed* object is one that the game's level definition creates under a key, unlike a spawned one. A
//! hash cannot be inverted, so a level rename maps only the keys that the game currently places. The level's
//! other ids are stored in `unrenamed_ids`, and are mapped by a later load that finds their keys placed.
//!
//! Each load calls `apply_renames` before it decodes any level. The world is then *packed*: each table of
//! objects is a list of *chunks*, separately encoded runs of rows with their ids. A level's `placed` chunks
//! list every object that was ever placed in it. A *standalone* world is a single level from an editor, and
//! is not renamed.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use savestone_format::Limits;

use super::id::Id;
use super::packed_chunk::create_budget;
use super::registry::Registry;
use super::remap::replace_ids_in_chunk;
use super::stored::{PackedWorld, Rename};
use crate::error::{Error, Result};
use crate::platform::{Pool, map_in_pool};

/// The name of a level and a key in it.
type PlacedName = (String, Vec<u8>);

impl Rename {
    /// Returns `name` as it is after this rename, or as it was before it if `is_reversed`.
    fn apply_to_name(&self, (level, key): PlacedName, is_reversed: bool) -> PlacedName {
        let (Self::Level { old, new } | Self::Key { old, new, .. }) = self;
        let (from, to) = if is_reversed { (new, old) } else { (old, new) };
        match self {
            Self::Level { .. } if level == *from => (to.clone(), key),
            Self::Key { level: key_level, .. } if level == *key_level && key == from.as_bytes() => {
                (level, to.clone().into_bytes())
            }
            _ => (level, key),
        }
    }
}

/// Returns the current name of each placed object that `renames` may affect.
fn list_affected_names(renames: &[&Rename], registry: &Registry) -> Result<BTreeSet<PlacedName>> {
    let mut names = BTreeSet::new();
    let mut renamed_levels = BTreeSet::new();
    for (index, rename) in renames.iter().enumerate() {
        let apply_later_renames =
            |name| renames[index + 1..].iter().fold(name, |name, later| later.apply_to_name(name, false));
        match rename {
            Rename::Level { new, .. } => {
                renamed_levels.insert(apply_later_renames((new.clone(), Vec::new())).0)
            }
            Rename::Key { level, new, .. } => {
                names.insert(apply_later_renames((level.clone(), new.clone().into())))
            }
        };
    }
    for level in renamed_levels {
        let keys = registry.list_placed_keys(&level)?.unwrap_or_default();
        names.extend(keys.into_iter().map(|key| (level.clone(), key)));
    }
    Ok(names)
}

fn compute_id((level, key): &PlacedName) -> Id {
    Id::placed(level, key)
}

/// Returns the renames of `registry` that `recorded` lacks. Fails if `recorded` has one that `registry`
/// lacks, because this build would then place the renamed objects a second time.
fn list_pending_renames<'a>(recorded: &[Rename], registry: &'a Registry) -> Result<Vec<&'a Rename>> {
    // The same rename may occur twice, as when a name is changed back and then changed again.
    let mut unmatched: Vec<&Rename> = recorded.iter().collect();
    let mut pending = Vec::new();
    for rename in registry.renames.iter() {
        match unmatched.iter().position(|other| *other == rename) {
            Some(index) => _ = unmatched.remove(index),
            None => pending.push(rename),
        }
    }
    match unmatched.first() {
        Some(Rename::Level { old, new } | Rename::Key { old, new, .. }) => {
            Err(Error::UnknownMigration { name: format!("rename {old} to {new}") })
        }
        None => Ok(pending),
    }
}

/// Renames the levels of `world`, and returns the renames among `pending` that take effect.
fn rename_levels<'a>(world: &mut PackedWorld, pending: Vec<&'a Rename>) -> Vec<&'a Rename> {
    let mut applied = Vec::new();
    for rename in pending {
        if let Rename::Level { old, new } = rename {
            // The save has progress under both names, and neither may replace the other.
            if world.levels.contains_key(new) {
                continue;
            }
            if let Some(level) = world.levels.remove(old) {
                world.levels.insert(new.clone(), level);
            }
            if world.current.as_ref() == Some(old) {
                world.current = Some(new.clone());
            }
        }
        applied.push(rename);
    }
    applied
}

/// Returns the id after `renames` for each id before them.
fn map_renamed_ids(renames: &[&Rename], registry: &Registry) -> Result<HashMap<Id, Id>> {
    let mut new_ids = HashMap::default();
    for name in list_affected_names(renames, registry)? {
        let old_name = renames.iter().rfold(name.clone(), |name, rename| rename.apply_to_name(name, true));
        // If the old name does not lead to `name`, then `name` is new, and reuses a name that was renamed.
        if renames.iter().fold(old_name.clone(), |name, rename| rename.apply_to_name(name, false)) == name {
            new_ids.insert(compute_id(&old_name), compute_id(&name));
        }
    }
    Ok(new_ids)
}

/// Returns the current id of each of `unrenamed_ids` whose key the game places again.
fn map_unrenamed_ids(unrenamed_ids: &HashSet<Id>, registry: &Registry) -> Result<HashMap<Id, Id>> {
    let (renames, mut new_ids): (Vec<&Rename>, _) = (registry.renames.iter().collect(), HashMap::default());
    if unrenamed_ids.is_empty() {
        return Ok(new_ids);
    }
    for name in list_affected_names(&renames, registry)? {
        let mut earlier_name = name.clone();
        for rename in renames.iter().rev() {
            earlier_name = rename.apply_to_name(earlier_name, true);
            if unrenamed_ids.contains(&compute_id(&earlier_name)) {
                new_ids.insert(compute_id(&earlier_name), compute_id(&name));
            }
        }
    }
    Ok(new_ids)
}

/// Applies the renames of `registry` that `world` has not recorded, and records them.
pub(super) fn apply_renames(
    mut world: PackedWorld,
    registry: &Registry,
    limits: &Limits,
) -> Result<PackedWorld> {
    if world.is_standalone {
        return Ok(world);
    }
    let pending = list_pending_renames(&world.renames, registry)?;
    if pending.is_empty() && world.unrenamed_ids.is_empty() {
        return Ok(world);
    }
    world.renames.extend(pending.iter().copied().cloned());
    let applied = rename_levels(&mut world, pending);

    let budget = create_budget(limits, world.levels.values().flat_map(|level| &level.placed));
    // The levels in which each object was placed. There are two only if a level's old name is in use again.
    let mut levels_by_id = HashMap::<Id, Vec<&str>>::default();
    for (name, level) in &world.levels {
        for chunk in &level.placed {
            for id in chunk.decode_ids(&budget)? {
                levels_by_id.entry(id).or_default().push(name);
            }
        }
    }
    let is_unambiguous = |id: &Id| levels_by_id.get(id).is_some_and(|levels| levels.len() == 1);
    let mut unrenamed_ids: HashSet<Id> = world.unrenamed_ids.iter().copied().filter(is_unambiguous).collect();
    let mut new_ids = map_unrenamed_ids(&unrenamed_ids, registry)?;
    new_ids.extend(map_renamed_ids(&applied, registry)?);

    let mut renamed_levels = HashSet::default();
    for rename in &applied {
        if let Rename::Level { new, .. } = rename {
            renamed_levels.insert(new.as_str());
        }
    }
    let is_in_renamed_level = |levels: &[&str]| levels.iter().any(|level| renamed_levels.contains(level));
    unrenamed_ids
        .extend(levels_by_id.iter().filter(|(_, levels)| is_in_renamed_level(levels)).map(|(&id, _)| id));
    unrenamed_ids.retain(|id| !new_ids.contains_key(id));
    // An object that the save already has under its new id keeps its state.
    let occupied_ids: HashSet<Id> = levels_by_id.into_keys().filter(|id| !new_ids.contains_key(id)).collect();
    new_ids.retain(|old_id, new_id| old_id != new_id && !occupied_ids.contains(new_id));
    world.unrenamed_ids = unrenamed_ids.into_iter().collect();
    world.unrenamed_ids.sort_unstable();
    if new_ids.is_empty() {
        return Ok(world);
    }
    world.map_contents(|_, chunks| {
        let replace_ids = |chunk| replace_ids_in_chunk(chunk, &new_ids, limits);
        map_in_pool(Pool::Foreground, chunks, replace_ids).into_iter().collect()
    })
}

impl Registry {
    /// Returns the level and the key that the placed object `key` of `level` has now, and then those that it
    /// had before each rename, newest first. An engine uses them, since it cannot list a level's keys before
    /// it builds the level.
    pub(crate) fn list_placed_names(&self, level: &str, key: &[u8]) -> Vec<PlacedName> {
        let current_name = (level.to_owned(), key.to_vec());
        let mut names = vec![current_name.clone()];
        let mut earlier_name = current_name.clone();
        for (index, rename) in self.renames.iter().enumerate().rev() {
            earlier_name = rename.apply_to_name(earlier_name, true);
            let later_renames = self.renames[index..].iter();
            // Otherwise `key` reuses a name that was renamed, and the earlier name is another object's.
            if later_renames.fold(earlier_name.clone(), |name, later| later.apply_to_name(name, false))
                != current_name
            {
                break;
            }
            names.push(earlier_name.clone());
        }
        names.dedup();
        names
    }

    /// Returns the current name of the level that a save calls `stored_name`. `existing_levels` are the
    /// save's levels after its renames.
    pub(crate) fn apply_level_renames(&self, stored_name: &str, existing_levels: &BTreeSet<&str>) -> String {
        if existing_levels.contains(stored_name) {
            return stored_name.to_owned();
        }
        self.renames
            .iter()
            .fold((stored_name.to_owned(), Vec::new()), |name, rename| rename.apply_to_name(name, false))
            .0
    }
}
