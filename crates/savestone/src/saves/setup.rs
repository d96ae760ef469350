//! The `Saves` type, its constructors and its settings.
//!
//! A *slot* is a named save in a *store*, such as a directory. A file that a save replaces becomes a
//! *backup*, of which the last few are kept, or is *archived* under a separate limit if it may contain data
//! that the new save lacks. A *playthrough* is all saves that descend from one new game. A *plain value* is
//! any saved serde value other than a `World`.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use savestone_format::Limits;
use serde::Serialize;
use serde::de::DeserializeOwned;

#[cfg(any(doc, not(target_family = "wasm")))]
use crate::error::Error;
use crate::error::Result;
#[cfg(feature = "encryption")]
use crate::file::Key;
use crate::slots::{SlotName, Slots};
use crate::store::Store;
use crate::task::Queue;

/// A game's save slots. Clones share them, and any thread or process may use them at once.
///
/// Open it once and keep it. It records what the game has loaded and saved, which decides whether a replaced
/// file becomes a backup or is archived.
///
/// Calls take effect in order: each waits for the background work before it. Dropping the last clone
/// finishes that work, so let it drop before the game exits, or call [`Saves::finish`].
///
/// ```
/// # let directory = tempfile::tempdir()?;
/// let saves = savestone::Saves::open(&directory)?.with_game_version("1.2.0").with_backups(5);
/// saves.save("quick", &("crypt", 120))?;
/// assert_eq!(saves.load::<(String, u32)>("quick")?.1, 120);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Saves {
    pub(super) slots: Slots,
    pub(super) queue: Arc<Queue>,
}

impl std::fmt::Debug for Saves {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Saves").field(&self.location()).finish()
    }
}

/// Validates `name` as a slot name, which every file system accepts.
fn to_directory_name(name: &str) -> Result<PathBuf> {
    // Windows drops the dots at the end of a directory's name.
    Ok(SlotName::new(name)?.as_str().trim_end_matches(['.', ' ']).into())
}

impl Saves {
    /// Opens the slots in `directory`, and creates it if it is missing. A relative path depends on the
    /// working directory, which a shortcut or a launcher changes, so a shipped game should use
    /// [`Self::for_game`].
    ///
    /// In a browser, it opens a database of that name that belongs to the page.
    ///
    /// # Errors
    /// If the directory cannot be created.
    pub fn open(directory: impl AsRef<Path>) -> Result<Self> {
        let location = directory.as_ref().display().to_string();
        #[cfg(target_family = "wasm")]
        let store = crate::store::BrowserStore::for_page(&location);
        #[cfg(not(target_family = "wasm"))]
        let store = crate::store::DirectoryStore::open(&directory).map_err(|error| Error::Store {
            action: "open",
            location,
            error,
        })?;
        Ok(Self::in_store(store))
    }

    /// Opens the slots in `<game>/saves` in the user's data directory: `%APPDATA%` on Windows,
    /// `~/Library/Application Support` on macOS and iOS, and `$XDG_DATA_HOME` or `~/.local/share` on Linux.
    /// In a browser, it opens the database of that name.
    ///
    /// # Errors
    /// If `game` is not a valid slot name, or the directory cannot be found or created. It always fails on
    /// Android, where only the app knows its directory: pass that to [`Self::open`].
    pub fn for_game(game: &str) -> Result<Self> {
        Self::open_in_data_directory(&to_directory_name(game)?.join("saves"))
    }

    /// Like [`Self::for_game`], for one player's `account`, such as a 64-bit Steam id. The slots are in
    /// `<game>/accounts/<account>`, and [`Self::with_cloud_sync`] is on.
    ///
    /// # Errors
    /// As for [`Self::for_game`], and if `account` is not a valid slot name.
    pub fn for_account(game: &str, account: impl Display) -> Result<Self> {
        let path = to_directory_name(game)?.join("accounts").join(to_directory_name(&account.to_string())?);
        Ok(Self::open_in_data_directory(&path)?.with_cloud_sync())
    }

    #[cfg(target_family = "wasm")]
    fn open_in_data_directory(relative_path: &Path) -> Result<Self> {
        Ok(Self::in_store(crate::store::BrowserStore::named(&relative_path.display().to_string())))
    }

