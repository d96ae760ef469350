// Save codes: short texts that encode a hero or a deck, and that detect typos.
//
// A schema is the TOML that declares a code's fields, and its lock file records each released version.

import instantiate, * as wasm from "../wasm/codes.js";
import { requireOptions, requireString } from "./arguments.js";
import { flattenValue } from "./flatten.js";
import { createLoader } from "./loader.js";

export * from "./common.js";

const loadModule = createLoader(
  "codes",
  () => new URL("../wasm/codes_bg.wasm", import.meta.url),
  instantiate,
);

/** A code holds 100,000 values. The rest is for the keys of objects, and for the object around each variant. */
const MAX_PART_COUNT = 400_000;

function copyValue(value: unknown): wasm.FlatValue {
  return new wasm.FlatValue(
    ...flattenValue(value, { maxPartCount: MAX_PART_COUNT, requiresExactNumbers: true }),
  );
}

/** The contents of a code. An integer is a `bigint` if a `number` cannot represent it exactly. */
export type CodeValue =
  null | boolean | number | bigint | string | CodeValue[] | { [field: string]: CodeValue };

/** The result of `Codec.decode`. */
export interface Decoded<T> {
  /** The value, upgraded to the newest version. */
  value: T;
  /** The version with which the code was made. */
  version: number;
  /** False for a code in the classic format, which anyone can forge. */
  isAuthenticated: boolean;
  /** The value before the upgrade, or null for a code of the newest version. */
  asWritten: CodeValue;
}

/** The share of one top-level field in a code. */
export interface FieldBits {
  name: string;
  bits: number;
}

/** Encodes and decodes the codes of one released schema. `T` is the type of their value, which is not checked. */
export class Codec<T = Record<string, CodeValue>> {
  readonly #codec: wasm.Codec;

  private constructor(codec: wasm.Codec) {
    this.#codec = codec;
  }

  /**
   * Creates a codec from the text of a schema and of its lock file. `options.secrets` are those that are not in
   * the schema, as on a server, with the current one first.
   */
  static async create<T = Record<string, CodeValue>>(
    schema: string,
    lock: string,
    options: { secrets?: string[] } = {},
  ): Promise<Codec<T>> {
    await loadModule();
    const secrets = (requireOptions(options, ["secrets"]).secrets ?? []).map((secret) =>
      requireString("each secret", secret),
    );
    return new Codec<T>(
      new wasm.Codec(requireString("schema", schema), requireString("lock", lock), secrets),
    );
  }

  /** The version of new codes. */
  get version(): number {
    return this.#codec.get_version();
  }

  /** Returns the code of `value`, which only `player` can load. A long code has several lines. */
  encode(value: T, player = ""): string {
    return this.#codec.encode_value(copyValue(value), requireString("player", player));
  }

  /** Decodes a code of any accepted version, also inside a URL or a sentence. Throws if it is not valid. */
  decode(text: string, player = ""): Decoded<T> {
    return this.#codec.decode_code(requireString("text", text), requireString("player", player));
  }

  /** Returns the number of bits that each top-level field of `value` takes in its code. */
  measureFields(value: T): FieldBits[] {
    return this.#codec.measure_fields(copyValue(value));
  }
}
