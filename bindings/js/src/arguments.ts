// Checks the types of arguments before they reach WebAssembly, which would misread a value of another type.

import { ErrorCode, type SavestoneError } from "./errors.js";

/** The contents of a file. */
export type Bytes = Uint8Array | ArrayBuffer | Blob;
/** An encryption key: 32 bytes, or 64 hexadecimal digits. */
export type Key = Uint8Array | string;

const MAX_UINT32 = 0xffff_ffff;

export function createArgumentError(message: string): SavestoneError {
  return Object.assign(new Error(message), {
    name: "SavestoneError" as const,
    code: ErrorCode.InvalidArgument,
  });
}

/** Returns `options`, unless it has a key that is not in `allowedKeys`, which may be a misspelled `key`. */
export function requireOptions<Options extends object>(
  options: Options,
  allowedKeys: (keyof Options)[],
): Options {
  const isObject = typeof options === "object" && options !== null && !ArrayBuffer.isView(options);
  const unknownKey = isObject
    ? Object.keys(options).find((key) => !allowedKeys.includes(key as keyof Options))
    : "";
  if (unknownKey === undefined) return options;
  const problem = isObject ? `there is no option ${unknownKey}` : "the options must be an object";
  throw createArgumentError(`${problem}; the options are ${allowedKeys.join(", ")}`);
}

export function requireString(name: string, value: string): string {
  if (typeof value !== "string")
    throw createArgumentError(
      `${name} must be a string, but is ${value === null ? null : `of type ${typeof value}`}`,
    );
  return value;
}

export function requireOptionalString(name: string, value?: string | null): string | undefined {
  return value === undefined || value === null ? undefined : requireString(name, value);
}

/** Returns a count or an index, limited to what WebAssembly can represent. `Infinity` is accepted. */
export function requireCount(name: string, value: number): number {
  if (value >= 0 && (Number.isInteger(value) || value === Number.POSITIVE_INFINITY))
    return Math.min(value, MAX_UINT32);
  throw createArgumentError(`${name} must be an integer that is not negative, but is ${value}`);
}

export function requireByteArray(name: string, bytes: Uint8Array | ArrayBuffer): Uint8Array {
  if (ArrayBuffer.isView(bytes)) return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  if (bytes instanceof ArrayBuffer) return new Uint8Array(bytes);
  throw createArgumentError(`${name} must be bytes, such as a Uint8Array`);
}

export async function readBytes(name: string, bytes: Bytes): Promise<Uint8Array> {
  return requireByteArray(name, bytes instanceof Blob ? await bytes.arrayBuffer() : bytes);
}

/** Returns the bytes of the key in `options`, which may have nothing else. */
export function parseKeyOption(options: { key?: Key }): Uint8Array | undefined {
  return parseKey(requireOptions(options, ["key"]).key);
}

export function parseKey(key: Key | undefined): Uint8Array | undefined {
  if (key === undefined) return undefined;
  if (typeof key !== "string") return requireByteArray("key", key);
  const digits = key.replace(/\s/g, "").replace(/^0x/i, "");
  if (!/^[0-9a-f]{64}$/i.test(digits)) throw createArgumentError("the key must be 64 hexadecimal digits");
  return Uint8Array.from(digits.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16));
}
