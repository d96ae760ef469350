//! Authenticated encryption of a file's metadata and body, with XChaCha20-Poly1305.
//!
//! An encrypted message is a random nonce, the ciphertext, and then the authentication tag.

use std::{fmt, io};

use chacha20poly1305::aead::{Aead, AeadInPlace, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};

use crate::error::{Error, Result};

const NONCE_SIZE: usize = 24;
const TAG_SIZE: usize = 16;

/// The game's encryption key. A key that ships inside a game can be extracted, so it only deters editing.
///
/// ```
/// # use savestone::{Error, Key, Saves, store::MemoryStore};
/// let store = MemoryStore::default();
/// Saves::in_store(store.clone()).with_key(Key::new([7; 32])).save("quick", &120)?;
/// assert!(matches!(Saves::in_store(store).load::<u32>("quick"), Err(Error::NeedsKey)));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct Key([u8; 32]);

fn make_encryption_error(cause: impl fmt::Display) -> Error {
    Error::Store {
        action: "encrypt",
        location: "the save".to_owned(),
        error: io::Error::other(cause.to_string()),
    }
}

impl Key {
    /// Creates a key from `bytes`, which should be random.
    pub const fn new(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// Encrypts the concatenation of `pieces`. `associated_data` is authenticated, but is not in the result.
    pub(super) fn encrypt_message(
        &self,
        pieces: &[impl AsRef<[u8]>],
        associated_data: &[u8],
    ) -> Result<Vec<u8>> {
        let mut nonce = [0; NONCE_SIZE];
        getrandom::fill(&mut nonce).map_err(make_encryption_error)?;
        let plaintext_size: usize = pieces.iter().map(|piece| piece.as_ref().len()).sum();
        let mut message = Vec::with_capacity(NONCE_SIZE + plaintext_size + TAG_SIZE);
        message.extend(nonce);
        for piece in pieces {
            message.extend_from_slice(piece.as_ref());
        }
        let cipher = XChaCha20Poly1305::new(&self.0.into());
        let tag =
            cipher.encrypt_in_place_detached(&nonce.into(), associated_data, &mut message[NONCE_SIZE..]);
        message.extend(tag.map_err(make_encryption_error)?);
        Ok(message)
    }

    /// The inverse of [`Self::encrypt_message`]. It returns [`Error::WrongKey`] if authentication fails.
    pub(super) fn decrypt_message(&self, message: &[u8], associated_data: &[u8]) -> Result<Vec<u8>> {
        let (&nonce, ciphertext_and_tag) =
            message.split_first_chunk::<NONCE_SIZE>().ok_or(Error::WrongKey)?;
        XChaCha20Poly1305::new(&self.0.into())
            .decrypt(&nonce.into(), Payload { msg: ciphertext_and_tag, aad: associated_data })
            .map_err(|_| Error::WrongKey)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Key(…)")
    }
}
