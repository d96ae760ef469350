//! The errors that are particular to this plugin.

use savestone::{EngineError, Error};

/// Why the plugin could not carry out a request. To get one, downcast the content of
/// [`EngineError::Adapter`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PluginError {
    /// The call came before the app's first update, or from code that the plugin itself was running.
    #[error(
        "the `Savestone` resource is missing from the world: add `SavePlugin` and call `App::update` once first"
    )]
    Unavailable,
    /// A save was still waiting when a state transition despawned saved entities, as one requested in
    /// `OnExit` is.
    #[error(
        "leaving a state despawned saved entities before it was captured, as happens to a save in `OnExit`; save before you set the next state"
    )]
    SavedOnStateExit,
    /// An asset that must be stored is still being loaded by the `AssetServer`.
    #[error("a {type_name} that was given to the `AssetServer` has not finished loading")]
    AssetPending {
        /// The asset's type.
        type_name: &'static str,
    },
    /// A saved type refers to an asset without a path, whose type is not saved.
    #[error("{table:?} uses an asset that was made at run time; call `save_asset` for {type_name}")]
    UnregisteredAsset {
        /// The registered name of the type that holds the handle.
        table: String,
        /// The asset's type.
        type_name: &'static str,
    },
    /// The save has assets of a type that the app has not initialized.
    #[error("{type_name}: its `Assets` resource does not exist; call `init_asset` for it")]
    MissingAssetStorage {
        /// The asset's type.
        type_name: &'static str,
    },
    /// The save has several copies of an asset that cannot be cloned.
    #[error("{type_name}: it cannot be cloned by reflection")]
    AssetNotCloneable {
        /// The asset's type.
        type_name: &'static str,
    },
}

impl From<PluginError> for Error {
    fn from(error: PluginError) -> Self {
        EngineError::Adapter(Box::new(error)).into()
    }
}
