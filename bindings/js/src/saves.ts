// Save files, and a game's slots in IndexedDB.

export * from "./common.js";
export type { Comparison, Difference, DifferenceFilter, DifferenceGroup } from "./saves/comparison.js";
export { decodeSave, encodeSave, packJson } from "./saves/encoding.js";
export { type FieldSize, SaveFile, type SaveNode, type SearchBatch } from "./saves/file.js";
export type { Metadata, SaveOptions } from "./saves/metadata.js";
export {
  type HistoryEntry,
  type Playthrough,
  type SaveReport,
  Saves,
  type SavesOptions,
  type SlotInfo,
} from "./saves/slots.js";
