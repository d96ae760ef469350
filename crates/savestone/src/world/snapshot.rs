//! A game's state at one tick, with its metadata, captured for a save.
//!
//! Taking a snapshot encodes nothing. All expensive work happens in `Snapshot::encode`, on the job queue.
//!
//! The game passes a snapshot to `Saves::start_save` or `Saves::start_autosave`. The state is a `World`,
//! whose objects are in copy-on-write *chunks*, or a *plain value*: any other serde value.

use std::any::type_name;
use std::time::Duration;

use savestone_format::Limits;
use serde::Serialize;

use super::registry::Registry;
use super::state::World;
use crate::error::Result;
use crate::file::{Body, FileSettings, Metadata, NewFile, convert_value};
use crate::slots::Branch;

type Encoder = Box<dyn FnOnce(&Limits) -> Result<Body> + Send>;

pub(super) enum Content {
    Encoder(Encoder),
    World(Box<World>),
}

/// What a snapshot was taken of, which determines the saves that it descends from.
#[derive(Clone)]
pub(crate) enum SnapshotOrigin {
    PlainValue {
        type_name: &'static str,
    },
    /// `branch` records the earlier saves that the world descends from.
    World {
        branch: Branch,
        registry: Registry,
    },
    /// A world of one level that belongs to no playthrough, as from a level editor.
    StandaloneLevel {
        registry: Registry,
    },
    /// Built by `Snapshot::from_value`. Its metadata came from a file, and is written unchanged.
    Tool,
}

/// A game's state at one tick, and its metadata. Later changes to the game do not affect it.
///
/// ```
/// # use savestone::{Saves, Snapshot, store::MemoryStore};
/// # let saves = Saves::in_store(MemoryStore::default());
/// let snapshot = Snapshot::of(120).title("Dusk").play_time(std::time::Duration::from_secs(90));
/// saves.start_save("quick", snapshot).wait()?;
/// assert_eq!(saves.list()?.remove(0).metadata?.title, "Dusk");
/// # Ok::<(), savestone::Error>(())
/// ```
#[must_use = "a snapshot does nothing until it is saved"]
pub struct Snapshot {
    /// An error here is returned when the snapshot is saved.
    pub(super) metadata: Result<Metadata>,
    pub(super) content: Content,
    pub(super) make_thumbnail: Option<Box<dyn FnOnce() -> Vec<u8> + Send>>,
    pub(crate) origin: SnapshotOrigin,
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Snapshot").field(&self.metadata).finish()
    }
}

impl World {
    /// Captures this tick, to save it in the background. It costs one pointer for each chunk.
    pub fn snapshot(&self) -> Snapshot {
        let registry = self.registry.clone();
        let origin = match self.is_standalone {
            true => SnapshotOrigin::StandaloneLevel { registry },
            false => SnapshotOrigin::World { branch: self.branch.clone(), registry },
        };
        Snapshot::from_content(origin, Content::World(Box::new(self.clone()))).update_metadata(|metadata| {
            metadata.level = self.current_level_name.clone();
            metadata.is_level_alone = self.is_standalone;
        })
    }
}

impl Snapshot {
    /// Captures a plain value: a clone of the game's state, or an `Arc` that the game copies on write.
    pub fn of<T: Serialize + Send + 'static>(value: T) -> Self {
        let origin = SnapshotOrigin::PlainValue { type_name: type_name::<T>() };
        Self::from_encoder(
            origin,
            Box::new(move |limits| Ok(savestone_format::encode(&value, limits)?.into())),
        )
    }

    pub(super) fn from_encoder(origin: SnapshotOrigin, encoder: Encoder) -> Self {
        Self::from_content(origin, Content::Encoder(encoder))
    }

    fn from_content(origin: SnapshotOrigin, content: Content) -> Self {
        Self { metadata: Ok(Metadata::with_current_time()), content, make_thumbnail: None, origin }
    }

    /// Applies `change`, unless an earlier call has left an error in `self.metadata`.
    pub(crate) fn update_metadata(mut self, change: impl FnOnce(&mut Metadata)) -> Self {
        if let Ok(metadata) = &mut self.metadata {
            change(metadata);
        }
        self
    }

    /// Sets [`Metadata::title`].
    pub fn title(self, title: impl Into<String>) -> Self {
        self.update_metadata(|metadata| metadata.title = title.into())
    }

    /// Sets [`Metadata::play_time`].
    pub fn play_time(self, play_time: Duration) -> Self {
        self.update_metadata(|metadata| metadata.play_time = play_time)
    }

    /// Sets [`Metadata::level`].
    pub fn level(self, level: impl Into<String>) -> Self {
        self.update_metadata(|metadata| metadata.level = Some(level.into()))
    }

    /// Sets [`Metadata::thumbnail`], an image in any format. The save fails if all metadata exceeds 16 MiB.
    pub fn thumbnail(self, image: impl Into<Vec<u8>>) -> Self {
        self.update_metadata(|metadata| metadata.thumbnail = image.into())
    }

    /// Sets the thumbnail to the result of `make`, which runs in the background, as for compressing an image.
    pub fn thumbnail_with(self, make: impl FnOnce() -> Vec<u8> + Send + 'static) -> Self {
        Self { make_thumbnail: Some(Box::new(make)), ..self }
    }

    /// Sets the game's own [`Metadata::fields`], such as the hero's class. If they cannot be encoded, the
    /// save fails.
    pub fn fields<T: Serialize + ?Sized>(self, fields: &T) -> Self {
        match convert_value(fields) {
            Ok(fields) => self.update_metadata(|metadata| metadata.fields = Some(fields)),
            Err(error) => Self { metadata: Err(error), ..self },
        }
    }

    /// Encodes the chunks of a world, and lets the browser draw frames in between.
    #[cfg(target_family = "wasm")]
    pub(crate) fn encode_between_frames(&self, limits: Limits) -> impl Future<Output = ()> + Send + use<> {
        let world = if let Content::World(world) = &self.content { Some(world.clone()) } else { None };
        async move {
            if let Some(world) = world {
                world.encode_between_frames(&limits).await;
            }
        }
    }

    /// Runs all of the game's code that the snapshot contains: its `Serialize` and its thumbnail.
    pub(crate) fn encode(mut self, limits: &Limits) -> Result<(Body, Metadata)> {
        if let Some(make_thumbnail) = self.make_thumbnail.take() {
            self = self.thumbnail(make_thumbnail());
        }
        let body = match self.content {
            Content::Encoder(encoder) => encoder(limits)?,
            Content::World(world) => world.into_packed(limits)?.into_body(limits)?,
        };
        Ok((body, self.metadata?))
    }

    /// Encodes the snapshot as the bytes of a save file, which [`SaveFile::open`](crate::SaveFile::open)
    /// reads.
    ///
    /// # Errors
    /// If a `Serialize` fails, or a value exceeds `settings.limits`.
    pub fn into_bytes(self, settings: &FileSettings) -> Result<Vec<u8>> {
        let (body, metadata) = self.encode(&settings.limits)?;
        Ok(NewFile::assemble(body, &metadata, settings)?.into_bytes())
    }
}
