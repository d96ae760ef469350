//! A dictionary-encoded *column* of strings or byte strings: all values at one path, such as `items[].name`.
//!
//! A column has *entries*, which are concatenated in one buffer, and an entry index for each value. The
//! stored form contains each distinct value once, in order of first occurrence. A column that is being built
//! may contain duplicate entries, which `write` removes.
//!
//! The serializer calls `push` for each value, `block_codec.rs` calls `write` and `read`, and the
//! deserializer calls `get`. The stored form uses three byte streams: `outline` for counts and encodings,
//! `text` for string bytes, and `planes` for numeric data, where a *plane* is the same byte of every value.

use std::hash::BuildHasher;
use std::ops::{Index, Range};

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashMapExt};
use uuid::Uuid;
use uuid::fmt::Hyphenated;

use super::decode::read_column;
use super::encode::write_column;
use super::encoding::Encoding;
use super::streams::{StreamReader, StreamWriter};
use crate::error::Result;
use crate::limits::RemainingBudget;
use crate::malformed::MalformedError;
use crate::wire::write_size;

/// Implemented for `String` and `Vec<u8>`.
pub(crate) trait StringBuffer:
    Default + AsRef<[u8]> + Index<Range<usize>, Output: AsRef<[u8]>>
{
    fn append(&mut self, value: &Self::Output);
    /// Returns `None` unless `bytes` are valid for this type and can be sliced at each of `offsets`.
    fn from_bytes(bytes: Vec<u8>, offsets: &[usize]) -> Option<Self>;
}

impl StringBuffer for String {
    fn append(&mut self, value: &str) {
        self.push_str(value);
    }

    fn from_bytes(bytes: Vec<u8>, offsets: &[usize]) -> Option<Self> {
        let text = String::from_utf8(bytes).ok()?;
        if offsets.iter().all(|&offset| text.is_char_boundary(offset)) { Some(text) } else { None }
    }
}

impl StringBuffer for Vec<u8> {
    fn append(&mut self, value: &[u8]) {
        self.extend_from_slice(value);
    }

    fn from_bytes(bytes: Vec<u8>, _: &[usize]) -> Option<Self> {
        Some(bytes)
    }
}

const ENTRY_CACHE_SIZE: usize = 2048;

/// The entries are stored as a column of sizes, with their bytes in the text stream.
const PLAIN_ENCODING: u8 = 0;
/// Every entry is a lowercase, hyphenated UUID. Their bytes are stored as 16 planes.
const UUID_ENCODING: u8 = 1;

#[derive(Clone)]
pub(crate) struct StringColumn<T> {
    buffer: T,
    /// Entry `n` is `buffer[offsets[n]..offsets[n + 1]]`.
    offsets: Vec<usize>,
    /// The entry index of each value. Empty in a column that is built without `entry_cache`, where value `n`
    /// is entry `n`.
    entry_indices: Vec<u32>,
    /// The index of the latest entry for each hash slot. Empty unless [`Self::with_entry_cache`] created the
    /// column. An index may be stale or truncated, so a hit is verified by comparing the bytes.
    entry_cache: Vec<u16>,
}

impl<T: Default> Default for StringColumn<T> {
    fn default() -> Self {
        Self { buffer: T::default(), offsets: vec![0], entry_indices: Vec::new(), entry_cache: Vec::new() }
    }
}

impl<T: StringBuffer> StringColumn<T> {
    /// Returns value `index` of a column that was read.
    #[inline]
    pub fn get(&self, index: usize) -> Option<&T::Output> {
        let entry = *self.entry_indices.get(index)? as usize;
        Some(&self.buffer[self.offsets[entry]..self.offsets[entry + 1]])
    }

    /// Iterates over the values of a column that was read.
    pub fn iter(&self) -> impl Iterator<Item = &T::Output> {
        self.entry_indices
            .iter()
            .map(|&entry| &self.buffer[self.offsets[entry as usize]..self.offsets[entry as usize + 1]])
    }

    #[inline]
    fn get_entry_bytes(&self, entry: u32) -> &[u8] {
        &self.buffer.as_ref()[self.offsets[entry as usize]..self.offsets[entry as usize + 1]]
    }

    pub fn get_memory_usage(&self) -> usize {
        self.buffer.as_ref().len() + size_of_val(&*self.offsets) + size_of_val(&*self.entry_indices)
    }

    /// Returns the total size of all values in bytes, counting each duplicate.
    pub fn compute_expanded_size(&self) -> u64 {
        if self.entry_indices.is_empty() {
            return self.buffer.as_ref().len() as u64;
        }
        let get_size =
            |&entry: &u32| (self.offsets[entry as usize + 1] - self.offsets[entry as usize]) as u64;
        self.entry_indices.iter().map(get_size).fold(0, u64::saturating_add)
    }

