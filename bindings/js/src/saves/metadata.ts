// The description of a save, which a menu can read without the game's state.

import * as wasm from "../../wasm/saves.js";
import {
  createArgumentError,
  requireByteArray,
  requireOptionalString,
  requireOptions,
  requireString,
} from "../arguments.js";
import { copyValue } from "./module.js";

/** What a game may record about a save. */
export interface SaveOptions {
  title?: string;
  level?: string | null;
  playSeconds?: number;
  /** An image in any format. */
  thumbnail?: Uint8Array;
  /** Any small value of the game's own, such as the hero's class. */
  fields?: unknown;
}

/** @internal */
export const SAVE_OPTION_KEYS: (keyof SaveOptions)[] = [
  "title",
  "level",
  "playSeconds",
  "thumbnail",
  "fields",
];

/** What a save file records about itself. */
export interface Metadata {
  title: string;
  level: string | null;
  gameVersion: string | null;
  playSeconds: number;
  savedAt: Date | null;
  thumbnail: Uint8Array<ArrayBuffer> | null;
  fields: unknown;
}

/**
 * Copies `value` into WebAssembly, whose module must have been loaded.
 * @internal
 */
export function takeSnapshot(value: unknown, options: SaveOptions): wasm.Snapshot {
  if (value === undefined) throw createArgumentError("the value to save is undefined");
  requireOptions(options, SAVE_OPTION_KEYS);
  return new wasm.Snapshot(
    copyValue(value),
    requireString("title", options.title ?? ""),
    requireOptionalString("level", options.level),
    options.playSeconds ?? 0,
    options.thumbnail && requireByteArray("thumbnail", options.thumbnail),
    options.fields === undefined ? undefined : copyValue(options.fields),
  );
}
