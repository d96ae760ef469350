//! The three ways in which a load converts a file: to a plain value, to a world, or only verifying it.
//!
//! The methods of `Saves` pass one of these `Reader`s to `Slots::load` or `Slots::recover`, which call
//! `decode` with the verified file and its *branch*: the record of what the game's next save will descend
//! from. A *plain value* is any serde value other than a `World`. *Leftovers* are the stored fields that its
//! type did not use.

use std::any::type_name;

use savestone_format::Leftovers;
use serde::de::DeserializeOwned;

use crate::slots::{Reader, Slots, normalize_type_name};
use crate::sync::Progress;
use crate::world::{Registry, World};

/// Returns a reader that migrates and decodes a `T`. Unused fields are recorded in the branch, so that a
/// later save archives the file which has them.
pub(super) fn make_plain_reader<T: DeserializeOwned>(slots: &Slots) -> Reader<'_, (T, Leftovers)> {
    Reader {
        decode: Box::new(move |file, branch| {
            Box::pin(async move {
                let (value, leftovers) = slots.game.decode_plain_value(&file)?;
                branch.record_unused_fields(&leftovers);
                Ok((value, leftovers))
            })
        }),
        plain_type_name: Some(normalize_type_name(type_name::<T>())),
    }
}

/// Returns a reader that decodes a world with the types in `registry`, and advances `progress` as it does.
pub(super) fn make_world_reader<'a>(registry: &'a Registry, progress: &'a Progress) -> Reader<'a, World> {
    Reader {
        decode: Box::new(move |file, branch| {
            Box::pin(async move { World::from_file(&file, &branch, registry, progress).await })
        }),
        plain_type_name: None,
    }
}

/// Returns a reader that checks that every value can be decoded, without the game's types.
pub(super) fn make_verifying_reader() -> Reader<'static, ()> {
    Reader { decode: Box::new(|file, _| Box::pin(async move { file.verify() })), plain_type_name: None }
}
