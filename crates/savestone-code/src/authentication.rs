//! Binds a packed value to a version, a player and a secret, and scrambles its digits.
//!
//! `Codec` calls this module for each *code*, the text that a player types to restore progress. The *packed
//! value* is the saved data as one big integer (`DigitStack`), written in digits whose *radix* is the size of
//! the alphabet. A *version* is a numbered revision of the game's schema, and the *lock file* records all
//! versions.
//!
//! The *plaintext* is a header that encodes the version, followed by the digits of the packed value. The
//! *tag* is the keyed BLAKE3 hash of the player and the plaintext, and it seeds the masks that scramble the
//! plaintext. The *body* is the scrambled plaintext followed by the tag.
//!
//! The header is masked only with the last digit of the body, so the version can be read without a key.
//! This distinguishes a code of a newer version from a forged one.

use num_bigint::BigUint;
use unicode_normalization::UnicodeNormalization;

use crate::pack::DigitStack;

/// The number of version classes in the first digit, if the radix is at least this large. Each class but the
/// last is one version number, and the last means that extension digits follow.
const MAX_VERSION_CLASSES: u8 = 8;
/// The first byte of the hash input separates the two uses of the key.
const TAG_DOMAIN: u8 = 0;
const MASK_DOMAIN: u8 = 1;

/// Derives the key of a version from its secret and its checksum in the lock file.
///
/// Because the checksum covers the layout, a code fails authentication under a different lock file instead
/// of being decoded incorrectly.
pub(crate) fn derive_key(secret: &str, version_checksum: &str) -> [u8; 32] {
    let secret_length = (secret.len() as u32).to_le_bytes();
    let material = [&secret_length, secret.as_bytes(), version_checksum.as_bytes()].concat();
    blake3::derive_key("savestone code key 1", &material)
}

/// Returns 16 hex digits that identify `secret` in the lock file without disclosing it.
pub(crate) fn compute_fingerprint(secret: &str) -> String {
    let hash = blake3::Hash::from(blake3::derive_key("savestone secret fingerprint 1", secret.as_bytes()));
    hash.to_hex()[..16].to_owned()
}

/// Returns the minimum number of digits of `radix` that have at least `2^tag_bits` combinations.
pub(crate) fn count_tag_digits(radix: u8, tag_bits: u32) -> usize {
    let max_tag = (BigUint::from(1u8) << tag_bits) - 1u8;
    max_tag.to_radix_le(radix.into()).len()
}

/// Returns the number of version classes. The first digit is `class + class_count × payload`.
fn count_version_classes(radix: u8) -> u8 {
    radix.min(MAX_VERSION_CLASSES)
}

/// Returns the radix of the payload in the first digit, which is one digit of the packed value.
pub(crate) fn get_first_payload_radix(radix: u8) -> u8 {
    radix / count_version_classes(radix)
}

/// Returns the class of `version`, and the extension digits that follow the first digit.
///
/// A version below the class count has the class `version - 1` and no extension. Any other has the last
/// class and a variable-length integer, in which a digit of at least `radix / 2` means that more follow.
fn encode_version(radix: u8, version: u32) -> (u8, Vec<u8>) {
    let class_count = count_version_classes(radix);
    let Some(mut remainder) = version.checked_sub(class_count.into()) else {
        return (version as u8 - 1, Vec::new());
    };
    let first_continuation_digit = u32::from(radix / 2);
    let continuation_radix = u32::from(radix) - first_continuation_digit;
    let mut extension = Vec::new();
    while remainder >= first_continuation_digit {
        remainder -= first_continuation_digit;
        extension.push((first_continuation_digit + remainder % continuation_radix) as u8);
        remainder /= continuation_radix;
    }
    extension.push(remainder as u8);
    (class_count - 1, extension)
}

/// Returns the number of digits in the header: the first digit and the extension of `version`.
pub(crate) fn count_header_digits(radix: u8, version: u32) -> usize {
    let (_, extension) = encode_version(radix, version);
    1 + extension.len()
}

/// Returns the unauthenticated version in `body`, or `None` if it is truncated or overflows a `u64`.
pub(crate) fn decode_version(radix: u8, body: &[u8]) -> Option<u64> {
    let (&mask, masked_digits) = body.split_last()?;
    let mut digits = masked_digits.iter().map(|digit| u64::from((digit + radix - mask) % radix));
    let class_count = u64::from(count_version_classes(radix));
    let mut version = digits.next()? % class_count + 1;
    if version < class_count {
        return Some(version);
    }
    let first_continuation_digit = u64::from(radix / 2);
    let mut weight = 1u64;
    loop {
        let digit = digits.next()?;
        version = version.checked_add(weight.checked_mul(digit)?)?;
        if digit < first_continuation_digit {
            return Some(version);
        }
        weight = weight.checked_mul(u64::from(radix) - first_continuation_digit)?;
    }
}

