//! Decodes a document into a serde type: sets up the stack and the pipeline, and deserializes the root block.
//!
//! A *document* is the bytes of one encoded value, in separately compressed *blocks*. Block 0 has the root
//! value, and the others continue long collections. The *pipeline* decompresses them on worker threads.
//! `budget` is the memory and nesting depth that are allowed for the file.
//!
//! A struct whose stored fields equal those of the target type is first offered to its visitor as a sequence,
//! which is faster than a map. If a visitor rejects that, the document is decoded again with all structs as
//! maps.

use std::cell::Cell;

use serde::de::{DeserializeOwned, IgnoredAny};

use super::deserializer::deserialize_root;
use super::error::{self, DeserializeError};
use super::node_deserializer::STACK_CHECK_INTERVAL;
use super::open_block::OpenBlock;
use super::session::{BlockDecoder, Session};
use crate::document::Document;
use crate::error::Result;
use crate::limits::Budget;
use crate::path::Path;
use crate::pipeline::run_with_pipeline;
use crate::stack::run_with_stack;
use crate::unused_fields::Leftovers;

/// The stack that is reserved for each nesting level of a document that is too shallow to reach the
/// deserializer's periodic stack check. It is small, so that a typical thread needs no temporary stack.
const SHALLOW_STACK_BYTES_PER_LEVEL: usize = 16 << 10;
/// The same for a deeper document. It covers types with large stack frames, and the free stack
/// (`MIN_REMAINING_STACK_BYTES`) without which the check fails.
const DEEP_STACK_BYTES_PER_LEVEL: usize = 256 << 10;

/// Decodes a document as `T`, and returns the value and the stored fields that `T` did not use.
///
/// Fields and variants are matched by name. A number is converted to another type only if that is lossless.
///
/// ```
/// use savestone_format::{Limits, decode, encode};
///
/// let bytes = encode(&(7u8, "door"), &Limits::DEFAULT)?.pieces.concat();
/// let budget = Limits::DEFAULT.budget(bytes.len());
/// let (value, _) = decode::<(f32, Option<String>)>(&bytes, &budget)?;
/// assert_eq!(value, (7.0, Some("door".to_owned())));
/// # Ok::<(), savestone_format::Error>(())
/// ```
///
/// # Errors
/// - [`ErrorKind::Malformed`](crate::ErrorKind::Malformed) if `bytes` are not a valid document.
/// - [`ErrorKind::OverBudget`](crate::ErrorKind::OverBudget) or
///   [`ErrorKind::TooDeep`](crate::ErrorKind::TooDeep) if the document exceeds `budget`.
/// - [`ErrorKind::Mismatch`](crate::ErrorKind::Mismatch) if a stored value does not convert to its type in
///   `T`.
pub fn decode<T: DeserializeOwned>(bytes: &[u8], budget: &Budget) -> Result<(T, Leftovers)> {
    let mut value = None;
    let report = decode_document(&Document::parse(bytes, budget)?, budget, &mut |block| {
        value = Some(deserialize_root(block)?);
        Ok(())
    })?;
    Ok((value.expect("a successful pass has set `value`"), report.unused_fields))
}

/// Returns, for each block of `document`, the path of its root within the whole value.
pub(crate) fn find_block_root_paths(document: &Document, budget: &Budget) -> Result<Vec<Path>> {
    Ok(decode_document(document, budget, &mut |block| deserialize_root::<IgnoredAny>(block).map(drop))?
        .root_paths)
}

/// Deserializes the root of a block, and stores the value. It hides the value's type, so that the code around
/// it is compiled only once.
type DeserializeValue<'v> = &'v mut dyn for<'a> FnMut(&'a OpenBlock<'a>) -> error::Result<()>;

struct DecodingReport {
    unused_fields: Leftovers,
    root_paths: Vec<Path>,
}

fn decode_document(
    document: &Document,
    budget: &Budget,
    deserialize_value: DeserializeValue,
) -> Result<DecodingReport> {
    let bytes_per_level = if document.depth < STACK_CHECK_INTERVAL {
        SHALLOW_STACK_BYTES_PER_LEVEL
    } else {
        DEEP_STACK_BYTES_PER_LEVEL
    };
    run_with_stack(document.depth, bytes_per_level, || {
        let reads_structs_by_name = Cell::new(false);
        match run_decoding_pass(document, budget, &reads_structs_by_name, deserialize_value) {
            Err(_) if reads_structs_by_name.get() => {
                run_decoding_pass(document, budget, &reads_structs_by_name, deserialize_value)
            }
            result => result,
        }
    })
}

/// Decodes `document` once. Sets `reads_structs_by_name` if a visitor rejects a struct as a sequence.
fn run_decoding_pass(
    document: &Document,
    budget: &Budget,
    reads_structs_by_name: &Cell<bool>,
    deserialize_value: DeserializeValue,
) -> Result<DecodingReport> {
    let decoder = BlockDecoder::new(document);
    run_with_pipeline(&|index| decoder.decode_block(index), |pipeline| {
        let session = Session::new(&decoder, pipeline, budget, reads_structs_by_name);
        session.submit_upcoming_blocks();
        let root_block = OpenBlock::new(decoder.decode_block(0)?, &session, Path::default(), document.depth);
        deserialize_value(&root_block).map_err(DeserializeError::into_error)?;
        root_block.finish_reading().map_err(DeserializeError::into_error)?;
        let root_paths = session.finish_document()?;
        Ok(DecodingReport { unused_fields: session.unused_fields.take(), root_paths })
    })
}
