//! The `Store` trait, and the types of its arguments and results.
//!
//! A *store* is where `Saves` keeps its files, such as a directory or an S3 bucket. It sees only file names
//! and bytes. `Saves` maps each *slot* (a named save) and its backups to files.
//!
//! Crash safety rests on one guarantee of a store: `Store::write` is an atomic compare-and-swap, and is
//! durable when it returns `Written::Durable`.

use std::io;
use std::pin::Pin;

use bytes::Bytes;

/// The future that a method of [`Store`] returns.
pub type Pending<'a, T> = Pin<Box<dyn Future<Output = io::Result<T>> + Send + 'a>>;

/// An opaque token that changes whenever a file's content does, like an ETag.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Version(pub String);

/// The result of [`Store::read_stamp`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stamp {
    /// The version that [`Store::read`] would return.
    pub version: Version,
    /// Text that changes whenever any program modifies or replaces the file.
    pub attributes: String,
}

/// A smaller file is verified as quickly as its [`Stamp`] is read, so no store is asked for one.
pub(crate) const MIN_STAMPED_FILE_BYTES: u64 = 32 << 10;

/// The result of [`Store::read`].
#[derive(Debug, Clone)]
pub struct StoredFile {
    /// The whole content of the file.
    pub bytes: Bytes,
    /// The version to pass in [`Expected::Version`] in order to replace exactly these bytes.
    pub version: Version,
}

/// The precondition of a [`Write`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Expected {
    /// The file must not exist.
    Nothing,
    /// The file must exist and have this version.
    Version(Version),
    /// There is no precondition.
    Anything,
}

impl Expected {
    /// Returns whether the precondition holds. `current` is the file's version, or `None` if it does not
    /// exist.
    pub fn allows(&self, current: Option<&Version>) -> bool {
        match self {
            Self::Nothing => current.is_none(),
            Self::Version(version) => current == Some(version),
            Self::Anything => true,
        }
    }
}

/// Asks a [`Write`] to retain the file that it replaces, under another name.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RetainRequest {
    /// The name of the retained file. If a file of this name exists, it already has the same bytes.
    pub name: String,
    /// Whether the retained file must be durable before the new one is. If `false`, a power cut may lose it.
    pub must_be_durable: bool,
    /// The content of the replaced file, for a store that cannot rename. `None` if it could not be read,
    /// which never happens in a store for which `is_shared` is true, or if [`Store::read_stamp`] made that
    /// unnecessary.
    pub bytes: Option<Bytes>,
}

/// A compare-and-swap of one whole file.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Write<'a> {
    /// The name of the file.
    pub name: &'a str,
    /// The new content, as pieces to concatenate. Its first 64 bytes and its size identify it, so a store may
    /// derive the [`Version`] from those.
    pub pieces: &'a [Bytes],
    /// The precondition on the existing file.
    pub expected: Expected,
    /// If set, the existing file is retained instead of being discarded.
    pub retain: Option<RetainRequest>,
}

impl<'a> Write<'a> {
    /// Creates a write that does not retain the file that it replaces.
    pub fn new(name: &'a str, pieces: &'a [Bytes], expected: Expected) -> Self {
        Self { name, pieces, expected, retain: None }
    }
}

/// The outcome of a [`Write`] that had no I/O error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub enum Written {
    /// The new bytes will survive a power cut.
    Durable,
    /// The precondition did not hold, and the file is unchanged.
    Conflict,
}

/// A set of named files, without directories. Test an implementation with
/// [`check_store`](crate::testing::check_store).
///
/// ```
/// use savestone::store::{Expected, MemoryStore, Store, Write, Written};
///
/// let store = MemoryStore::default();
/// let pieces = ["hello".into()];
/// let create_file = || pollster::block_on(store.write(Write::new("greeting", &pieces, Expected::Nothing)));
/// assert_eq!(create_file()?, Written::Durable);
/// assert_eq!(create_file()?, Written::Conflict);
/// # Ok::<(), std::io::Error>(())
/// ```
pub trait Store: Send + Sync + 'static {
    /// Returns the path, URL or name of this store, for messages. Two stores with the same location hold the
    /// same files.
    fn location(&self) -> &str;

    /// Returns whether other machines may write to it, over a network. A save then replaces only the file
    /// that its [`Saves`](crate::Saves) has loaded or saved, and a deleted slot leaves a small marker file.
    ///
    /// The default is `true`, which is safe for any store. Return `false` for a device's own storage.
    fn is_shared(&self) -> bool {
        true
    }

    /// Reads the file `name`, or returns `None` if there is none. Only an error of the kind
    /// [`io::ErrorKind::InvalidData`] means that the file is damaged; any other is treated as transient.
    fn read<'a>(&'a self, name: &'a str) -> Pending<'a, Option<StoredFile>>;

    /// Reads at least the first `length` bytes of the file `name`, or all of a shorter file. Listing the
    /// slots uses only this method. The default reads the whole file.
    fn read_start<'a>(&'a self, name: &'a str, length: usize) -> Pending<'a, Option<Bytes>> {
        _ = length;
        Box::pin(async move { Ok(self.read(name).await?.map(|file| file.bytes)) })
    }

    /// Returns the stamp of the file `name`, or `None` if a modification could go unnoticed, which is the
    /// default.
    ///
    /// A save verifies all of the file that it replaces, unless the stamp of that file is the same as when it
    /// was written or loaded. Implement this only if [`RetainRequest::bytes`] is not needed.
    fn read_stamp<'a>(&'a self, name: &'a str) -> Pending<'a, Option<Stamp>> {
        _ = name;
        Box::pin(async { Ok(None) })
    }

    /// Creates or replaces a file atomically. After an error or a crash, it has either its old bytes or its
    /// new ones.
    fn write<'a>(&'a self, write: Write<'a>) -> Pending<'a, Written>;

    /// Deletes the file `name`. It succeeds if there is none.
    fn delete<'a>(&'a self, name: &'a str) -> Pending<'a, ()>;

    /// Returns the name of every file, in any order.
    fn list(&self) -> Pending<'_, Vec<String>>;

    /// Moves the file `from` to the name `to`. It returns [`Written::Conflict`] and changes nothing if `to`
    /// exists, and fails with [`io::ErrorKind::NotFound`] if `from` does not. A power cut may undo it until
    /// the next write.
    ///
    /// The default copies and deletes. Override it if the store can rename without using more space.
    fn rename<'a>(&'a self, from: &'a str, to: &'a str) -> Pending<'a, Written> {
        Box::pin(async move {
            let file = self.read(from).await?.ok_or(io::ErrorKind::NotFound)?;
            let written = self.write(Write::new(to, &[file.bytes], Expected::Nothing)).await?;
            if written == Written::Durable {
                self.delete(from).await?;
            }
            Ok(written)
        })
    }

    /// Returns the number of bytes that can still be written, if that is known. A save that gets
    /// [`io::ErrorKind::StorageFull`] deletes backups, unless this shows that they would not free enough.
    fn get_free_space(&self) -> Pending<'_, Option<u64>> {
        Box::pin(async { Ok(None) })
    }
}
