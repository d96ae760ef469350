//! The type-erased operations on each kind of registered type: how it is captured, decoded and restored.

#[cfg(feature = "assets")]
mod asset;
mod component;
mod relationship;
mod resource;
#[cfg(feature = "states")]
mod state;
mod type_handler;
mod withheld;

#[cfg(feature = "assets")]
pub(crate) use asset::AssetHandler;
pub(crate) use component::ComponentHandler;
pub(crate) use relationship::{RelationshipHandler, StoredLink, reattach_to_parent};
pub(crate) use resource::ResourceHandler;
#[cfg(feature = "states")]
pub(crate) use state::{PendingStateHandler, StateHandler, StateHistory};
pub(crate) use type_handler::{
    DecodeContext, DecodedValues, EntityFilter, InsertMode, Insertion, SavedType, TypeHandler, TypeRole,
};
