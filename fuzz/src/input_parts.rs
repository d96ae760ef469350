//! Splits one fuzzer input into several byte strings.
//!
//! Parts are delimited by a separator and not by length prefixes, so a mutation that inserts or deletes
//! bytes in one part leaves the other parts intact.

/// Invalid UTF-8, so it does not occur in the text of a seed.
pub const PART_SEPARATOR: &[u8] = b"\xf5\xc7\xf5";

/// Splits `input` at each [`PART_SEPARATOR`]. The result has at least one part.
pub fn split_parts(mut input: &[u8]) -> Vec<&[u8]> {
    let mut parts = Vec::new();
    while let Some(part_end) = input.windows(PART_SEPARATOR.len()).position(|window| window == PART_SEPARATOR)
    {
        parts.push(&input[..part_end]);
        input = &input[part_end + PART_SEPARATOR.len()..];
    }
    parts.push(input);
    parts
}
