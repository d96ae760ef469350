//! The three streams of a block, and their compression.
//!
//! A *block* is a separately compressed part of an encoded value. It consists of *nodes*, one for each path
//! such as `walls[].health`, whose values are in arrays called *columns*. `block_codec.rs` fills a
//! `StreamWriter` to encode a block, and consumes a `StreamReader` to decode one.
//!
//! The *outline* describes the nodes and the encoding of each column, the *planes* contain the bytes of
//! numbers, and the *text* contains names and strings. They are separate because their statistics differ. A
//! stored block is the outline size, a segment with the outline and the planes, and a segment with the text.
//! A *segment* is an uncompressed size, a stored size, and a zstd frame, or raw bytes if the sizes are equal.

use std::cell::RefCell;
use std::io;

use zstd::bulk::Decompressor;
use zstd::stream::raw::{CParameter, Encoder, InBuffer, Operation, OutBuffer};

use crate::error::Result;
use crate::limits::RemainingBudget;
use crate::malformed::MalformedError;
use crate::wire::{ByteReader, write_size};

const NUMBER_ZSTD_LEVEL: i32 = 1;
const TEXT_ZSTD_LEVEL: i32 = 3;
/// For a block of many short columns, such as a level file, where column encodings find few of the patterns.
const HIGH_ZSTD_LEVEL: i32 = 7;
/// An outline of at least this size indicates many short columns.
const MIN_OUTLINE_SIZE_FOR_HIGH_LEVEL: usize = 4 << 10;
/// A larger block would take too long to compress at `HIGH_ZSTD_LEVEL`.
const MAX_BLOCK_SIZE_FOR_HIGH_LEVEL: usize = 256 << 10;
/// A plane of at least this size gets its own entropy tables. For a shorter one they cost more than they
/// save.
const MIN_SEPARATE_PLANE_SIZE: usize = 256;
/// A shorter segment is stored uncompressed, because zstd's fixed cost would exceed that of the rest of its
/// block.
const MIN_SIZE_TO_COMPRESS: usize = 192;

thread_local! {
    // The zstd contexts are reused, because creating one takes longer than compressing a small save.
    static ENCODER: RefCell<Option<Encoder<'static>>> = const { RefCell::new(None) };
    static DECODER: RefCell<Decompressor<'static>> = RefCell::default();
}

/// The streams of a block that is being encoded.
#[derive(Default)]
pub(crate) struct StreamWriter {
    pub outline: Vec<u8>,
    pub text: Vec<u8>,
    planes: Vec<u8>,
    /// Offsets in `planes` at which zstd starts new entropy tables, in ascending order.
    split_offsets: Vec<usize>,
}

impl StreamWriter {
    pub fn write_plane(&mut self, bytes: impl Iterator<Item = u8>) {
        let start = self.planes.len();
        self.planes.extend(bytes);
        if self.planes.len() - start >= MIN_SEPARATE_PLANE_SIZE {
            self.split_offsets.extend([start, self.planes.len()]);
        }
    }

    pub fn get_uncompressed_size(&self) -> usize {
        self.outline.len() + self.planes.len() + self.text.len()
    }

    /// Compresses the streams, and returns the stored block.
    pub fn into_block_bytes(mut self) -> Vec<u8> {
        self.split_offsets.push(self.planes.len());
        let mut number_pieces = Vec::with_capacity(1 + self.split_offsets.len());
        number_pieces.push(&self.outline[..]);
        let mut start = 0;
        for &end in &self.split_offsets {
            number_pieces.push(&self.planes[start..end]);
            start = end;
        }
        let uses_high_level = self.outline.len() >= MIN_OUTLINE_SIZE_FOR_HIGH_LEVEL
            && self.get_uncompressed_size() <= MAX_BLOCK_SIZE_FOR_HIGH_LEVEL;
        let number_level = if uses_high_level { HIGH_ZSTD_LEVEL } else { NUMBER_ZSTD_LEVEL };
        let text_level = if uses_high_level { HIGH_ZSTD_LEVEL } else { TEXT_ZSTD_LEVEL };

        let mut block = Vec::new();
        write_size(&mut block, self.outline.len());
        write_segment(&mut block, &number_pieces, number_level);
        write_segment(&mut block, &[&self.text], text_level);
        block
    }
}

