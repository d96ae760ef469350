// The slots (named saves) of a game, in the browser's IndexedDB.
//
// A file that a save replaces joins the slot's history: as a backup, of which the last few are kept, or as an
// archived file if it may have progress that the new save lacks. A playthrough is all saves of one new game.

import * as wasm from "../../wasm/saves.js";
import {
  createArgumentError,
  type Key,
  parseKey,
  requireByteArray,
  requireCount,
  requireOptionalString,
  requireOptions,
  requireString,
} from "../arguments.js";
import { ErrorCode, isSavestoneError } from "../errors.js";
import { type Metadata, type SaveOptions, takeSnapshot } from "./metadata.js";
import { loadModule } from "./module.js";

export interface SavesOptions {
  /** A semantic version, such as `1.2.0`. It is recorded, and a save of a newer version is not loaded. */
  gameVersion?: string;
  /** Encrypts saves, and rejects those that are not encrypted with it. */
  key?: Key;
  /** Also loads saves from before the game had a key. Anyone can write such a file. */
  acceptUnencrypted?: boolean;
  /** The number of backups of each slot. The default is 3. */
  backups?: number;
  /** Set it to false for slots that hold no progress, such as settings. */
  playthroughs?: boolean;
}

export interface SlotInfo {
  name: string;
  bytes: number;
  /** Null if it cannot be read, in which case `error` says why. */
  metadata: Metadata | null;
  error: string | null;
}

/** All slots of one new game, latest first. */
export interface Playthrough {
  id: string;
  slots: SlotInfo[];
}

/** A backup or an archived file. */
export interface HistoryEntry {
  slot: string;
  fileName: string;
  /** Why it was kept, in English. */
  reason: string;
  metadata: Metadata | null;
}

export interface SaveReport {
  slot: string;
  bytes: number;
  /** Progress that was in the slot, as from another tab, and that this game never loaded. It has been archived. */
  unloadedProgress: HistoryEntry | null;
}

/**
 * A game's slots. Open it once and keep it. Calls take effect in the order in which they are made, and a failed
 * call loses no save. `T` is the type of the saved value, which is not checked.
 */
export class Saves<T = unknown> {
  readonly #saves: wasm.Saves;

  private constructor(saves: wasm.Saves) {
    this.#saves = saves;
  }

  /** Opens the slots of `game`, which every page and worker of the origin shares. It must be a valid file name. */
  static async open<T = unknown>(game: string, options: SavesOptions = {}): Promise<Saves<T>> {
    if (!globalThis.indexedDB)
      throw createArgumentError("slots need IndexedDB; in Node, use encodeSave and decodeSave");
    await loadModule();
    const {
      gameVersion,
      key,
      backups,
      playthroughs = true,
      acceptUnencrypted = false,
    } = requireOptions(options, ["gameVersion", "key", "acceptUnencrypted", "backups", "playthroughs"]);
    const backupCount = backups === undefined ? undefined : requireCount("backups", backups);
    const version = requireOptionalString("gameVersion", gameVersion);
    return new Saves<T>(
      new wasm.Saves(
        requireString("game", game),
        version,
        parseKey(key),
        backupCount,
        playthroughs,
        acceptUnencrypted,
      ),
    );
  }

  /** Copies `value` at once, and resolves when the browser has committed it to disk. */
  async save(slot: string, value: T, options: SaveOptions = {}): Promise<SaveReport> {
    return this.#saves.save_snapshot(requireString("slot", slot), takeSnapshot(value, options));
  }

  /** Like `save`, to the oldest of the playthrough's three autosave slots. It supersedes one that is still queued. */
  async autosave(value: T, options: SaveOptions = {}): Promise<SaveReport> {
    return this.#saves.save_snapshot(undefined, takeSnapshot(value, options));
  }

  /** Loads `slot`. Later saves continue its playthrough. */
  async load(slot: string): Promise<T> {
    return this.#saves.load_slot(requireString("slot", slot));
  }

  /** Like `load`, for a menu: later saves are not affected. */
  async preview(slot: string): Promise<T> {
    return this.#saves.preview_slot(requireString("slot", slot));
  }

  /** Loads `slot`, or starts a playthrough if it was never saved. Any other failure is thrown, not hidden. */
  async loadOrElse(slot: string, createNewGame: () => T): Promise<T> {
    try {
      return await this.load(slot);
    } catch (error) {
      if (!isSavestoneError(error) || error.code !== ErrorCode.NotFound || error.hasGoodBackup) throw error;
      this.startPlaythrough();
      return createNewGame();
    }
  }

  /** Loads `slot`, after restoring its newest good backup if it is damaged or missing. */
  async recover(slot: string): Promise<T> {
    return this.#saves.recover_slot(requireString("slot", slot));
  }

  /** Call it for a new game, so that its saves archive those of the previous game that they replace. */
  startPlaythrough(): void {
    this.#saves.start_playthrough();
  }

  async list(): Promise<SlotInfo[]> {
    return this.#saves.list_slots();
  }

  /** Returns the slot that a Continue button should load, or null if there is none. */
  async findLatestSlot(): Promise<string | null> {
    return this.#saves.find_latest_slot();
  }

  /** Lists the playthroughs, with the one that was saved last first. */
  async listPlaythroughs(): Promise<Playthrough[]> {
    return this.#saves.list_playthroughs();
  }

  async deletePlaythrough(id: string): Promise<void> {
    return this.#saves.delete_playthrough(requireString("id", id));
  }

  /** Deletes `slot` and its history. */
  async delete(slot: string): Promise<void> {
    return this.#saves.delete_slot(requireString("slot", slot));
  }

  /** Lists the earlier files of `slot`, newest first. */
  async listHistory(slot: string): Promise<HistoryEntry[]> {
    return this.#saves.list_history(requireString("slot", slot));
  }

  /** Makes `entry` the current save of its slot, and archives the one that was there. */
  async restore(entry: HistoryEntry): Promise<void> {
    return this.#saves.restore_entry(
      requireString("entry.slot", entry.slot),
      requireString("entry.fileName", entry.fileName),
    );
  }

  /** Returns the file in `slot`, for the player to keep. */
  async export(slot: string): Promise<Uint8Array<ArrayBuffer>> {
    return this.#saves.export_slot(requireString("slot", slot));
  }

  /** Verifies a save file and writes it to `slot`. The slot's previous file is archived. */
  async import(slot: string, bytes: Uint8Array | ArrayBuffer): Promise<void> {
    return this.#saves.import_slot(requireString("slot", slot), requireByteArray("bytes", bytes));
  }
}
