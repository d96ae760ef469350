//! Maps each player name to its own key prefix in a bucket, and finds saves under the prefixes of 0.1.0.
//!
//! `S3Store::within(player_name)` appends one segment to the store's prefix, and the key of a file is
//! `<prefix>/<file name>`, such as `saves/ann/quick.save`. Two different player names must never get the same
//! keys. SeaweedFS, an S3 server, causes two problems:
//!
//! - It reads a backslash in a key as a slash, so `within(r"a\b")` would share its objects with
//!   `within("a")?.within("b")`. A listing of the prefix `a\b` is nevertheless empty.
//! - It omits directories that end in `.uploads` or `.versions` from listings.
//!
//! The *escaped* prefix percent-encodes those backslashes and dots. The *legacy* prefix, which Savestone
//! 0.1.0 used, does not. Saves under a legacy prefix stay readable in one of two ways:
//!
//! - If the server lists them, `Prefix::resolve` selects the legacy prefix for all reads and writes.
//! - Otherwise the escaped prefix is used. When a save is missing there, `S3Store` calls
//!   `Prefix::read_legacy_file`, and copies the result to the escaped prefix.

use std::io;

use object_store::path::{Path, PathPart};
use object_store::{GetOptions, ObjectStore};

use super::object::{ESCAPED_PREFIX_ATTRIBUTE, Object};
use crate::store::Bytes;

/// The two forms of one key prefix. They are equal unless a player name in the prefix needs escaping.
#[derive(Debug, Clone)]
pub(super) struct Prefix {
    pub escaped: Path,
    legacy: Path,
}

/// Returns the file names (last key segments) of all objects directly under `prefix`.
pub(super) async fn list_object_names(bucket: &dyn ObjectStore, prefix: &Path) -> io::Result<Vec<String>> {
    let listing = bucket.list_with_delimiter(Some(prefix)).await.map_err(io::Error::other)?;
    let keys = listing.objects.iter().map(|object| &object.location);
    let own_keys = keys.filter(|&key| key != prefix && key.prefix_matches(prefix));
    Ok(own_keys.filter_map(|key| Some(key.filename()?.to_owned())).collect())
}

/// Returns the key of `file_name` under `prefix`. `file_name` is not encoded, so that a directory of saves
/// can be copied to a bucket and back.
pub(super) fn join_file_name(prefix: &Path, file_name: &str) -> io::Result<Path> {
    Ok(prefix.clone().join(PathPart::parse(file_name).map_err(io::Error::other)?))
}

impl Prefix {
    pub fn from_path(path: Path) -> Self {
        Self { escaped: path.clone(), legacy: path }
    }

    /// Returns this prefix with one more segment, for `player_name`.
    pub fn join_name(&self, player_name: &str) -> Self {
        // `PathPart::parse` keeps its input verbatim, so that an `s3://` URL can contain the plain name, and
        // `PathPart::from` percent-encodes its input. A verbatim segment has no `%` and an encoded one always
        // has one, so the two kinds never collide.
        let to_segment = |needs_encoding: bool| match PathPart::parse(player_name) {
            Ok(verbatim) if !needs_encoding => verbatim,
            _ => PathPart::from(player_name),
        };
        let legacy_segment = to_segment(player_name.contains('%'));
        let mut escaped_text = to_segment(player_name.contains(['%', '\\'])).as_ref().to_owned();
        if let Some((stem, extension @ ("uploads" | "versions"))) = escaped_text.rsplit_once('.') {
            // `%2E` is the encoded dot.
            escaped_text = format!("{stem}%2E{extension}");
        }
        let escaped_segment = PathPart::parse(&escaped_text).expect("an encoded name is a valid segment");
        Self {
            escaped: self.escaped.clone().join(escaped_segment),
            legacy: self.legacy.clone().join(legacy_segment),
        }
    }

    /// Returns the prefix for all reads and writes: `self.legacy` if `bucket` lists any object under it, and
    /// otherwise `self.escaped`. A server that lists those objects has neither problem of SeaweedFS.
    pub async fn resolve(&self, bucket: &dyn ObjectStore) -> io::Result<Path> {
        if self.legacy != self.escaped && !list_object_names(bucket, &self.legacy).await?.is_empty() {
            return Ok(self.legacy.clone());
        }
        Ok(self.escaped.clone())
    }

    /// Reads `file_name` from the legacy prefix, after the caller has found that `missing_object`, the same
    /// file under the resolved prefix, does not exist.
    ///
    /// Returns `None` if there is no such object, if `file_name` is not the current file of a slot
    /// (`*.save`), or if the object may belong to another player.
    pub async fn read_legacy_file(
        &self,
        missing_object: &Object,
        file_name: &str,
    ) -> io::Result<Option<Bytes>> {
        let legacy_key = join_file_name(&self.legacy, file_name)?;
        if legacy_key == missing_object.key || !file_name.ends_with(".save") {
            return Ok(None);
        }
        // `aliased_prefix` is the legacy prefix as SeaweedFS reads it. With an empty, `.` or `..` segment,
        // that path resolves to another player's prefix: `Eve\` becomes `Eve`. `Path::parse` rejects such
        // segments, except that it strips a leading or trailing slash, which only a shorter length reveals.
        let Ok(aliased_prefix) = Path::parse(self.legacy.as_ref().replace('\\', "/")) else {
            return Ok(None);
        };
        let has_same_segments = aliased_prefix.as_ref().len() == self.legacy.as_ref().len();
        if !has_same_segments {
            return Ok(None);
        }
        let object = Object { bucket: missing_object.bucket.clone(), key: legacy_key };
        let Some(response) = object.get(GetOptions::new()).await? else { return Ok(None) };

        // The player `a\b` and the nested player `a/b` share this key. Two signs show that `a/b` wrote it:
        // 1. `Object::replace` sets `ESCAPED_PREFIX_ATTRIBUTE` on every object that it writes, and 0.1.0 did
        //    not. Since 0.1.0, `a\b` writes only under its escaped prefix.
        let is_written_after_escaping = response.attributes.get(&ESCAPED_PREFIX_ATTRIBUTE).is_some();
        // 2. A backup (`<slot>.save.<number>-…`) has a number other than 1. Backups are numbered from a
        //    listing, which was always empty for `a\b`, so all backups of `a\b` have the number 1.
        let sibling_file_names = list_object_names(&*object.bucket, &aliased_prefix).await?;
        let has_later_backup = sibling_file_names
            .iter()
            .any(|sibling| !sibling.ends_with(".save") && !sibling.contains(".save.1-"));
        if is_written_after_escaping || has_later_backup {
            return Ok(None);
        }
        response.bytes().await.map(Some).map_err(io::Error::other)
    }
}
