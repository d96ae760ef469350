// The whole API. Each part downloads its WebAssembly module when it is first used.

export * from "./codes.js";
export * from "./saves.js";
export * from "./schemas.js";
