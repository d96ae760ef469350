// Authoring of save codes: creates and releases schemas, imports Warcraft III maps, and builds their scripts.
//
// A schema is the TOML that declares a code's fields. Releasing it appends a version to its lock file, which
// later versions need to read old codes. No function here stores anything.

import instantiate, * as wasm from "../wasm/schemas.js";
import { type Bytes, readBytes, requireString } from "./arguments.js";
import { createLoader } from "./loader.js";

export * from "./common.js";

const loadModule = createLoader(
  "schemas",
  () => new URL("../wasm/schemas_bg.wasm", import.meta.url),
  instantiate,
);
const SECRET_BYTE_COUNT = 16;

/** A Warcraft III hero, a hero of any other game, or a deck whose codes need no secret and no player. */
export type TemplateKind = "warcraft" | "game" | "shared";
export type ScriptLanguage = "lua" | "jass" | "vjass";

/** The type of a field. Numbers are decimal text, because they may exceed the precision of a `number`. */
export type FieldType =
  | { kind: "unit" }
  | { kind: "flag" }
  | { kind: "choice"; entries: string[] }
  | { kind: "text"; maxLength: number }
  | { kind: "number"; min: string; max: string; step: string; initialValue: string }
  | { kind: "optional"; innerType: FieldType }
  | { kind: "list"; elementType: FieldType; minLength: number; maxLength: number }
  | { kind: "record"; fields: Field[] }
  | { kind: "variants"; fields: Field[] };

/** A field of a record, or a variant with the type of its payload. */
export interface Field {
  name: string;
  type: FieldType;
}

/** One version of a schema, with a sentence for each difference from the previous one. */
export interface SchemaVersion {
  number: number;
  changes: string[];
}

/** The result of `releaseSchema`. */
export interface Release {
  /** The new text of the schema, which records the release. */
  schema: string;
  /** The new text of the lock file. */
  lock: string;
  /** The version that new codes have. */
  version: number;
  /** False if the schema was released already. */
  isNew: boolean;
  isForWarcraft: boolean;
  /** The number of characters in the longest code, without dashes. */
  maxCodeLength: number;
  rootType: FieldType;
  /** All versions, oldest first. */
  history: SchemaVersion[];
}

/** The result of `importMap`. */
export interface ImportedMap {
  schema: string;
  addedHeroCount: number;
  addedItemCount: number;
  /** What the map maker should know, such as that the map is protected. */
  notes: string[];
}

/** The save system of a map, and the variables that it needs in the World Editor. */
export interface Script {
  text: string;
  variables: { name: string; type: string; isArray: boolean; purpose: string }[];
}

/** Returns the text of a new schema with example fields and, unless it is shared, a new random secret. */
export async function createSchema(kind: TemplateKind, name: string): Promise<string> {
  await loadModule();
  const secretBytes = crypto.getRandomValues(new Uint8Array(SECRET_BYTE_COUNT));
  const secret = Array.from(secretBytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  return wasm.create_schema(requireString("kind", kind), requireString("name", name), secret);
}

/**
 * Returns both files as they are after a release; `lock` is empty before the first. Keep both before you give
 * out any code, or discard them to only check the schema. Throws if it is invalid or would break old codes.
 */
export async function releaseSchema(schema: string, lock: string): Promise<Release> {
  await loadModule();
  return wasm.release_schema(requireString("schema", schema), requireString("lock", lock));
}

/** Returns whether `schema` is valid, and `lock` has a version with its name and one of its secrets. */
export async function ownsLock(schema: string, lock: string): Promise<boolean> {
  await loadModule();
  return wasm.owns_lock(requireString("schema", schema), requireString("lock", lock));
}

/** Adds the heroes and items of a `.w3x` or `.w3m` file to the catalogs of `schema`. */
export async function importMap(schema: string, map: Bytes): Promise<ImportedMap> {
  await loadModule();
  return wasm.import_map(requireString("schema", schema), await readBytes("map", map));
}

/** Builds the save system of a Warcraft III map from a released schema. */
export async function buildScript(schema: string, lock: string, language: ScriptLanguage): Promise<Script> {
  await loadModule();
  return wasm.build_script(
    requireString("schema", schema),
    requireString("lock", lock),
    requireString("language", language),
  );
}
