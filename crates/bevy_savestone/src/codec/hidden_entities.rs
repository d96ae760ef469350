//! Detects an `Entity` that a save would store as raw bits, because no mapper visits it and its type is not
//! visible.
//!
//! An `Entity` serializes as a `u64`. Inside an untagged enum, a transparent wrapper or an opaque reflected
//! type, a serializer cannot tell it from a number. So each such `u64` that has the bit pattern of an entity
//! is tested: it is an `Entity` if the value deserializes with other valid entity bits in its place, and
//! fails to with invalid ones.

use std::any::TypeId;

use bevy_ecs::entity::Entity;
use bevy_reflect::TypeRegistry;
use savestone_format::{Limits, Value, decode, encode_on_this_thread};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::save_codec::{Deserialized, SaveCodec, Serializable};
use super::scan::{ScanObserver, scan_value};

/// The low 32 bits of an entity are its inverted index, and are never 0.
const INVALID_ENTITY_BITS: u64 = 1 << 32;
const VALID_ENTITY_BITS: u64 = INVALID_ENTITY_BITS | 1;

/// Returns whether `bits` could be an entity of a real world: one with an index below 2^28 and a generation
/// below 2^24.
#[inline(always)]
fn is_plausible_entity(bits: u64) -> bool {
    bits as u32 >= 0xF000_0000 && bits >> 56 == 0
}

#[derive(Default)]
struct CandidateCollector {
    /// Whether the value being traversed is known to be a plain number or an `Entity`.
    is_type_known: bool,
    candidates: Vec<u64>,
}

impl ScanObserver for CandidateCollector {
    #[inline(always)]
    fn on_value<T: ?Sized>(&mut self) {
        let known_types =
            [TypeId::of::<u64>(), TypeId::of::<&u64>(), TypeId::of::<Entity>(), TypeId::of::<&Entity>()];
        self.is_type_known = known_types.contains(&typeid::of::<T>());
    }

    #[inline(always)]
    fn on_u64(&mut self, bits: u64) {
        if !self.is_type_known && is_plausible_entity(bits) {
            self.candidates.push(bits);
        }
    }
}

/// Returns each `u64` of unknown type in `value` that could be an entity. For most types it compiles to
/// nothing.
#[inline(always)]
pub(crate) fn find_entity_candidates<T: SaveCodec>(value: &T::Value, types: &TypeRegistry) -> Vec<u64> {
    scan_value(&Serializable::<T>(value, types), CandidateCollector::default()).candidates
}

fn convert<T: DeserializeOwned>(value: &impl Serialize, limits: &Limits) -> Option<T> {
    let bytes = encode_on_this_thread(value, limits).ok()?.pieces.concat();
    Some(decode(&bytes, &limits.budget(bytes.len())).ok()?.0)
}

/// Replaces each `u64` in `value` that is one of the sorted `candidates` with `replacement`.
fn replace_candidates(value: &mut Value, candidates: &[u64], replacement: u64) {
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        match value {
            Value::U64(bits) if candidates.binary_search(bits).is_ok() => *bits = replacement,
            Value::Option(Some(inner)) | Value::Variant(_, Some(inner)) => pending.push(inner),
            Value::Seq(elements) | Value::Tuple(elements) => pending.extend(elements),
            Value::Map(entries) => pending.extend(entries.iter_mut().flat_map(|(key, value)| [key, value])),
            Value::Struct(fields) => pending.extend(fields.iter_mut().map(|(_, value)| value)),
            _ => {}
        }
    }
}

/// Returns whether any of `candidates`, from [`find_entity_candidates`], is an `Entity` in `value`.
#[cold]
pub(crate) fn is_any_candidate_an_entity<T: SaveCodec>(
    value: &T::Value,
    mut candidates: Vec<u64>,
    types: &TypeRegistry,
    limits: &Limits,
) -> bool {
    candidates.sort_unstable();
    let Some(stored) = convert::<Value>(&Serializable::<T>(value, types), limits) else { return false };
    let accepts = |replacement| {
        let mut probe = stored.clone();
        replace_candidates(&mut probe, &candidates, replacement);
        convert::<Deserialized<T>>(&probe, limits).is_some()
    };
    !accepts(INVALID_ENTITY_BITS) && accepts(VALID_ENTITY_BITS)
}
