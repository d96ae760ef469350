// The tags of the parts of a flattened value. `crates/savestone-wasm/src/tags.rs` has the same.

export const Tag = {
  Null: 0,
  /** The word of these three is the value. */
  Boolean: 1,
  Integer: 2,
  Float: 3,
  /** The word of these two is an index into `strings`. */
  BigInt: 4,
  String: 5,
  /** The word is an index into `byteArrays`. */
  Bytes: 6,
  /** The word is the number of elements, or of pairs of a key and a value, that follow. */
  Sequence: 7,
  Entries: 8,
  /** These three wrap the part that follows, so that it loads with its type. */
  MapVariant: 9,
  SetVariant: 10,
  DateVariant: 11,
} as const;
