//! Assembles a save file from its metadata and its encoded body.
//!
//! The body is the game's state: a `World`, or a *plain value* (any other serde value). Bytes are kept as
//! *pieces*, buffers whose concatenation is the content, so that they need not be copied.
//!
//! To reject decompression bombs, a load may use only an amount of memory that grows with the size of its
//! input (the *budget* of its `Limits`). Data that compresses too well for that is padded with zeros here.

use bytes::Bytes;
use savestone_format::{Encoded, Limits};
use serde::Serialize;

use super::header::{FLAG_WORLD, FileId, MAX_METADATA_BYTES, encode_header};
use super::metadata::{METADATA_LIMITS, Metadata};
use super::settings::FileSettings;
use crate::error::{Error, Result};

/// The encoded plain value or world that follows the metadata. A clone shares the bytes.
#[derive(Clone, Default)]
pub(crate) struct Body {
    pub pieces: Vec<Bytes>,
    /// The memory that decoding will charge against the limits.
    pub memory_cost: u64,
    pub is_world: bool,
}

impl From<Encoded> for Body {
    fn from(encoded: Encoded) -> Self {
        let pieces = encoded.pieces.into_iter().map(Bytes::from).collect();
        Self { pieces, memory_cost: encoded.memory_cost, is_world: false }
    }
}

/// All bytes of a file that is ready to be stored. The first piece contains the whole header.
pub(crate) struct NewFile {
    pub pieces: Vec<Bytes>,
}

fn sum_lengths(pieces: &[Bytes]) -> u64 {
    pieces.iter().map(|piece| piece.len() as u64).sum()
}

/// Returns the zero bytes that raise `size` until the budget of `limits` covers `memory_cost`.
fn make_padding(limits: &Limits, memory_cost: u64, size: u64) -> Result<Vec<u8>> {
    Ok(vec![0; limits.compute_min_file_size(memory_cost)?.saturating_sub(size) as usize])
}

fn check_metadata_size(size: usize) -> Result<()> {
    if size > MAX_METADATA_BYTES {
        return Err(Error::MetadataTooLarge { size, max_size: MAX_METADATA_BYTES });
    }
    Ok(())
}

/// Encodes `metadata`, without encryption. Default metadata takes no bytes.
pub(crate) fn encode_metadata(metadata: &Metadata) -> Result<Vec<u8>> {
    if *metadata == Metadata::default() {
        return Ok(Vec::new());
    }
    let encoded = savestone_format::encode(metadata, &METADATA_LIMITS)?;
    let mut bytes = encoded.pieces.concat();
    bytes.extend(make_padding(&METADATA_LIMITS, encoded.memory_cost, bytes.len() as u64)?);
    check_metadata_size(bytes.len())?;
    Ok(bytes)
}

impl NewFile {
    /// Pads `body` so that it loads within `settings.limits`, and encrypts if `settings` has a key.
    pub fn assemble(mut body: Body, metadata: &Metadata, settings: &FileSettings) -> Result<Self> {
        let metadata_bytes = encode_metadata(metadata)?;
        let padding = make_padding(&settings.limits, body.memory_cost, sum_lengths(&body.pieces))?;
        body.pieces.push(padding.into());
        let flags = if body.is_world { FLAG_WORLD } else { 0 };
        #[cfg(feature = "encryption")]
        if let Some(key) = &settings.key {
            let flags = flags | super::header::FLAG_ENCRYPTED;
            let metadata_bytes = key.encrypt_message(&[metadata_bytes], &flags.to_le_bytes())?;
            check_metadata_size(metadata_bytes.len())?;
            body.pieces = vec![key.encrypt_message(&body.pieces, &metadata_bytes)?.into()];
            return Ok(Self::from_parts(flags, metadata_bytes, body.pieces));
        }
        Ok(Self::from_parts(flags, metadata_bytes, body.pieces))
    }

    fn from_parts(flags: u32, metadata_bytes: Vec<u8>, body_pieces: Vec<Bytes>) -> Self {
        let header = encode_header(flags, &metadata_bytes, &body_pieces);
        Self { pieces: [header.into(), metadata_bytes.into()].into_iter().chain(body_pieces).collect() }
    }

    /// Wraps the bytes of an existing file.
    pub fn from_bytes(bytes: Bytes) -> Self {
        Self { pieces: vec![bytes] }
    }

    pub fn get_id(&self) -> FileId {
        FileId::from_prefix(&self.pieces[0])
    }

    pub fn get_size(&self) -> u64 {
        sum_lengths(&self.pieces)
    }

    pub fn into_bytes(self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.get_size() as usize);
        // Each piece is freed as soon as it is copied, which halves the peak memory.
        for piece in self.pieces {
            bytes.extend_from_slice(&piece);
        }
        bytes
    }
}

/// Encodes `value` as the bytes of a save file, checksums included.
///
/// ```
/// let bytes = savestone::to_bytes(&("mage", 12))?;
/// assert_eq!(savestone::from_bytes::<(String, u8)>(&bytes)?, ("mage".to_owned(), 12));
/// # Ok::<(), savestone::Error>(())
/// ```
///
/// # Errors
/// [`Error::Value`] if its `Serialize` fails, or it is nested more deeply than the default [`Limits`] allow.
pub fn to_bytes<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>> {
    let settings = FileSettings::default();
    let body = savestone_format::encode(value, &settings.limits)?.into();
    Ok(NewFile::assemble(body, &Metadata::default(), &settings)?.into_bytes())
}
