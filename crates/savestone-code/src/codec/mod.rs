//! Encodes values with a schema's newest version, and decodes codes of every accepted version.
//!
//! A codec exists only for a schema that equals the newest version in its lock file, so no code is ever
//! created with an unrecorded layout.
//!
//! A *code* is a short text that a player types to restore progress, and a *schema* is the TOML file that
//! defines its fields. To *release* a schema is to append it to the *lock file* as a numbered version. The
//! *body* of a code is its digits without check digits: the version, the value packed into one integer, and a
//! *tag* (a keyed hash) that binds it to a player. A long code has several *parts*, each with a *label* such
//! as `2/3`. The *classic* format is an older, unauthenticated one from Warcraft III maps.

mod pasted; // Decodes a code that is surrounded by other text.
mod text; // Decodes text that consists of one code.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use self::text::VersionedValue;
use crate::alphabet::Alphabet;
use crate::authentication::{Authenticator, count_tag_digits, derive_key};
use crate::error::{CodeError, SchemaError, ValueError, ValueErrorKind};
use crate::finite::check_floats_are_finite;
use crate::layout::{Layout, MAX_BODY_DIGITS};
use crate::lock::ReleasedVersion;
use crate::model::{Data, MAX_VALUE_COUNT, Type};
use crate::pack::{measure_packed_bits, pack_value};
use crate::schema::Schema;
use crate::version::{Format, Version};

/// The maximum size of typed text. It suffices for the longest code with separators and full-width
/// characters.
const MAX_TEXT_BYTES: usize = 64 << 10;

/// The result of [`Codec::decode`].
///
/// ```
/// use savestone_code::{Codec, Schema};
/// use serde_json::{Value, json};
///
/// let old_schema = "name = 'hero'\nsecret = 'only for this example'\nfields.gold = { range = [0, 99] }";
/// let lock = Schema::parse(old_schema)?.release("")?.lock;
/// let code = Codec::new(old_schema, &lock)?.encode(&json!({"gold": 7}), "Ann")?;
///
/// let new_schema = old_schema.replace("gold = {", "coins = { was = 'gold',");
/// let lock = Schema::parse(&new_schema)?.release(&lock)?.lock;
/// let decoded = Codec::new(&new_schema, &lock)?.decode::<Value>(&code, "Ann")?;
/// assert_eq!(decoded.version, 1);
/// assert_eq!(decoded.value, json!({"coins": 7}));
/// assert_eq!(decoded.as_written, Some(json!({"gold": 7})));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decoded<T> {
    /// The value, upgraded to the newest version.
    pub value: T,
    /// The version with which the code was encoded.
    pub version: u32,
    /// False for a classic code, which anyone can forge.
    pub is_authenticated: bool,
    /// The value before the upgrade, removed fields included. It is `None` for a code of the newest version.
    pub as_written: Option<Json>,
}

/// Encodes and decodes the codes of a released schema.
///
/// ```
/// use savestone_code::{Codec, Schema};
/// use serde_json::{Value, json};
///
/// let schema = "name = 'hero'\nsecret = 'only for this example'\nfields.gold = { range = [0, 99] }";
/// let lock = Schema::parse(schema)?.release("")?.lock;
/// let codec = Codec::new(schema, &lock)?;
///
/// let code = codec.encode(&json!({"gold": 7}), "Ann")?;
/// assert_eq!(codec.decode::<Value>(&code, "Ann")?.value, json!({"gold": 7}));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Codec {
    /// All released versions, oldest first. It is never empty. A version has no authenticator if it is
    /// classic or is older than `oldest_version`.
    pub(crate) versions: Vec<(ReleasedVersion, Option<Authenticator>)>,
    /// The distinct alphabets of the authenticated versions, newest first.
    alphabets: Vec<Alphabet>,
    pub(crate) layout: Layout,
    /// Whether codes of version 1 are accepted if that version is classic.
    pub(crate) reads_classic: bool,
    /// Whether the newest version has an optional number, which requires a check for non-finite floats.
    has_optional_number: bool,
    pub(crate) oldest_version: u32,
}

