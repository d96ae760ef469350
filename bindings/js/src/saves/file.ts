// One save file of any game, to browse, search, compare and edit without the game's types.
//
// A path is written as `savestone diff` prints it, such as `hero.bag[0].charges`; the empty one is the root. A
// world is a save with levels, each with tables of objects. Only the parts of it that are read are decoded.

import * as wasm from "../../wasm/saves.js";
import {
  type Bytes,
  createArgumentError,
  type Key,
  parseKeyOption,
  readBytes,
  requireCount,
  requireString,
} from "../arguments.js";
import { Comparison } from "./comparison.js";
import type { Metadata } from "./metadata.js";
import { copyValue, loadModule } from "./module.js";

const SEARCH_BATCH_SIZE = 1000;

/** Describes one value of a save, without its children. */
export interface SaveNode {
  path: string;
  /** The steps of `path`, for `SaveFile.joinPath`. */
  steps: string[];
  /** The stored type, such as `u16`, `string` or `struct`. */
  kind: string;
  /** What can replace the value, in English, with the range of an integer. */
  typeDescription: string;
  childCount: number;
  /** The value on one line, truncated if it is long. */
  preview: string;
  /** False for the structure of a world: its levels and tables. */
  isEditable: boolean;
  /** The value in decimal, if it is the id of an object in the save. See `SaveFile.findObject`. */
  referencedId: string | null;
}

/** Some matches of a search, which may be none, and the fraction of the save that has been searched. */
export interface SearchBatch {
  matches: SaveNode[];
  progress: number;
}

/** The estimated size of all values at one path. In `steps`, `[]` stands for every element. */
export interface FieldSize {
  steps: string[];
  kinds: string[];
  count: number;
  /** Includes the nested fields. */
  bytes: number;
}

/** An open save file. Its methods are synchronous, so use a worker for a large one. */
export class SaveFile {
  #openFile: wasm.SaveFile | undefined;
  readonly metadata: Metadata;
  readonly isWorld: boolean;
  readonly isEncrypted: boolean;

  private constructor(file: wasm.SaveFile) {
    this.#openFile = file;
    this.metadata = file.get_metadata();
    this.isWorld = file.is_world();
    this.isEncrypted = file.is_encrypted();
  }

  get #file(): wasm.SaveFile {
    if (!this.#openFile) throw createArgumentError("this SaveFile has been closed");
    return this.#openFile;
  }

  /** Verifies and opens a file. One that is not encrypted is accepted even if there is a key. */
  static async open(bytes: Bytes, options: { key?: Key } = {}): Promise<SaveFile> {
    await loadModule();
    return new SaveFile(new wasm.SaveFile(await readBytes("bytes", bytes), parseKeyOption(options)));
  }

  /** Returns the path that consists of `steps`, such as a prefix of `SaveNode.steps`. */
  static joinPath(steps: readonly string[]): string {
    return steps.map((step, index) => (index === 0 || step.startsWith("[") ? step : `.${step}`)).join("");
  }

  /** Returns a copy of the value at `path`. `T` is not checked. */
  get<T = unknown>(path = ""): T {
    return this.#file.get_value(requireString("path", path));
  }

  /** Returns the value at `path` as `savestone get` prints it. */
  getJson(path = ""): string {
    return this.#file.get_json(requireString("path", path));
  }

  /** Replaces the value at `path`. Throws, and changes nothing, unless `value` fits the stored type and range. */
  set(path: string, value: unknown): void {
    this.#file.set_value(requireString("path", path), copyValue(value));
  }

  /** Replaces the value at `path` with one of any type, stored as `encodeSave` would. It is for a JavaScript game. */
  replace(path: string, value: unknown): void {
    this.#file.replace_value(requireString("path", path), copyValue(value));
  }

  /** Like `set`, with the text that `savestone set` accepts. */
  setJson(path: string, json: string): void {
    this.#file.set_json(requireString("path", path), requireString("json", json));
  }

  /** Returns a file that differs from the opened one only in the edited values, with the same encryption. */
  toBytes(): Uint8Array<ArrayBuffer> {
    return this.#file.to_bytes() as Uint8Array<ArrayBuffer>;
  }

  getNode(path = ""): SaveNode {
    return this.#file.get_node(requireString("path", path));
  }

  /** Describes up to `count` children of the value at `path`, from the index `start`. */
  listChildren(path = "", start = 0, count = Number.POSITIVE_INFINITY): SaveNode[] {
    return this.#file.list_children(
      requireString("path", path),
      requireCount("start", start),
      requireCount("count", count),
    );
  }

  /** Returns the path of the object `id` in each table that has it. */
  findObject(id: bigint | number | string): string[] {
    if (typeof id === "number" && !Number.isSafeInteger(id))
      throw createArgumentError(`the id ${id} may have been rounded; pass a bigint`);
    if (!/^\d+$/.test(String(id)) || BigInt(id) >> 64n)
      throw createArgumentError(`${id} is not the id of an object`);
    return this.#file.find_object(BigInt(id));
  }

  /**
   * Finds each name and string that contains `query` in any letter case, and each number and object id that equals
   * it. `name=value` finds both together. Every step of the iterator does a bounded amount of work in a world.
   */
  *search(query: string): Generator<SearchBatch, void> {
    const partCount = this.#file.count_search_parts();
    for (let partIndex = 0; partIndex < partCount; partIndex++) {
      // Each batch repeats the search of its part, so the size doubles to keep the total time linear.
      for (let start = 0, isPartDone = false; !isPartDone;) {
        const count = Math.max(start, SEARCH_BATCH_SIZE);
        const matches: SaveNode[] = this.#file.search_part(
          requireString("query", query),
          partIndex,
          start,
          count,
        );
        isPartDone = matches.length < count;
        start += count;
        yield { matches, progress: (partIndex + Number(isPartDone)) / partCount };
      }
    }
  }

  /** Lists the fields of the file as it was opened. Each precedes the fields that are nested in it. */
  listFieldSizes(): FieldSize[] {
    return this.#file.list_field_sizes();
  }

  /** Finds every difference from this save to `newFile`. Metadata is not compared. */
  compare(newFile: SaveFile, onProgress: (fraction: number) => void = () => {}): Comparison {
    if (!(newFile instanceof SaveFile)) throw createArgumentError("newFile must be a SaveFile");
    return new Comparison(this.#file.compare_with(newFile.#file, onProgress));
  }

  /** Frees its memory now, instead of at some time after it is unreachable. */
  close(): void {
    this.#openFile?.free();
    this.#openFile = undefined;
  }
}
