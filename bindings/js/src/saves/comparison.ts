// The differences between two saves. They stay in WebAssembly, because there may be millions.

import type * as wasm from "../../wasm/saves.js";
import { requireCount, requireOptionalString, requireString } from "../arguments.js";

/** A table of a level, a global, or outside every table a top-level field. */
export interface DifferenceGroup {
  level: string | null;
  name: string;
  differenceCount: number;
}

/** One value that differs. The values are text, truncated as `savestone diff` prints them. */
export interface Difference {
  /** An index into `Comparison.groups`. */
  groupIndex: number;
  /** The decimal id of the object, or null outside every table. */
  objectId: string | null;
  /** The path in the object, which is empty if the whole object was added or removed. */
  field: string;
  /** The path from the root of the save. */
  path: string;
  kind: "added" | "removed" | "changed";
  oldValue: string | null;
  newValue: string | null;
}

/** A difference is selected if it passes every filter that is given. */
export interface DifferenceFilter {
  groupIndices?: number[];
  kind?: Difference["kind"];
  /** An object's id, or text in the field or in either value, in any letter case. */
  text?: string;
}

/** The result of `SaveFile.compare`. The differences of one group are consecutive, as are those of one object. */
export class Comparison {
  readonly #comparison: wasm.Comparison;
  readonly groups: DifferenceGroup[];
  /** The number of differences, whatever the filter. */
  readonly differenceCount: number;

  /** @internal */
  constructor(comparison: wasm.Comparison) {
    this.#comparison = comparison;
    this.groups = comparison.list_groups();
    this.differenceCount = this.setFilter({});
  }

  /** Selects the differences that `listDifferences` returns, and returns their number. */
  setFilter({ groupIndices, kind, text = "" }: DifferenceFilter): number {
    const indices = groupIndices && Uint32Array.from(groupIndices);
    return this.#comparison.select_differences(
      indices,
      requireOptionalString("kind", kind),
      requireString("text", text),
    );
  }

  /** Returns up to `count` of the selected differences, from the index `start`. */
  listDifferences(start = 0, count = Number.POSITIVE_INFINITY): Difference[] {
    return this.#comparison.list_differences(requireCount("start", start), requireCount("count", count));
  }

  /** Frees its memory now, instead of at some time after it is unreachable. */
  close(): void {
    this.#comparison.free();
  }
}
