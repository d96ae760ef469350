//! Serializes registered types, through serde or through reflection. Both produce the same stored layout.

mod alias;
mod entity_mapper;
mod hidden_entities;
mod mutable_access;
mod reflect_common;
mod reflect_entities;
mod reflect_read;
mod reflect_write;
mod reflected;
mod save_codec;
pub(crate) mod scan;

pub use alias::Alias;
pub use entity_mapper::{CallbackMapper, MapEntitiesFn};
pub(crate) use hidden_entities::{find_entity_candidates, is_any_candidate_an_entity};
pub use mutable_access::MutableAccess;
pub use reflected::Reflected;
pub use save_codec::SaveCodec;
pub(crate) use save_codec::{
    Deserialized, Serializable, clone_with_mapped_entities, format_unmapped_entity_error,
};