    /// Writes the column. One that was built with [`Self::push`] is deduplicated first.
    pub fn write(&self, streams: &mut StreamWriter) {
        let may_have_duplicates = self.entry_indices.is_empty() || !self.entry_cache.is_empty();
        if may_have_duplicates {
            return self.to_deduplicated().write(streams);
        }
        let entry_count = self.offsets.len() - 1;
        write_size(&mut streams.outline, entry_count);
        let uuids: Option<Vec<Uuid>> =
            (0..entry_count as u32).map(|entry| parse_canonical_uuid(self.get_entry_bytes(entry))).collect();
        if let Some(uuids) = uuids {
            streams.outline.push(UUID_ENCODING);
            for byte_index in 0..16 {
                streams.write_plane(uuids.iter().map(|uuid| uuid.as_bytes()[byte_index]));
            }
        } else {
            streams.outline.push(PLAIN_ENCODING);
            let sizes: Vec<u64> = self.offsets.windows(2).map(|range| (range[1] - range[0]) as u64).collect();
            write_column(streams, &sizes, Encoding::FIRST_FOR_INTEGERS);
            streams.text.extend_from_slice(self.buffer.as_ref());
        }
        // If all values are distinct, value `n` is entry `n`, and the indices are omitted.
        if entry_count < self.entry_indices.len() {
            write_column(streams, &self.entry_indices, Encoding::FIRST_FOR_INTEGERS);
        }
    }

    /// Reads a column of `value_count` values. Subtracts their size, duplicates included, from `budget`, the
    /// memory that decoding may still allocate.
    pub fn read(streams: &mut StreamReader, value_count: usize, budget: &RemainingBudget) -> Result<Self> {
        let entry_count = streams.outline.read_count(value_count.min(u32::MAX as usize))?;
        let (bytes, offsets) = match streams.outline.read_byte()? {
            PLAIN_ENCODING => read_plain_entries(streams, entry_count)?,
            UUID_ENCODING => read_uuid_entries(streams, entry_count)?,
            code => return Err(MalformedError::UnknownStringEncoding { code }.into()),
        };
        let Some(buffer) = T::from_bytes(bytes, &offsets) else {
            return Err(MalformedError::InvalidString.into());
        };
        let entry_indices: Vec<u32> = if entry_count < value_count {
            read_column(streams, value_count, Encoding::FIRST_FOR_INTEGERS)?
        } else {
            (0..entry_count as u32).collect()
        };
        let max_index = entry_indices.iter().copied().fold(0, u32::max) as usize;
        if max_index >= entry_count {
            return Err(MalformedError::DictionaryIndexOutOfRange { index: max_index, entry_count }.into());
        }
        let column = Self { buffer, offsets, entry_indices, entry_cache: Vec::new() };
        budget.charge(column.compute_expanded_size())?;
        Ok(column)
    }
}

/// Parses `text` only if formatting the UUID restores it exactly.
fn parse_canonical_uuid(text: &[u8]) -> Option<Uuid> {
    if text.len() != Hyphenated::LENGTH || text.iter().any(u8::is_ascii_uppercase) {
        return None;
    }
    Uuid::try_parse_ascii(text).ok()
}

/// Returns the concatenated entries and their `entry_count + 1` offsets.
fn read_plain_entries(streams: &mut StreamReader, entry_count: usize) -> Result<(Vec<u8>, Vec<usize>)> {
    let sizes = read_column::<u64>(streams, entry_count, Encoding::FIRST_FOR_INTEGERS)?;
    let mut total_size = 0u64;
    let end_offsets = sizes.iter().map(|&size| {
        total_size = total_size.saturating_add(size);
        total_size as usize
    });
    let offsets = [0].into_iter().chain(end_offsets).collect();
    let bytes = streams.text.read_bytes(usize::try_from(total_size).unwrap_or(usize::MAX))?;
    Ok((bytes.to_vec(), offsets))
}

/// Returns the concatenated entries as text, and their `entry_count + 1` offsets.
fn read_uuid_entries(streams: &mut StreamReader, entry_count: usize) -> Result<(Vec<u8>, Vec<usize>)> {
    // A UUID is stored as 16 bytes.
    let planes = streams.planes.read_bytes(entry_count.saturating_mul(16))?;
    let mut text = vec![0; entry_count * Hyphenated::LENGTH];
    for (entry, output) in text.chunks_exact_mut(Hyphenated::LENGTH).enumerate() {
        let bytes = std::array::from_fn(|byte_index| planes[byte_index * entry_count + entry]);
        Uuid::from_bytes(bytes).hyphenated().encode_lower(output);
    }
    Ok((text, (0..=entry_count).map(|entry| entry * Hyphenated::LENGTH).collect()))
}

/// The maximum size of a value that [`pack_short_value`] covers entirely.
const MAX_SHORT_VALUE_SIZE: usize = 32;

