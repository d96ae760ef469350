// The worker that runs the package's functions for schemas and codes, so that typing never waits for them.

import { expose } from "comlink";
import { Codec, type CodeValue } from "savestone/codes";
import { buildScript, createSchema, importMap, ownsLock, releaseSchema } from "savestone/schemas";
import "./transfer-errors.ts";

interface SchemaFiles {
  schema: string;
  lock: string;
}

let cached: (SchemaFiles & { codec: Promise<Codec<CodeValue>> }) | undefined;

function getCodec({ schema, lock }: SchemaFiles): Promise<Codec<CodeValue>> {
  if (cached?.schema !== schema || cached.lock !== lock)
    cached = { schema, lock, codec: Codec.create<CodeValue>(schema, lock) };
  return cached.codec;
}

async function encodeValue(files: SchemaFiles, value: CodeValue, player: string) {
  const codec = await getCodec(files);
  return { code: codec.encode(value, player), fields: codec.measureFields(value) };
}

async function decodeCode(files: SchemaFiles, text: string, player: string) {
  return (await getCodec(files)).decode(text, player);
}

const functions = { buildScript, createSchema, importMap, ownsLock, releaseSchema, encodeValue, decodeCode };
export type CodesWorker = typeof functions;
expose(functions);