/// Appends the concatenation of `pieces` to `block` as a segment, compressed if that is smaller.
fn write_segment(block: &mut Vec<u8>, pieces: &[&[u8]], level: i32) {
    let size = pieces.iter().map(|piece| piece.len()).sum();
    // An uncompressed segment is always valid, so a compression error, such as lack of memory, is ignored.
    let frame = if size >= MIN_SIZE_TO_COMPRESS { compress_pieces(pieces, size, level).ok() } else { None };
    let stored_pieces = match &frame {
        Some(frame) if frame.len() < size => &[&frame[..]],
        _ => pieces,
    };
    let stored_size = stored_pieces.iter().map(|piece| piece.len()).sum();
    // The additional 40 bytes are for the two sizes of both segments, as varints of up to 10 bytes.
    block.reserve_exact(stored_size + 40);
    write_size(block, size);
    write_size(block, stored_size);
    for piece in stored_pieces {
        block.extend_from_slice(piece);
    }
}

/// Compresses `pieces`, of `size` bytes in total, into one zstd frame with new entropy tables for each piece.
fn compress_pieces(pieces: &[&[u8]], size: usize, level: i32) -> io::Result<Vec<u8>> {
    let mut encoder = match ENCODER.take() {
        Some(encoder) => encoder,
        None => Encoder::new(level)?,
    };
    encoder.set_parameter(CParameter::CompressionLevel(level))?;
    encoder.set_pledged_src_size(Some(size as u64))?;
    let mut frame = Vec::with_capacity(zstd::zstd_safe::compress_bound(size) + 4 * pieces.len());
    let output = &mut OutBuffer::around(&mut frame);
    for (index, piece) in pieces.iter().enumerate() {
        let input = &mut InBuffer::around(piece);
        encoder.run(input, output)?;
        let is_last = index + 1 == pieces.len();
        let unwritten_size = if is_last { encoder.finish(output, true)? } else { encoder.flush(output)? };
        if unwritten_size > 0 || input.pos() < piece.len() {
            return Err(io::ErrorKind::WriteZero.into());
        }
    }
    ENCODER.set(Some(encoder));
    Ok(frame)
}

/// A block's streams after decompression.
pub(crate) struct DecompressedStreams {
    outline_size: usize,
    /// The outline, followed by the planes.
    numbers: Vec<u8>,
    text: Vec<u8>,
}

impl DecompressedStreams {
    pub fn new(block: &[u8], budget: &RemainingBudget) -> Result<Self> {
        let mut input = ByteReader(block);
        let outline_size = input.read_size()?;
        let numbers = read_segment(&mut input, budget)?;
        let text = read_segment(&mut input, budget)?;
        if outline_size > numbers.len() {
            return Err(MalformedError::OutlineTooLong { outline_size, segment_size: numbers.len() }.into());
        }
        input.check_fully_read()?;
        Ok(Self { outline_size, numbers, text })
    }

    pub fn create_reader(&self) -> StreamReader<'_> {
        let (outline, planes) = self.numbers.split_at(self.outline_size);
        StreamReader {
            outline: ByteReader(outline),
            planes: ByteReader(planes),
            text: ByteReader(&self.text),
        }
    }
}

/// Reads and decompresses a segment. Its size is first subtracted from `budget`, the memory that decoding may
/// still allocate.
fn read_segment(input: &mut ByteReader, budget: &RemainingBudget) -> Result<Vec<u8>> {
    let size = input.read_size()?;
    let stored_size = input.read_size()?;
    let stored = input.read_bytes(stored_size)?;
    budget.charge(size as u64)?;
    if stored_size == size {
        return Ok(stored.to_vec());
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size).map_err(|_| MalformedError::SegmentTooLarge { size })?;
    match DECODER.with_borrow_mut(|decoder| decoder.decompress_to_buffer(stored, &mut bytes)) {
        Ok(written) if written == size => Ok(bytes),
        _ => Err(MalformedError::DecompressionFailed { stored_size, size }.into()),
    }
}

/// The unread remainder of each stream of a block.
#[derive(Clone, Copy)]
pub(crate) struct StreamReader<'a> {
    pub outline: ByteReader<'a>,
    pub planes: ByteReader<'a>,
    pub text: ByteReader<'a>,
}

impl StreamReader<'_> {
    pub fn check_fully_read(self) -> Result<()> {
        self.outline.check_fully_read()?;
        self.planes.check_fully_read()?;
        self.text.check_fully_read()
    }
}
