//! The `last_release` key, with which a schema file records that it has been released.
//!
//! A *schema* defines the fields of a game's save codes, and its *lock file* records each released version.
//! If the lock file is lost, or replaced by an older copy, the next release would reuse a version number and
//! invalidate players' codes. The key identifies the newest version, so that such a lock file is rejected.

use crate::error::SchemaError;
use crate::lock::{ReleasedVersion, parse_lock};
use crate::schema::{LAST_RELEASE_KEY, Node, Schema};

impl Schema {
    /// Returns the schema as if it had never been released, so that [`Self::release`] accepts an empty lock
    /// file. The codes of its earlier releases will no longer load.
    ///
    /// ```
    /// use savestone_code::Schema;
    ///
    /// let text = "name = 'hero'\nsecret = 'only for this example'\nfields.gold = { range = [0, 99] }";
    /// let released_schema = Schema::parse(&Schema::parse(text)?.release("")?.schema)?;
    /// assert!(released_schema.release("").is_err());
    /// assert_eq!(released_schema.without_last_release().release("")?.version, 1);
    /// # Ok::<(), savestone_code::SchemaError>(())
    /// ```
    #[must_use]
    pub fn without_last_release(mut self) -> Self {
        self.last_release = None;
        self
    }

    /// Returns whether `lock` is a valid lock file with a version that has this schema's name and one of its
    /// secrets, or no secret at all.
    ///
    /// ```
    /// use savestone_code::Schema;
    ///
    /// let text = "name = 'hero'\nsecret = 'only for this example'\nfields.gold = { range = [0, 99] }";
    /// let lock = Schema::parse(text)?.release("")?.lock;
    /// assert!(Schema::parse(&text.replace("99", "9"))?.owns_lock(&lock));
    /// assert!(!Schema::parse(&text.replace("this", "another"))?.owns_lock(&lock));
    /// # Ok::<(), savestone_code::SchemaError>(())
    /// ```
    pub fn owns_lock(&self, lock: &str) -> bool {
        parse_lock(lock).unwrap_or_default().iter().any(|released| {
            released.version.name == self.version.name
                && (released.secret_fingerprint.is_none() || self.find_secret(released).is_some())
        })
    }

    /// Parses `lock`, and verifies that it contains the version that `last_release` identifies.
    pub(crate) fn parse_matching_lock(&self, lock: &str) -> Result<Vec<ReleasedVersion>, SchemaError> {
        let versions = parse_lock(lock)?;
        if let Some((version, checksum)) = &self.last_release
            && !versions.iter().any(|released| released.number == *version && released.checksum == *checksum)
        {
            return Err(SchemaError::MissingRelease { version: *version });
        }
        Ok(versions)
    }

    /// Returns the text of the schema file, with `last_release` set to `released`.
    pub(crate) fn format_with_last_release(&self, released: &ReleasedVersion) -> String {
        let text = &*self.source_text;
        let root = Node::parse(text).expect("the text was parsed when the schema was created");
        let existing_key = root.get(LAST_RELEASE_KEY);
        // A new line goes before `name`, which is in the root table and so precedes every table header.
        let line_number = existing_key.or(root.get("name")).map_or(1, |node| node.get_line(text));
        let line_ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let new_line = format!(
            "{LAST_RELEASE_KEY} = \"{} {}\" # written by `savestone code release`{line_ending}",
            released.number, released.checksum
        );
        let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
        let replaced_count = usize::from(existing_key.is_some());
        lines.splice(line_number - 1..line_number - 1 + replaced_count, [new_line.as_str()]);
        lines.concat()
    }
}