/// The key and parameters with which one version's codes are signed and verified.
///
/// [`CodecParts`](crate::parts::CodecParts) has an example.
pub struct Authenticator {
    /// The BLAKE3 key. Anyone who has it can forge codes of this version.
    pub key: [u8; 32],
    /// The size of the alphabet.
    pub radix: u8,
    /// The number of digits in the tag.
    pub tag_digits: usize,
    /// The 1-based version number.
    pub version: u32,
}

impl Authenticator {
    /// Returns the tag's digits. `player` is trimmed and normalized to NFC first.
    fn compute_tag(&self, player: &str, plaintext: &[u8]) -> Vec<u8> {
        let player = player.trim();
        let player: &str = if player.is_ascii() { player } else { &player.nfc().collect::<String>() };
        let mut hasher = blake3::Hasher::new_keyed(&self.key);
        hasher
            .update(&[TAG_DOMAIN])
            .update(&(player.len() as u32).to_le_bytes())
            .update(player.as_bytes())
            .update(plaintext);
        let mut words = vec![[0; 4]; self.tag_digits];
        hasher.finalize_xof().fill(words.as_flattened_mut());
        // The top bit is cleared so that scripts with signed 32-bit integers get the same remainder.
        words
            .iter()
            .map(|&word| ((u32::from_le_bytes(word) & 0x7fff_ffff) % u32::from(self.radix)) as u8)
            .collect()
    }

    /// Returns a mask for each of `length` plaintext digits: the last digit of `tag` for the first
    /// `header_length` digits, and a keystream that `tag` seeds for the others.
    fn generate_masks(&self, tag: &[u8], header_length: usize, length: usize) -> impl Iterator<Item = u8> {
        let mut bytes = vec![tag[tag.len() - 1]; length];
        let mut keystream =
            blake3::Hasher::new_keyed(&self.key).update(&[MASK_DOMAIN]).update(tag).finalize_xof();
        keystream.fill(&mut bytes[header_length..]);
        bytes.into_iter().map(|byte| byte % self.radix)
    }

    /// Returns the body of the code for the packed value in `stack`.
    pub(crate) fn sign_and_scramble(&self, mut stack: DigitStack, player: &str) -> Vec<u8> {
        let (class, extension) = encode_version(self.radix, self.version);
        let first_payload = stack.pop_digit(get_first_payload_radix(self.radix).into()) as u8;
        let first_digit = class + count_version_classes(self.radix) * first_payload;
        let mut body = [&[first_digit], &extension[..]].concat();
        let header_length = body.len();
        if stack.number != BigUint::ZERO {
            body.extend(stack.number.to_radix_le(self.radix.into()));
        }
        let tag = self.compute_tag(player, &body);
        let masks = self.generate_masks(&tag, header_length, body.len());
        for (digit, mask) in body.iter_mut().zip(masks) {
            *digit = (*digit + mask) % self.radix;
        }
        body.extend(&tag);
        body
    }

    /// Returns the packed value in `body`, or `None` if the tag is wrong or the digits are not canonical.
    pub(crate) fn unscramble_and_verify(&self, body: &[u8], player: &str) -> Option<DigitStack> {
        let header_length = count_header_digits(self.radix, self.version);
        if body.len() < header_length + self.tag_digits {
            return None;
        }
        let (scrambled, tag) = body.split_at(body.len() - self.tag_digits);
        let masks = self.generate_masks(tag, header_length, scrambled.len());
        let plaintext: Vec<u8> = scrambled
            .iter()
            .zip(masks)
            .map(|(digit, mask)| (digit + self.radix - mask) % self.radix)
            .collect();
        // The comparison takes constant time, so that a server's response time does not leak the tag.
        if !constant_time_eq::constant_time_eq(&self.compute_tag(player, &plaintext), tag) {
            return None;
        }
        let first_payload = plaintext[0] / count_version_classes(self.radix);
        let first_payload_radix = get_first_payload_radix(self.radix);
        let value_digits = &plaintext[header_length..];
        let has_leading_zero = value_digits.last() == Some(&0);
        if first_payload >= first_payload_radix || has_leading_zero {
            return None;
        }
        let mut stack = DigitStack::new(BigUint::from_radix_le(value_digits, self.radix.into())?);
        stack.push_digit(first_payload.into(), first_payload_radix.into());
        Some(stack)
    }
}
