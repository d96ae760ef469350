//! Defines [`Alias`], the reflection counterpart of `#[serde(alias)]`.

use bevy_reflect::Reflect;

/// A reflection attribute that holds a previous name of a field or an enum variant.
///
/// A load accepts both the current name and the alias. A save always writes the current name.
///
/// ```
/// use bevy::prelude::*;
/// use bevy_savestone::prelude::*;
///
/// #[derive(Component, Reflect)]
/// struct Stats {
///     // Older saves store this field as `hp`.
///     #[reflect(@Alias("hp"))]
///     health: u32,
/// }
///
/// App::new().save_component::<Reflected<Stats>>("stats");
/// ```
#[derive(Reflect, Debug)]
pub struct Alias(pub &'static str);
