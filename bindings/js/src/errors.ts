// The errors that the package throws. `crates/savestone-wasm/src/error.rs` creates them.

/** An error of Savestone. Its message names the cause, and can be shown to a user as text. */
export interface SavestoneError extends Error {
  name: "SavestoneError";
  /** Identifies the cause. A number is never changed or reused; `ErrorCode` names the common ones. */
  code: number;
  /** For a mistyped code: the 1-based position of the typo, in Unicode characters, if it is known. */
  position?: number;
  /** For a mistyped code: the corrected code, if there is exactly one. */
  suggestion?: string;
  /** For an invalid schema: the 1-based line. */
  line?: number;
  /** For an invalid schema: the 1-based column, in Unicode characters. */
  column?: number;
  /** For a value that does not fit a schema, or a breaking change: the field, such as `items[2].charges`. */
  path?: string;
  /** For a missing or damaged slot: whether `Saves.recover` would succeed. */
  hasGoodBackup?: boolean;
}

/** The values of `SavestoneError.code` that programs commonly branch on. */
export const ErrorCode = {
  NotFound: 2,
  Damaged: 3,
  NewerFormat: 4,
  NewerGame: 5,
  NeedsKey: 8,
  WrongKey: 9,
  NotEncrypted: 10,
  Store: 16,
  NotASave: 17,
  Edit: 29,
  Empty: 200,
  BadCharacter: 202,
  Mistyped: 203,
  MissingPart: 204,
  NotYours: 206,
  TooNew: 207,
  TooOld: 208,
  MultipleCodes: 212,
  InvalidSchema: 220,
  InvalidLock: 221,
  Unreleased: 223,
  Breaking: 224,
  NoSecret: 226,
  MissingSecret: 227,
  MissingRelease: 228,
  InvalidArgument: 400,
  UnsupportedByWarcraft: 401,
  InvalidMap: 402,
} as const;

/** Returns whether `error` was thrown by Savestone. */
export function isSavestoneError(error: unknown): error is SavestoneError {
  return error instanceof Error && error.name === "SavestoneError";
}
