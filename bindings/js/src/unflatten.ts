// Builds a value from the arrays that `flatten.ts` describes. `crates/savestone-wasm/src/to_js.rs` calls it.

import { Tag } from "./tags.js";

export function unflattenValue(
  tags: Uint8Array,
  words: Float64Array,
  strings: string[],
  byteArrays: Uint8Array[],
): unknown {
  let nextIndex = 0;

  function readArray(length: number): unknown[] {
    const array = [];
    for (let index = 0; index < length; index++) array.push(readValue());
    return array;
  }

  function readObject(entryCount: number): object {
    const object: Record<string, unknown> = {};
    for (let index = 0; index < entryCount; index++) {
      const key = readValue() as string;
      const value = readValue();
      // Assigning to this key would change the object's prototype.
      if (key === "__proto__")
        Object.defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });
      else object[key] = value;
    }
    return object;
  }

  function readMap(): Map<unknown, unknown> {
    const map = new Map();
    const entryCount = words[nextIndex++] as number;
    for (let index = 0; index < entryCount; index++) map.set(readValue(), readValue());
    return map;
  }

  function readValue(): unknown {
    const word = words[nextIndex] as number;
    switch (tags[nextIndex++]) {
      case Tag.Boolean:
        return word !== 0;
      case Tag.Integer:
      case Tag.Float:
        return word;
      case Tag.BigInt:
        return BigInt(strings[word] as string);
      case Tag.String:
        return strings[word];
      case Tag.Bytes:
        return byteArrays[word];
      case Tag.Sequence:
        return readArray(word);
      case Tag.Entries:
        return readObject(word);
      case Tag.MapVariant:
        return readMap();
      case Tag.SetVariant:
        return new Set(readValue() as unknown[]);
      case Tag.DateVariant:
        return new Date(readValue() as number);
      default:
        return null;
    }
  }

  return readValue();
}
