//! Type checks and error messages that reflected serialization and deserialization share.

use bevy_reflect::{ReflectDeserialize, ReflectSerialize, TypeInfo, TypeRegistration};

pub(super) const UNHASHABLE_KEY_MESSAGE: &str =
    "a key of a reflected map or set needs `#[reflect(Hash, PartialEq)]`";

/// Returns the type's own serde implementations, if `registration` has both. A type with only one is
/// written and read by reflection, so that both directions use the same layout.
pub(super) fn get_serde_type_data(
    registration: &TypeRegistration,
) -> Option<(&ReflectSerialize, &ReflectDeserialize)> {
    Some((registration.data()?, registration.data()?))
}

/// Returns whether `info` describes an `Option<T>`, for any `T`.
pub(super) fn is_option_type(info: &TypeInfo) -> bool {
    has_type_path(info, "core::option", "Option")
}

/// Returns whether `info` describes a `Handle<A>`, for any `A`.
#[cfg(feature = "assets")]
pub(super) fn is_handle_type(info: &TypeInfo) -> bool {
    has_type_path(info, "bevy_asset::handle", "Handle")
}

fn has_type_path(info: &TypeInfo, module_path: &str, type_name: &str) -> bool {
    let path_table = info.type_path_table();
    path_table.ident() == Some(type_name) && path_table.module_path() == Some(module_path)
}

pub(super) fn format_opaque_type_error(type_path: &str) -> String {
    format!(
        "{type_path} is opaque to reflection; give it `#[reflect(Serialize, Deserialize)]`, or ignore the field"
    )
}

pub(super) fn format_unregistered_type_error(type_path: &str) -> String {
    format!("{type_path} is not in Bevy's type registry; call `register_type` for it")
}
