// Converts between a whole value and the bytes of a save file.

import * as wasm from "../../wasm/saves.js";
import {
  type Bytes,
  type Key,
  parseKey,
  parseKeyOption,
  readBytes,
  requireOptions,
  requireString,
} from "../arguments.js";
import { SAVE_OPTION_KEYS, type SaveOptions, takeSnapshot } from "./metadata.js";
import { loadModule } from "./module.js";

/** Returns a save file with `value`, encrypted if there is a key. Do not change `value` until it resolves. */
export async function encodeSave(
  value: unknown,
  options: SaveOptions & { key?: Key } = {},
): Promise<Uint8Array<ArrayBuffer>> {
  await loadModule();
  const { key, ...saveOptions } = requireOptions(options, ["key", ...SAVE_OPTION_KEYS]);
  return takeSnapshot(value, saveOptions).into_bytes(parseKey(key)) as Uint8Array<ArrayBuffer>;
}

/** Returns the value in a save file. `T` is not checked. With a key, a file that is not encrypted is rejected. */
export async function decodeSave<T = unknown>(bytes: Bytes, options: { key?: Key } = {}): Promise<T> {
  await loadModule();
  return wasm.decode_save(await readBytes("bytes", bytes), parseKeyOption(options));
}

/** Returns the save file that `savestone pack` writes for plain JSON, or for that of `savestone dump --exact`. */
export async function packJson(json: string, options: { key?: Key } = {}): Promise<Uint8Array<ArrayBuffer>> {
  await loadModule();
  return wasm.pack_json(requireString("json", json), parseKeyOption(options)) as Uint8Array<ArrayBuffer>;
}
