//! Adds and removes the framing of a save file: the header with its checksums, and the documents' block
//! sizes.
//!
//! The fuzzer mutates uncompressed streams, and this module frames them, so that mutations are not rejected
//! by a checksum or by zstd. `docs/save-format.md` specifies the layout. Decoding assumes a valid file.
//!
//! A file is a header, a *head* with the metadata, and a *body* with the saved data: one document, or several
//! for a *world* (a save with levels). A *document* is one encoded value, in *blocks*. A block has three
//! *streams*: the *outline* (structure), the *planes* (numbers) and the *text*. They are stored in two
//! *segments*, each of which may be a zstd frame.

use xxhash_rust::xxh3::xxh3_64;

pub const HEADER_SIZE: usize = 40;
/// The memory cost that every encoded document declares: the bytes that a reader may allocate for it.
pub const DECLARED_MEMORY_COST: usize = 2 << 20;
/// The nesting depth that every encoded document declares.
const DECLARED_DEPTH: usize = 40;
const MAGIC_AND_VERSION: &[u8] = b"\x89SAVE\r\n\x01";

/// The uncompressed streams of one block: its outline, planes and text.
pub type BlockStreams<'a> = [&'a [u8]; 3];

fn encode_varint(mut number: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}

fn read_varint(input: &mut &[u8]) -> usize {
    let last_index = input.iter().position(|&byte| byte < 0x80).unwrap();
    let bytes = input.split_off(..=last_index).unwrap();
    bytes.iter().rev().fold(0, |number, byte| number << 7 | usize::from(byte & 0x7f))
}

/// Returns a segment that stores `bytes` uncompressed, which equal size and stored size indicate.
fn encode_segment(bytes: &[u8]) -> Vec<u8> {
    let size = encode_varint(bytes.len());
    [&size, &size, bytes].concat()
}

/// Reads a segment from the front of `input`, and returns its uncompressed bytes.
fn read_segment(input: &mut &[u8]) -> Vec<u8> {
    let size = read_varint(input);
    let stored_size = read_varint(input);
    let stored_bytes = input.split_off(..stored_size).unwrap();
    if size == stored_size {
        stored_bytes.to_vec()
    } else {
        zstd::bulk::decompress(stored_bytes, size).unwrap()
    }
}

fn encode_block(&[outline, planes, text]: &BlockStreams) -> Vec<u8> {
    [encode_varint(outline.len()), encode_segment(&[outline, planes].concat()), encode_segment(text)].concat()
}

/// Returns a document that consists of `blocks`, uncompressed.
pub fn encode_document(blocks: &[BlockStreams]) -> Vec<u8> {
    let encoded_blocks: Vec<Vec<u8>> = blocks.iter().map(encode_block).collect();
    let mut document = [DECLARED_DEPTH, DECLARED_MEMORY_COST, blocks.len()].map(encode_varint).concat();
    for block in &encoded_blocks {
        document.extend(encode_varint(block.len()));
    }
    document.extend(encoded_blocks.concat());
    document
}

/// Returns the outline, planes and text of each block of `document`. It is the inverse of
/// [`encode_document`].
pub fn extract_streams(mut document: &[u8]) -> Vec<Vec<u8>> {
    let input = &mut document;
    let _depth = read_varint(input);
    let _memory_cost = read_varint(input);
    let block_count = read_varint(input);
    for _ in 0..block_count {
        let _block_size = read_varint(input);
    }
    let mut streams = Vec::new();
    for _ in 0..block_count {
        let outline_size = read_varint(input);
        let mut outline = read_segment(input);
        let planes = outline.split_off(outline_size);
        let text = read_segment(input);
        streams.extend([outline, planes, text]);
    }
    streams
}

/// Returns an unencrypted file with valid checksums. `head` is the metadata document, or empty.
pub fn encode_file(head: &[u8], body: &[u8], is_world: bool) -> Vec<u8> {
    let file_size = (HEADER_SIZE + head.len() + body.len()) as u64;
    let mut file = MAGIC_AND_VERSION.to_vec();
    file.extend(file_size.to_le_bytes());
    file.extend(xxh3_64(body).to_le_bytes());
    file.extend((head.len() as u32).to_le_bytes());
    file.extend(u32::from(is_world).to_le_bytes());
    let header_checksum = xxh3_64(&[&file, head].concat());
    [&file, &header_checksum.to_le_bytes()[..], head, body].concat()
}

/// Returns the head and the body of `file`.
pub fn split_head_and_body(file: &[u8]) -> (&[u8], &[u8]) {
    let head_size = u32::from_le_bytes(file[24..28].try_into().unwrap());
    file[HEADER_SIZE..].split_at(head_size as usize)
}
