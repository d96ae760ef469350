//! The first 40 bytes of a save file, and the checksums that they contain.
//!
//! A file is this header, the metadata (title, time, thumbnail and so on), and the body (the game's state).
//! The header is five little-endian 64-bit words: the magic bytes with the format version, the file size, the
//! body's checksum, the flags with the metadata size, and the checksum of the header and the metadata.
//!
//! `docs/save-format.md` specifies the layout. No function here needs the encryption key.

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use crate::error::{Damage, Error, Result};

/// The high bit and the line ending detect a transfer in text mode.
const MAGIC: &[u8; 7] = b"\x89SAVE\r\n";
const FORMAT_VERSION: u8 = 1;
const HEADER_SIZE: usize = 40;
/// Set if the body is a `World` (levels and their objects) and not a single serde value.
pub(super) const FLAG_WORLD: u32 = 1;
pub(super) const FLAG_ENCRYPTED: u32 = 2;
pub(super) const MAX_METADATA_BYTES: usize = 16 << 20;

/// Identifies the content of a file. It is a hash of the header, which contains the size and the
/// checksums of all other bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct FileId(pub u64);

impl FileId {
    /// Returns the id of the file that begins with `prefix`. The file may be damaged.
    pub fn from_prefix(prefix: &[u8]) -> Self {
        Self(xxh3_64(&prefix[..prefix.len().min(HEADER_SIZE)]))
    }
}

/// The header and the encoded metadata of a file, after their checksum has been verified.
pub(crate) struct FileHeader<'a> {
    /// The size of the whole file, as the header declares it.
    pub file_size: u64,
    pub(super) metadata_bytes: &'a [u8],
    pub(super) flags: u32,
    body_checksum: u64,
}

/// Returns the header as five little-endian words.
fn read_header_words(bytes: &[u8]) -> Result<[u64; 5]> {
    if !has_magic_bytes(bytes) {
        return Err(Damage::NotASave.into());
    }
    let header = bytes.first_chunk::<HEADER_SIZE>().ok_or(Damage::TruncatedHeader { size: bytes.len() })?;
    Ok(std::array::from_fn(|index| u64::from_le_bytes(header.as_chunks().0[index])))
}

/// Returns whether `bytes` begin as every save file does.
pub(super) fn has_magic_bytes(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// Hashes the header without its last word, which stores the result, and then `metadata_bytes`.
fn compute_header_checksum(header: &[u8], metadata_bytes: &[u8]) -> u64 {
    let mut hasher = Xxh3Default::new();
    hasher.update(&header[..HEADER_SIZE - 8]);
    hasher.update(metadata_bytes);
    hasher.digest()
}

/// Returns the header of a file that continues with `metadata_bytes` and then `body_pieces`.
pub(super) fn encode_header(flags: u32, metadata_bytes: &[u8], body_pieces: &[Bytes]) -> Vec<u8> {
    let mut body_hasher = Xxh3Default::new();
    let mut file_size = (HEADER_SIZE + metadata_bytes.len()) as u64;
    for piece in body_pieces {
        body_hasher.update(piece);
        file_size += piece.len() as u64;
    }
    let flags_and_metadata_size = u64::from(flags) << 32 | metadata_bytes.len() as u64;
    let words = [file_size, body_hasher.digest(), flags_and_metadata_size].map(u64::to_le_bytes);
    let mut header = [MAGIC, &[FORMAT_VERSION][..], words.as_flattened()].concat();
    header.extend(compute_header_checksum(&header, metadata_bytes).to_le_bytes());
    header
}

impl<'a> FileHeader<'a> {
    /// Returns the number of bytes that [`Self::parse`] needs, given a `prefix` of the file.
    pub fn get_required_length(prefix: &[u8]) -> Result<usize> {
        let metadata_size = read_header_words(prefix)?[3] as u32 as usize;
        Ok(HEADER_SIZE + metadata_size.min(MAX_METADATA_BYTES))
    }

    /// Verifies the header and the metadata at the start of `bytes`, but not the body.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let [_, file_size, body_checksum, flags_and_metadata_size, checksum] = read_header_words(bytes)?;
        let metadata_bytes =
            bytes.get(HEADER_SIZE..Self::get_required_length(bytes)?).ok_or(Damage::Checksum)?;
        if compute_header_checksum(bytes, metadata_bytes) != checksum {
            return Err(Damage::Checksum.into());
        }
        let flags = (flags_and_metadata_size >> 32) as u32;
        if bytes[MAGIC.len()] != FORMAT_VERSION || flags > FLAG_WORLD | FLAG_ENCRYPTED {
            return Err(Error::NewerFormat);
        }
        Ok(Self { file_size, metadata_bytes, flags, body_checksum })
    }

    /// Verifies the size and every byte of the file `bytes`.
    pub fn verify_file(bytes: &'a [u8]) -> Result<Self> {
        let wrong_size = |expected| Damage::WrongSize { found: bytes.len() as u64, expected };
        let header = match Self::parse(bytes) {
            // A file that ends inside its metadata cannot match the checksum, but the cause is its size.
            Err(_) if Self::get_required_length(bytes)? > bytes.len() => {
                let declared_size = read_header_words(bytes)?[1];
                let is_truncated = declared_size > bytes.len() as u64;
                return Err(if is_truncated { wrong_size(declared_size) } else { Damage::Checksum }.into());
            }
            header => header?,
        };
        if header.file_size != bytes.len() as u64 {
            return Err(wrong_size(header.file_size).into());
        }
        if header.body_checksum != xxh3_64(header.get_body(bytes)) {
            return Err(Damage::Checksum.into());
        }
        Ok(header)
    }

    pub fn is_encrypted(&self) -> bool {
        self.flags & FLAG_ENCRYPTED != 0
    }

    /// Returns the bytes after the metadata. `bytes` is the file from which `self` was parsed.
    pub(super) fn get_body<'b>(&self, bytes: &'b [u8]) -> &'b [u8] {
        &bytes[HEADER_SIZE + self.metadata_bytes.len()..]
    }
}
