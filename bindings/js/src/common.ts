// The exports that every entry point has.

export type { Bytes, Key } from "./arguments.js";
export { ErrorCode, isSavestoneError, type SavestoneError } from "./errors.js";
export { type ModuleName, type ModuleSource, setModuleSource } from "./loader.js";