/// Omits the keys.
impl std::fmt::Debug for Codec {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Codec").field("version", &self.version()).finish_non_exhaustive()
    }
}

impl Schema {
    /// Creates the codec for this schema. `lock` is the text of its lock file.
    ///
    /// ```
    /// let text = "name = 'hero'\nsecret = 'only for this example'\nfields.gold = { range = [0, 99] }";
    /// let schema = savestone_code::Schema::parse(text)?;
    /// let codec = schema.codec(&schema.release("")?.lock)?;
    /// assert_eq!(codec.version(), 1);
    /// # Ok::<(), savestone_code::SchemaError>(())
    /// ```
    ///
    /// # Errors
    /// - [`SchemaError::InvalidLock`] or [`SchemaError::UnsupportedLockFormat`] if `lock` cannot be read.
    /// - [`SchemaError::MissingRelease`] if `lock` lacks the version in the schema's `last_release`.
    /// - [`SchemaError::Unreleased`] if the schema differs from the newest version in `lock`.
    /// - [`SchemaError::NoSuchVersion`] if `oldest_version` is greater than the newest version.
    /// - [`SchemaError::NoSecret`] or [`SchemaError::MissingSecret`] if an accepted version has no secret.
    pub fn codec(&self, lock: &str) -> Result<Codec, SchemaError> {
        let released_versions = self.parse_matching_lock(lock)?;
        let Some(newest_release) = released_versions.last() else { return Err(SchemaError::Unreleased) };
        if !self.is_released_as(newest_release)? {
            return Err(SchemaError::Unreleased);
        }
        let oldest_version = self.oldest_version;
        let newest = released_versions.len() as u32;
        if oldest_version > newest {
            return Err(SchemaError::NoSuchVersion { oldest_version, newest });
        }
        let mut versions = Vec::new();
        let mut alphabets = Vec::new();
        // Newest first, which is the order of `alphabets`, and makes `MissingSecret` report the newest
        // version.
        for released in released_versions.into_iter().rev() {
            if let Format::Authenticated { alphabet, .. } = &released.version.format
                && !alphabets.contains(alphabet)
            {
                alphabets.push(alphabet.clone());
            }
            let authenticator = self.create_authenticator(&released)?;
            versions.push((released, authenticator));
        }
        versions.reverse();
        Ok(Codec {
            versions,
            alphabets,
            layout: self.layout,
            reads_classic: newest == 1 || (self.accepts_classic == Some(true) && oldest_version == 1),
            has_optional_number: self.version.root.has_optional_number(),
            oldest_version,
        })
    }

    /// Returns `None` if `released` is classic or is older than `oldest_version`.
    fn create_authenticator(&self, released: &ReleasedVersion) -> Result<Option<Authenticator>, SchemaError> {
        let version = released.number;
        let Format::Authenticated { alphabet, tag_bits } = &released.version.format else { return Ok(None) };
        if version < self.oldest_version {
            return Ok(None);
        }
        let secret = self.find_secret(released).ok_or(SchemaError::MissingSecret { version })?;
        Ok(Some(Authenticator {
            key: derive_key(secret, &released.checksum),
            radix: alphabet.get_radix(),
            tag_digits: count_tag_digits(alphabet.get_radix(), *tag_bits),
            version,
        }))
    }
}

impl Codec {
    /// Creates a codec from the text of a schema and of its lock file.
    ///
    /// For secrets that are not in the schema file, use [`Schema::with_secrets`] and [`Schema::codec`].
    ///
    /// # Errors
    /// Returns the errors of [`Schema::parse`] and [`Schema::codec`].
    pub fn new(schema: &str, lock: &str) -> Result<Self, SchemaError> {
        Schema::parse(schema)?.codec(lock)
    }

    /// Returns the number of the newest version, with which new codes are encoded.
    pub fn version(&self) -> u32 {
        self.versions.len() as u32
    }