    #[cfg(not(target_family = "wasm"))]
    fn open_in_data_directory(relative_path: &Path) -> Result<Self> {
        // Android may set `HOME` to a directory that the app cannot write to.
        let (data_directory, hint) = if cfg!(target_os = "android") {
            (None, "on Android, pass the app's `internal_data_path()` or `getFilesDir()` to `Saves::open`")
        } else {
            (dirs::data_dir(), "the user has no home directory; pass a directory to `Saves::open`")
        };
        let data_directory = data_directory.ok_or_else(|| Error::Store {
            action: "find",
            location: "the user's data directory".to_owned(),
            error: std::io::Error::new(std::io::ErrorKind::NotFound, hint),
        })?;
        Self::open(data_directory.join(relative_path))
    }

    /// Opens the slots in any store.
    pub fn in_store(store: impl Store) -> Self {
        let slots = Slots::new(store);
        Self { queue: Arc::new(Queue::new(&slots.unhandled_errors)), slots }
    }

    /// Disables the conflict check of a [shared](Store::is_shared) store, so that a save replaces a file that
    /// this `Saves` has not loaded instead of giving [`Error::Conflict`]. Use it in tools, and for a
    /// confirmed new game.
    #[must_use]
    pub fn overwriting(mut self) -> Self {
        self.slots.overwrites = true;
        self
    }

    /// Sets the number of backups of each slot. The default is 3.
    #[must_use]
    pub fn with_backups(mut self, backups: usize) -> Self {
        self.slots.backup_count = backups;
        self
    }

    /// Prepares for a service that replaces the `.save` files from outside, such as Steam Auto-Cloud. Each
    /// save is also written as the newest backup of its slot, so it survives that. See
    /// [`Self::take_sync_conflicts`].
    #[must_use]
    pub fn with_cloud_sync(mut self) -> Self {
        self.slots.keeps_local_copies = true;
        self
    }

    /// Sets the limits on the memory and nesting depth of saves and loads.
    #[must_use]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.slots.settings.limits = limits;
        self
    }

    /// Sets the number of autosave slots of each playthrough. The default is 3.
    #[must_use]
    pub fn with_autosaves(mut self, autosaves: usize) -> Self {
        self.slots.autosave_count = autosaves;
        self
    }

    /// Disables playthroughs, for slots that hold no progress, such as settings. They belong to no
    /// playthrough, and each save continues the last value that was loaded from or saved to its slot.
    #[must_use]
    pub fn without_playthroughs(mut self) -> Self {
        self.slots.has_playthroughs = false;
        self
    }

    /// Encrypts saves with `key`, and rejects files that are not encrypted with it.
    #[must_use]
    #[cfg(feature = "encryption")]
    pub fn with_key(mut self, key: Key) -> Self {
        self.slots.settings.key = Some(key);
        self
    }

    /// Accepts unencrypted files despite [`Self::with_key`], such as those from before the game had a key.
    /// Anyone can write such a file.
    #[must_use]
    #[cfg(feature = "encryption")]
    pub fn accepting_unencrypted(mut self) -> Self {
        self.slots.settings.accepts_unencrypted = true;
        self
    }

    /// Records the game's version in saves. Loading a save from a newer version gives [`Error::NewerGame`].
    ///
    /// # Panics
    /// If `version` is not a semantic version, as `env!("CARGO_PKG_VERSION")` is.
    #[must_use]
    pub fn with_game_version(mut self, version: &str) -> Self {
        self.slots.game.version = Some(
            version.parse().unwrap_or_else(|error| panic!("{version:?} is not a semantic version: {error}")),
        );
        self
    }

    /// Applies `change` once to a stored plain value. Migrations run in the order given, and saves record
    /// their names, so never rename or remove one. They run on every slot that this `Saves` loads, so use
    /// another for slots of another type. Those of a world go in its [`Registry`](crate::Registry).
    ///
    /// # Panics
    /// If there is already a migration named `name`.
    #[must_use]
    pub fn with_migration<Old: DeserializeOwned, New: Serialize>(
        mut self,
        name: &str,
        change: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> Self {
        self.slots.game.migrations.add_migration(name, change);
        self
    }

    /// Returns the directory, URL or database name of the slots, to show to a player.
    pub fn location(&self) -> &str {
        self.slots.store.location()
    }

    /// Returns a handle on the same slots for previews. What it loads has no effect on which playthrough or
    /// earlier save a later save through `self` continues.
    #[must_use]
    pub fn without_load_tracking(&self) -> Self {
        Self { slots: self.slots.without_load_tracking(), ..self.clone() }
    }

    /// Returns the limits within which it saves and loads.
    pub fn limits(&self) -> Limits {
        self.slots.settings.limits
    }
}
