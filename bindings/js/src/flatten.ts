// Copies a value into the arrays of a `FlatValue`, and rejects one that would not be the same after a load.
//
// `crates/savestone-wasm/src/flat_value.rs` reads them, and `docs/javascript.md` specifies the types. The parts of
// the value are in pre-order, each with a tag and a word.

import { createArgumentError } from "./arguments.js";
import { Tag } from "./tags.js";

/** The maximum number of nested arrays and objects. A `Map` or a `Set` takes two of a file's 2,048 levels. */
const MAX_DEPTH = 1000;
const INITIAL_CAPACITY = 64;

export interface FlattenOptions {
  /** The maximum number of parts, counting each key. */
  maxPartCount?: number;
  /** Rejects a number that is not finite, or so large that it may have been rounded. */
  requiresExactNumbers?: boolean;
}

/** Returns whether `prototype` is null or `Object.prototype`. Unlike a comparison, it works for another frame too. */
function isRootPrototype(prototype: object | null): boolean {
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

class Flattener {
  tags = new Uint8Array(INITIAL_CAPACITY);
  words = new Float64Array(INITIAL_CAPACITY);
  partCount = 0;
  readonly indexByString = new Map<string, number>();
  readonly byteArrays: Uint8Array[] = [];
  /** The key or index at each depth of the part that is being added. */
  readonly #keys: unknown[] = [];
  readonly #options: FlattenOptions;

  constructor(options: FlattenOptions) {
    this.#options = options;
  }

  #createError(depth: number, description: string): Error {
    const formatStep = (key: unknown) =>
      typeof key === "string" && /^\w+$/.test(key)
        ? `.${key}`
        : `[${typeof key === "object" ? "…" : String(key)}]`;
    const path = this.#keys.slice(0, depth).map(formatStep).join("").replace(/^\./, "");
    return createArgumentError(`${path || "the value"} is ${description}`);
  }

  #addPart(tag: number, word: number): void {
    if (this.partCount === this.tags.length) this.#growArrays();
    this.tags[this.partCount] = tag;
    this.words[this.partCount++] = word;
  }

  #growArrays(): void {
    const { maxPartCount = Number.POSITIVE_INFINITY } = this.#options;
    if (this.partCount >= maxPartCount)
      throw createArgumentError(`the value has more than ${maxPartCount} parts`);
    const [tags, words] = [this.tags, this.words];
    const capacity = Math.min(2 * this.partCount, maxPartCount);
    this.tags = new Uint8Array(capacity);
    this.words = new Float64Array(capacity);
    this.tags.set(tags);
    this.words.set(words);
  }

  #addText(tag: number, text: string, depth: number): void {
    let index = this.indexByString.get(text);
    if (index === undefined) {
      if (!text.isWellFormed())
        throw this.#createError(
          depth,
          "a string with half of a surrogate pair, as when it is cut inside an emoji",
        );
      index = this.indexByString.size;
      this.indexByString.set(text, index);
    }
    this.#addPart(tag, index);
  }

  #addNumber(number: number, depth: number): void {
    if (this.#options.requiresExactNumbers && !(Math.abs(number) <= Number.MAX_SAFE_INTEGER)) {
      const reason = Number.isFinite(number) ? "may have been rounded; pass a bigint" : "is not finite";
      throw this.#createError(depth, `${number}, which ${reason}`);
    }
    this.#addPart(Number.isSafeInteger(number) && !Object.is(number, -0) ? Tag.Integer : Tag.Float, number);
  }

  #addArray(array: unknown[], depth: number): void {
    const length = array.length;
    this.#addPart(Tag.Sequence, length);
    for (let index = 0; index < length; index++) {
      this.#keys[depth] = index;
      this.addValue(array[index], depth + 1);
    }
  }

  #addPlainObject(object: Record<string, unknown>, depth: number): void {
    const headerIndex = this.partCount;
    let entryCount = 0;
    this.#addPart(Tag.Entries, 0);
    for (const key of Object.keys(object)) {
      const value = object[key];
      if (value === undefined) continue;
      this.#keys[depth] = key;
      this.#addText(Tag.String, key, depth + 1);
      this.addValue(value, depth + 1);
      entryCount++;
    }
    this.words[headerIndex] = entryCount;
  }

  #addMap(entries: [unknown, unknown][], depth: number): void {
    // Any other map loads as a `Map` without the variant, which Rust's map types could not read.
    if (entries.every(([key]) => typeof key === "string")) this.#addPart(Tag.MapVariant, 0);
    this.#addPart(Tag.Entries, entries.length);
    for (const [key, value] of entries) {
      this.#keys[depth] = key;
      this.addValue(key, depth + 1);
      this.addValue(value, depth + 1);
    }
  }

  #addObject(object: object, depth: number): void {
    if (depth === MAX_DEPTH)
      throw createArgumentError(`the value contains itself, or is nested more than ${MAX_DEPTH} levels deep`);
    const prototype = Object.getPrototypeOf(object);
    if (isRootPrototype(prototype)) {
      this.#addPlainObject(object as Record<string, unknown>, depth);
      return;
    }
    // A subclass of `Array`, `Map` or `Set` would lose its own fields and methods.
    const isBuiltIn = isRootPrototype(Object.getPrototypeOf(prototype));
    if (isBuiltIn && Array.isArray(object)) {
      this.#addArray(object, depth);
    } else if (isBuiltIn && object instanceof Map) {
      this.#addMap([...object], depth);
    } else if (isBuiltIn && object instanceof Set) {
      this.#addPart(Tag.SetVariant, 0);
      this.#addArray([...object], depth);
    } else if (isBuiltIn && object instanceof Date) {
      this.#addPart(Tag.DateVariant, 0);
      this.#addPart(Tag.Float, object.getTime());
    } else if (object instanceof Uint8Array) {
      this.#addPart(Tag.Bytes, this.byteArrays.push(object) - 1);
    } else {
      throw this.#createError(
        depth,
        `an instance of ${prototype.constructor?.name}, which cannot be saved; convert it to a plain object or array`,
      );
    }
  }

  addValue(value: unknown, depth: number): void {
    if (typeof value === "number") this.#addNumber(value, depth);
    else if (typeof value === "string") this.#addText(Tag.String, value, depth);
    else if (value === null || value === undefined) this.#addPart(Tag.Null, 0);
    else if (typeof value === "object") this.#addObject(value, depth);
    else if (typeof value === "boolean") this.#addPart(Tag.Boolean, Number(value));
    else if (typeof value !== "bigint")
      throw this.#createError(depth, `a ${typeof value}, which cannot be saved`);
    else if (value >= -(2n ** 127n) && value < 2n ** 128n) this.#addText(Tag.BigInt, String(value), depth);
    else throw this.#createError(depth, "a bigint beyond 128 bits, which cannot be saved");
  }
}

/** Returns the arguments of the constructor of `FlatValue`. */
export function flattenValue(
  value: unknown,
  options: FlattenOptions = {},
): [Uint8Array, Float64Array, string[], Uint8Array[]] {
  const flattener = new Flattener(options);
  flattener.addValue(value, 0);
  const { tags, words, partCount, indexByString, byteArrays } = flattener;
  return [tags.subarray(0, partCount), words.subarray(0, partCount), [...indexByString.keys()], byteArrays];
}
