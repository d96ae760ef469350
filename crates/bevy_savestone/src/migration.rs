//! Lets a game's migrations and patches read and write asset handles.
//!
//! They run on stored data of every level, where no asset should be loaded. So each handle that they
//! deserialize is a placeholder, which serializes as the stored handle that it came from.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::context::{DetachedHandles, run_detached};

/// Serializes and deserializes as `value`, whose handles are placeholders for `handles`.
pub(crate) struct Detached<T> {
    value: T,
    handles: DetachedHandles,
}

impl<T> Detached<T> {
    pub fn map_value<New>(self, change: impl FnOnce(T) -> New) -> Detached<New> {
        Detached { value: change(self.value), handles: self.handles }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Detached<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (result, handles) = run_detached(DetachedHandles::new(), || T::deserialize(deserializer));
        Ok(Self { value: result?, handles })
    }
}

impl<T: Serialize> Serialize for Detached<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        run_detached(self.handles.clone(), || self.value.serialize(serializer)).0
    }
}