    /// Encodes `value` as a code that can be decoded only with the same `player`.
    ///
    /// For a code that anyone can use, pass `""` here and when decoding. A code that exceeds the schema's
    /// `line_length` is split into parts, which are separated by newlines.
    ///
    /// ```
    /// # use savestone_code::{Codec, Schema};
    /// # let schema = "name = 'hero'\nsecret = 'only for this example'\nfields.gold = { range = [0, 99] }";
    /// # let codec = Codec::new(schema, &Schema::parse(schema)?.release("")?.lock)?;
    /// let value = serde_json::json!({"gold": 7});
    /// assert_ne!(codec.encode(&value, "Ann")?, codec.encode(&value, "Bob")?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// Returns an error if `value` does not match the schema, or exceeds 4,000 digits or 100,000 values.
    pub fn encode<T: Serialize + ?Sized>(&self, value: &T, player: &str) -> Result<String, ValueError> {
        self.encode_data(&self.validate_value(value)?, player, None)
    }

    /// Encodes `value` in the classic format, with the substitution set that has the 1-based `set_number`.
    ///
    /// ```
    /// # use savestone_code::{Codec, Schema};
    /// let schema = "name = 'hero'
    ///     classic = { alphabet = '0123456789', sets = ['0123456789', 'ABCDEFGHIJ'] }
    ///     fields.gold = { range = [0, 99] }";
    /// let codec = Codec::new(schema, &Schema::parse(schema)?.release("")?.lock)?;
    /// assert_eq!(codec.encode_in_set(&serde_json::json!({"gold": 12}), "", 2)?, "2-BCD");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// Returns the errors of [`Self::encode`], or [`ValueErrorKind::UnknownClassicSet`] if the newest
    /// version is not classic or has no such set.
    pub fn encode_in_set<T: Serialize + ?Sized>(
        &self,
        value: &T,
        player: &str,
        set_number: usize,
    ) -> Result<String, ValueError> {
        self.encode_data(&self.validate_value(value)?, player, Some(set_number))
    }

    /// Returns the name and the packed size in bits of each top-level field of `value`.
    ///
    /// The result is empty if the newest version is classic.
    ///
    /// ```
    /// # use savestone_code::{Codec, Schema};
    /// let schema = "name = 'hero'\nsecret = 'only for this example'\nfields.gold = { range = [0, 255] }";
    /// let codec = Codec::new(schema, &Schema::parse(schema)?.release("")?.lock)?;
    /// assert_eq!(codec.bits_by_field(&serde_json::json!({"gold": 7}))?, [("gold", 8.0)]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// Returns an error if `value` does not match the schema.
    pub fn bits_by_field<T: Serialize + ?Sized>(&self, value: &T) -> Result<Vec<(&str, f64)>, ValueError> {
        let data = self.validate_value(value)?;
        let (version, _) = self.get_newest_version();
        let (Type::Record { fields, .. }, Format::Authenticated { .. }) = (&version.root, &version.format)
        else {
            return Ok(Vec::new());
        };
        Ok(fields
            .iter()
            .zip(data.as_parts())
            .map(|(field, part)| (field.name.as_str(), measure_packed_bits(&field.value_type, part)))
            .collect())
    }

