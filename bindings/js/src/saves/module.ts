// The WebAssembly module for save files: its loader, and the way to pass it a value.

import instantiate, { FlatValue } from "../../wasm/saves.js";
import { flattenValue } from "../flatten.js";
import { createLoader } from "../loader.js";

export const loadModule = createLoader(
  "saves",
  () => new URL("../../wasm/saves_bg.wasm", import.meta.url),
  instantiate,
);

export function copyValue(value: unknown): FlatValue {
  return new FlatValue(...flattenValue(value));
}
