//! Writes LEB128 varints, and reads varints and byte slices with bounds checks.
//!
//! No input makes a read panic: it returns a [`MalformedError`].

use crate::error::Result;
use crate::malformed::MalformedError;

pub(crate) fn write_varint(output: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        output.push(number as u8 | 0x80);
        number >>= 7;
    }
    output.push(number as u8);
}

pub(crate) fn write_size(output: &mut Vec<u8>, size: usize) {
    write_varint(output, size as u64);
}

/// Reads from the front of a byte slice. The field is the unread remainder.
#[derive(Clone, Copy)]
pub(crate) struct ByteReader<'a>(pub &'a [u8]);

impl<'a> ByteReader<'a> {
    pub fn read_bytes(&mut self, size: usize) -> Result<&'a [u8]> {
        match self.0.split_off(..size) {
            Some(bytes) => Ok(bytes),
            None => {
                Err(MalformedError::UnexpectedEnd { expected_size: size, remaining_size: self.0.len() }
                    .into())
            }
        }
    }

    pub fn read_byte(&mut self) -> Result<u8> {
        Ok(self.read_bytes(1)?[0])
    }

    pub fn read_varint(&mut self) -> Result<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.read_byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            // The tenth byte may contribute only bit 63.
            if byte < 0x80 && (shift < 63 || byte < 2) {
                return Ok(number);
            }
        }
        Err(MalformedError::VarintOverflow.into())
    }

    pub fn read_size(&mut self) -> Result<usize> {
        self.read_count(usize::MAX)
    }

    /// Reads a varint that must not exceed `max_count`.
    pub fn read_count(&mut self, max_count: usize) -> Result<usize> {
        let count = self.read_varint()?;
        if count > max_count as u64 {
            return Err(MalformedError::CountOutOfRange { count, max_count }.into());
        }
        Ok(count as usize)
    }

    /// Reads an index into a table of `length` entries.
    pub fn read_index(&mut self, length: usize) -> Result<u32> {
        let index = self.read_count(u32::MAX as usize)?;
        if index >= length {
            return Err(MalformedError::IndexOutOfRange { index, length }.into());
        }
        Ok(index as u32)
    }

    /// Reads the number of entries that follow. Each takes at least one byte, so the remaining size bounds
    /// it.
    pub fn read_entry_count(&mut self) -> Result<usize> {
        self.read_count(self.0.len())
    }

    /// Fails if unread bytes remain.
    pub fn check_fully_read(self) -> Result<()> {
        if !self.0.is_empty() {
            return Err(MalformedError::TrailingBytes { remaining_size: self.0.len() }.into());
        }
        Ok(())
    }
}