    /// Decodes a code of any accepted version, and upgrades its value to the newest version.
    ///
    /// White space, dashes, a `-load` prefix and the order of parts are ignored. Letter case is ignored
    /// unless the alphabet has both cases of a letter. The code may be in quotes, in a sentence, in a URL, or
    /// between lines that start with `#`.
    ///
    /// ```
    /// # use savestone_code::{CodeError, Codec, Schema};
    /// # use serde_json::{Value, json};
    /// # let schema = "name = 'hero'\nsecret = 'only for this example'\nfields.gold = { range = [0, 99] }";
    /// # let codec = Codec::new(schema, &Schema::parse(schema)?.release("")?.lock)?;
    /// let code = codec.encode(&json!({"gold": 7}), "Ann")?;
    /// assert_eq!(codec.decode::<Value>(&code.to_lowercase(), "Ann")?.value["gold"], 7);
    /// assert_eq!(codec.decode::<Value>(&code, "Bob"), Err(CodeError::NotYours));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// Returns a [`CodeError`], whose message can be shown to the player. A typo is always an error, even
    /// if its correction is known.
    pub fn decode<T: DeserializeOwned>(&self, text: &str, player: &str) -> Result<Decoded<T>, CodeError> {
        if text.len() > MAX_TEXT_BYTES {
            return Err(CodeError::TooLong);
        }
        let VersionedValue { version, value } = self
            .decode_whole_text(text, player, true)
            .or_else(|error| self.decode_pasted_text(text, player, error))?;
        let as_written = if version < self.version() { Some(value.clone()) } else { None };
        let upgraded_value = self.upgrade_value(version, value).map_err(CodeError::UpgradeFailed)?;
        let mut unused_path = None;
        let value = serde_ignored::deserialize(upgraded_value, |path| unused_path = Some(path.to_string()))
            .map_err(|error| CodeError::WrongType { message: error.to_string() })?;
        if let Some(path) = unused_path {
            return Err(CodeError::UnusedField { path });
        }
        let (_, authenticator) = &self.versions[version as usize - 1];
        Ok(Decoded { value, version, is_authenticated: authenticator.is_some(), as_written })
    }

    fn get_newest_version(&self) -> (&Version, Option<&Authenticator>) {
        let (released, authenticator) = &self.versions[self.versions.len() - 1];
        (&released.version, authenticator.as_ref())
    }

    /// Serializes `value` and validates it against the newest version.
    fn validate_value<T: Serialize + ?Sized>(&self, value: &T) -> Result<Data, ValueError> {
        if self.has_optional_number {
            check_floats_are_finite(value)?;
        }
        let json = serde_json::to_value(value)
            .map_err(|error| ValueErrorKind::SerializationFailed { message: error.to_string() })?;
        let (version, _) = self.get_newest_version();
        version.root.parse_json(&json)
    }

    fn encode_data(
        &self,
        data: &Data,
        player: &str,
        set_number: Option<usize>,
    ) -> Result<String, ValueError> {
        if data.count_values() > MAX_VALUE_COUNT {
            return Err(ValueErrorKind::TooLarge.into());
        }
        let (version, authenticator) = self.get_newest_version();
        match (&version.format, authenticator) {
            (Format::Classic(classic), _) => {
                match classic.encode_value(&version.root, data, player, set_number, self.layout.group) {
                    Some(code) if code.len() <= MAX_BODY_DIGITS => Ok(code),
                    Some(_) => Err(ValueErrorKind::TooLarge.into()),
                    None => Err(ValueErrorKind::UnknownClassicSet.into()),
                }
            }
            (Format::Authenticated { alphabet, .. }, Some(authenticator)) if set_number.is_none() => {
                let Some(stack) = pack_value(&version.root, data) else {
                    return Err(ValueErrorKind::TooLarge.into());
                };
                let body = authenticator.sign_and_scramble(stack, player);
                if body.len() > MAX_BODY_DIGITS {
                    return Err(ValueErrorKind::TooLarge.into());
                }
                Ok(self.layout.format_code(alphabet, &body))
            }
            _ => Err(ValueErrorKind::UnknownClassicSet.into()),
        }
    }

    /// Converts `value` from `version` to the newest version.
    fn upgrade_value(&self, version: u32, mut value: Json) -> Result<Json, ValueError> {
        if version == self.version() {
            return Ok(value);
        }
        for (released, _) in &self.versions[version as usize..] {
            value = released.upgrade.upgrade_value(value);
        }
        // The round trip through `Data` sorts unordered lists and normalizes the representation of numbers.
        let (newest_version, _) = self.get_newest_version();
        let data = newest_version.root.parse_json(&value)?;
        Ok(newest_version.root.write_json(&data).unwrap_or(value))
    }
}
