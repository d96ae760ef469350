// The worker that holds one open save, its edits, and its comparison with another save.

import { expose } from "comlink";
import {
  type Comparison,
  type DifferenceFilter,
  SaveFile,
  type SaveNode,
  type SearchBatch,
} from "savestone/saves";
import { createSampleSave } from "./sample-save.ts";
import "./transfer-errors.ts";

/** A longer search stops after this time, and continues with the next call, so that other calls can run. */
const SEARCH_SLICE_MS = 50;

export interface Edit {
  path: string;
  json: string;
  oldPreview: string;
  newPreview: string;
}

let original: { bytes: Uint8Array; key?: string };
let file: SaveFile;
let edits: Edit[] = [];
let otherFile: SaveFile | undefined;
let comparison: Comparison | undefined;
let search: { batches: Iterator<SearchBatch, void>; matches: SaveNode[]; progress: number } | undefined;

const functions = {
  createSampleSave,

  async openFile(source: Blob, key?: string) {
    original = { bytes: new Uint8Array(await source.arrayBuffer()), key };
    file = await SaveFile.open(original.bytes, { key });
    return { metadata: file.metadata, isWorld: file.isWorld, isEncrypted: file.isEncrypted };
  },

  /** Returns the value at `path`, and the paths of the object that it is part of in other tables. */
  describePath(path: string) {
    const node = file.getNode(path);
    const isInObject = file.isWorld && node.steps[0] === "levels" && node.steps[2] === "tables";
    const id = isInObject ? node.steps[5]?.replace(/[[\]]/g, "") : undefined;
    return { node, objectNodes: id ? file.findObject(id).map((objectPath) => file.getNode(objectPath)) : [] };
  },
  listChildren: (path: string, start: number, count: number) => file.listChildren(path, start, count),
  findObject: (id: string) => file.findObject(id),
  getJson: (path: string) => file.getJson(path),
  listFieldSizes: () => file.listFieldSizes(),
  toBytes: () => (edits.length > 0 ? file.toBytes() : (original.bytes as Uint8Array<ArrayBuffer>)),

  setJson(path: string, json: string): Edit[] {
    const [oldJson, oldPreview] = [file.getJson(path), file.getNode(path).preview];
    file.setJson(path, json);
    const newPreview = file.getNode(path).preview;
    if (newPreview !== oldPreview || file.getJson(path) !== oldJson || json.includes("$savestone")) {
      edits = [...edits, { path, json, oldPreview, newPreview }];
    }
    return edits;
  },

  /** Repeats the other edits on the original, because JSON could not restore every old value exactly. */
  async undoEdit(): Promise<Edit[]> {
    const reopenedFile = await SaveFile.open(original.bytes, { key: original.key });
    edits = edits.slice(0, -1);
    for (const { path, json } of edits) reopenedFile.setJson(path, json);
    search = undefined;
    file.close();
    file = reopenedFile;
    return edits;
  },

  startSearch(query: string) {
    search = { batches: file.search(query), matches: [], progress: 0 };
  },

  /** Searches for a short time, or until there are `maxMatchCount` matches. */
  continueSearch(maxMatchCount: number) {
    const deadline = performance.now() + SEARCH_SLICE_MS;
    while (
      search &&
      search.progress < 1 &&
      search.matches.length < maxMatchCount &&
      performance.now() < deadline
    ) {
      const batch = search.batches.next().value;
      for (const match of batch?.matches ?? []) search.matches.push(match);
      search.progress = batch?.progress ?? 1;
    }
    return { matchCount: search?.matches.length ?? 0, progress: search?.progress ?? 1 };
  },
  listMatches: (start: number, count: number) => search?.matches.slice(start, start + count) ?? [],

  async openOtherFile(source: Blob, key?: string) {
    const openedFile = await SaveFile.open(source, { key: key ?? original.key });
    otherFile?.close();
    otherFile = openedFile;
  },

  compareFiles(isOtherOlder: boolean, onProgress: (fraction: number) => void) {
    if (!otherFile) throw new Error("there is no second save to compare with");
    comparison?.close();
    comparison = undefined;
    comparison = isOtherOlder ? otherFile.compare(file, onProgress) : file.compare(otherFile, onProgress);
    return { groups: comparison.groups, differenceCount: comparison.differenceCount };
  },
  filterDifferences: (filter: DifferenceFilter) => comparison?.setFilter(filter) ?? 0,
  listDifferences: (start: number, count: number) => comparison?.listDifferences(start, count) ?? [],
};

export type SavesWorker = typeof functions;
expose(functions);