/// Returns the start and the end of `bytes`, which may overlap. Two values of one size, up to
/// `MAX_SHORT_VALUE_SIZE`, are equal if their results are, so comparing them needs no function call.
#[inline(always)]
fn pack_short_value(bytes: &[u8]) -> (u128, u128) {
    if let (Some(&start), Some(&end)) = (bytes.first_chunk(), bytes.last_chunk()) {
        (u128::from_le_bytes(start), u128::from_le_bytes(end))
    } else if let (Some(&start), Some(&end)) = (bytes.first_chunk(), bytes.last_chunk()) {
        (u64::from_le_bytes(start).into(), u64::from_le_bytes(end).into())
    } else if let (Some(&start), Some(&end)) = (bytes.first_chunk(), bytes.last_chunk()) {
        (u32::from_le_bytes(start).into(), u32::from_le_bytes(end).into())
    } else {
        (bytes.iter().fold(0, |bits, &byte| bits << 8 | u32::from(byte)).into(), 0)
    }
}

/// Methods for building a column during serialization.
impl<T: StringBuffer> StringColumn<T> {
    /// Returns an empty column that detects most duplicates in [`Self::push`], so that it copies fewer bytes.
    /// `capacity` is the expected number of values.
    pub fn with_entry_cache(capacity: usize) -> Self {
        Self {
            entry_indices: Vec::with_capacity(capacity),
            entry_cache: vec![0; ENTRY_CACHE_SIZE],
            ..Self::default()
        }
    }

    #[inline(always)]
    pub fn push(&mut self, value: &T::Output) {
        let bytes = value.as_ref();
        if bytes.len() > MAX_SHORT_VALUE_SIZE {
            return self.push_long_value(value);
        }
        let packed = pack_short_value(bytes);
        let is_equal = |entry: &[u8]| entry.len() == bytes.len() && pack_short_value(entry) == packed;
        self.push_with_hash(value, FixedState::default().hash_one(packed), is_equal);
    }

    #[inline(never)]
    fn push_long_value(&mut self, value: &T::Output) {
        let bytes = value.as_ref();
        self.push_with_hash(value, FixedState::default().hash_one(bytes), |entry| entry == bytes);
    }

    /// Pushes the index of the cached entry for `hash` if that `is_equal` to `value`, and otherwise a new
    /// entry.
    #[inline(always)]
    fn push_with_hash(&mut self, value: &T::Output, hash: u64, is_equal: impl Fn(&[u8]) -> bool) {
        let slot = hash as usize % ENTRY_CACHE_SIZE;
        if let Some(&entry) = self.entry_cache.get(slot)
            && let Some(&[start, end]) = self.offsets.get(usize::from(entry)..usize::from(entry) + 2)
            && self.buffer.as_ref().get(start..end).is_some_and(is_equal)
        {
            self.entry_indices.push(entry.into());
        } else {
            self.push_uncached_value(value, slot);
        }
    }

    #[inline(never)]
    fn push_uncached_value(&mut self, value: &T::Output, slot: usize) {
        if let Some(cached_entry) = self.entry_cache.get_mut(slot) {
            let entry = self.offsets.len() as u32 - 1;
            *cached_entry = entry as u16;
            self.entry_indices.push(entry);
        }
        self.append_entry(value);
    }

    fn append_entry(&mut self, value: &T::Output) {
        self.buffer.append(value);
        self.offsets.push(self.buffer.as_ref().len());
    }

    /// If there are at most 256 entries, removes the entry index of each value and returns it as a byte.
    pub fn take_narrow_indices(&mut self) -> Option<Vec<u8>> {
        let entry_count = self.offsets.len() - 1;
        if entry_count > 256 {
            return None;
        }
        Some(std::mem::take(&mut self.entry_indices).iter().map(|&entry| entry as u8).collect())
    }

    /// The inverse of [`Self::take_narrow_indices`].
    pub fn restore_narrow_indices(&mut self, indices: &[u8]) {
        self.entry_indices = indices.iter().map(|&entry| entry.into()).collect();
    }

    /// Returns a column of the same values in which all entries are distinct.
    fn to_deduplicated(&self) -> Self {
        let mut distinct = Self::default();
        let mut index_by_value = HashMap::<&[u8], u32>::with_capacity(self.offsets.len());
        let mut previous = None;
        let intern_entry = |range: &[usize]| {
            let value = &self.buffer[range[0]..range[1]];
            let bytes = value.as_ref();
            let new_index = match previous {
                // Consecutive duplicates skip the hash lookup.
                Some((previous_bytes, previous_index)) if previous_bytes == bytes => previous_index,
                _ => *index_by_value.entry(bytes).or_insert_with(|| {
                    distinct.append_entry(value);
                    distinct.offsets.len() as u32 - 2
                }),
            };
            previous = Some((bytes, new_index));
            new_index
        };
        let new_indices: Vec<u32> = self.offsets.windows(2).map(intern_entry).collect();
        distinct.entry_indices = if self.entry_indices.is_empty() {
            new_indices
        } else {
            self.entry_indices.iter().map(|&entry| new_indices[entry as usize]).collect()
        };
        distinct
    }
}

impl StringColumn<String> {
    /// Removes all values and keeps the capacity.
    pub fn clear(&mut self) {
        self.buffer.clear();
        self.offsets.truncate(1);
        self.entry_indices.clear();
    }
}
