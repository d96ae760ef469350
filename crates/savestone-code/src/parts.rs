//! The low-level API, for code generators and tools such as `savestone-warcraft`.
//!
//! It exposes the parsed types of a schema, the released versions of a [`Codec`] with their keys, and the
//! TOML tree of the `[warcraft]` section. Games do not need it. **This API is not stable:** any release may
//! change it, so depend on an exact version of this crate.
//!
//! A *schema* is the TOML file that defines the fields of a game's save codes, and its *lock file* records
//! each *released* version. A code contains a value, *packed* into one integer, and a *tag* (a keyed hash),
//! unless it has the older *classic* format.
//!
//! ```
//! use savestone_code::Schema;
//! use savestone_code::parts::{self, Type};
//!
//! let schema = Schema::parse("name = 'hero'\nfields.level = { range = [1, 10] }")?;
//! let Type::Record { fields, .. } = parts::get_root_type(&schema) else { unreachable!() };
//! assert_eq!(fields[0].name, "level");
//! assert_eq!(fields[0].value_type.count_distinct_values(), Some(10));
//! # Ok::<(), savestone_code::SchemaError>(())
//! ```

use num_bigint::BigUint;

pub use crate::alphabet::Alphabet; // The mapping between digits and characters.
pub use crate::authentication::Authenticator; // The key and the tag length of one version.
pub use crate::classic::Classic; // The settings of the classic format.
use crate::codec::Codec;
use crate::error::SchemaError;
pub use crate::layout::{Layout, MAX_BODY_DIGITS}; // The division of a code into lines and groups.
pub use crate::lock::ReleasedVersion; // One entry of the lock file.
// The parsed types of the fields (`Type` and its components), and their values (`Data`).
pub use crate::model::{
    Catalog, Conversion, Data, Field, Hint, IgnoredInEq, List, MAX_VALUE_COUNT, Order, Scalar, ScalarKind,
    Span, Steps, Type,
};
use crate::pack::DigitStack;
pub use crate::pack::Unordered; // The encoding of a list whose order is not stored.
use crate::schema::Schema;
pub use crate::schema::{Kind, Node, SchemaParseError}; // The TOML tree, with source positions.
pub use crate::suggestion::Suggestion; // The "did you mean" suffix of an error message.
pub use crate::upgrade::{NumberMap, Plan, Source}; // The conversion of a value from one version to the next.
pub use crate::version::{Format, Version}; // The name, code format and root type of one version.

/// The state of a [`Codec`] that another implementation of the format needs.
///
/// ```
/// # use savestone_code::{Codec, Schema, parts};
/// # let schema = "name = 'hero'\nsecret = 'only for this example'\nfields.gold = { range = [0, 99] }";
/// # let codec = Codec::new(schema, &Schema::parse(schema)?.release("")?.lock)?;
/// let (released, authenticator) = &parts::get_codec_parts(&codec).versions[0];
/// assert_eq!(released.version.name, "hero");
/// assert_eq!(authenticator.as_ref().unwrap().tag_digits, 6);
/// # Ok::<(), savestone_code::SchemaError>(())
/// ```
pub struct CodecParts<'a> {
    /// All released versions, oldest first. A version has no authenticator if it is classic or is older
    /// than `oldest_version`.
    pub versions: &'a [(ReleasedVersion, Option<Authenticator>)],
    /// The text layout of new codes.
    pub layout: Layout,
    /// Whether codes of version 1 are accepted if that version is classic.
    pub reads_classic: bool,
    /// The oldest accepted version.
    pub oldest_version: u32,
}

/// Returns the versions and settings of `codec`.
pub fn get_codec_parts(codec: &Codec) -> CodecParts<'_> {
    CodecParts {
        versions: &codec.versions,
        layout: codec.layout,
        reads_classic: codec.reads_classic,
        oldest_version: codec.oldest_version,
    }
}

/// Returns a code with a valid tag for `player`, whose packed value is the little-endian integer `number`.
///
/// A fuzzer uses it to test unpacking with arbitrary input. Returns `None` if the newest version is classic.
pub fn sign_raw_number(codec: &Codec, number: &[u8], player: &str) -> Option<String> {
    let (released, authenticator) = codec.versions.last()?;
    let Format::Authenticated { alphabet, .. } = &released.version.format else { return None };
    let stack = DigitStack::new(BigUint::from_bytes_le(number));
    let body = authenticator.as_ref()?.sign_and_scramble(stack, player);
    Some(codec.layout.format_code(alphabet, &body))
}

/// Returns the record of all fields as the schema file currently defines them.
///
/// Unlike the newest version in the lock file, it includes changes that need no release, such as the
/// `id` of a catalog entry.
pub fn get_root_type(schema: &Schema) -> &Type {
    &schema.version.root
}

/// Returns whether `schema` has a `[warcraft]` section.
pub fn has_warcraft_section(schema: &Schema) -> bool {
    schema.warcraft_section.is_some()
}

/// Calls `parse_section` with the `[warcraft]` section of `schema`, or with an empty table if it has none.
///
/// ```
/// # use savestone_code::{Schema, parts};
/// let schema = Schema::parse("name = 'hero'\nfields.won = 'flag'\nwarcraft.slots = 3")?;
/// assert_eq!(parts::read_warcraft(&schema, |section| section.get_integer_or("slots", 9, 1, 99))?, 3);
/// # Ok::<(), savestone_code::SchemaError>(())
/// ```
///
/// # Errors
/// Returns an error of `parse_section` as [`SchemaError::InvalidSchema`], with its line and column.
pub fn read_warcraft<T>(
    schema: &Schema,
    parse_section: impl FnOnce(&Node) -> Result<T, SchemaParseError>,
) -> Result<T, SchemaError> {
    let empty_table = Node::new_table();
    let section = schema.warcraft_section.as_ref().unwrap_or(&empty_table);
    parse_section(section).map_err(|error| error.into_schema_error(&schema.source_text))
}
