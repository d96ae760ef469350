// Tests save codes and schemas in Node, against the `savestone` command.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Codec, createSchema, ErrorCode, importMap, ownsLock, releaseSchema } from "savestone";
import { readTempFile, runProgram, writeTempFile } from "./support.ts";

const SCHEMA = `name = "hero"
secret = "only for these tests"
[catalogs]
items = ["Sword", "Ring", "Junk"]
[fields]
id = { range = [0, "18446744073709551615"] }
gold = { range = [0, 99] }
speed = { range = [0, 5], step = 0.25 }
bag = { list = "items", length = [0, 6] }
`;

test("a code and its lock file equal those of the command, with 64-bit integers exact", async () => {
  const { schema, lock } = await releaseSchema(SCHEMA, "");
  writeTempFile("hero.toml", SCHEMA);
  runProgram("savestone", "code", "release", "hero.toml");
  assert.deepEqual(
    [schema, lock],
    ["hero.toml", "hero.lock"].map((name) => readTempFile(name).toString()),
  );

  const codec = await Codec.create(schema, lock);
  const value = { id: 2n ** 64n - 3n, gold: 7, speed: 1.75, bag: ["Ring"] };
  const code = codec.encode(value, "Ann");
  assert.deepEqual(codec.decode(code, "Ann"), { value, version: 1, isAuthenticated: true, asWritten: null });
  assert.match(
    runProgram("savestone", "code", "decode", "hero.toml", "--player", "Ann", code),
    /"id":18446744073709551613/,
  );
  assert.equal(codec.encode({ ...value, gold: 7n }, "Ann"), code);
});

test("errors have their code and their details", async () => {
  const { schema, lock } = await releaseSchema(SCHEMA, "");
  const codec = await Codec.create(schema, lock);
  const value = { id: 1, gold: 7, speed: 0, bag: [] };
  const code = codec.encode(value, "Ann");
  assert.throws(() => codec.decode(code, "Bob"), { name: "SavestoneError", code: ErrorCode.NotYours });
  assert.throws(() => codec.decode(`${code[0]}?${code.slice(2)}`, "Ann"), { position: 2, suggestion: code });
  assert.throws(() => codec.encode({ ...value, bag: ["Axe"] }), { path: "bag[0]" });
  assert.throws(() => codec.encode({ ...value, id: 2 ** 53 + 2 }), /may have been rounded/);
  assert.throws(() => codec.encode({ ...value, bag: Array(1e6).fill("Ring") }), /more than 400000 parts/);
  assert.throws(() => codec.decode(null as unknown as string), { code: ErrorCode.InvalidArgument });
  await assert.rejects(Codec.create(SCHEMA, ""), { code: ErrorCode.Unreleased });
  await assert.rejects(releaseSchema(SCHEMA.replace("step", "stpe"), ""), {
    code: ErrorCode.InvalidSchema,
    line: 8,
  });
  await assert.rejects(releaseSchema(schema.replace("99", "9"), lock), {
    code: ErrorCode.Breaking,
    path: "gold",
  });
  await assert.rejects(importMap(SCHEMA, new Uint8Array(9)), { code: ErrorCode.InvalidMap });
});

test("a secret outside the schema signs its codes", async () => {
  const { schema, lock } = await releaseSchema(SCHEMA, "");
  const schemaWithoutSecret = schema.replace(/^secret.*/m, "");
  await assert.rejects(Codec.create(schemaWithoutSecret, lock), { code: ErrorCode.NoSecret });
  assert.equal(
    (await Codec.create(schemaWithoutSecret, lock, { secrets: ["only for these tests"] })).version,
    1,
  );
});

test("each new schema has its own secret", async () => {
  const { schema, lock } = await releaseSchema(await createSchema("game", "hero"), "");
  assert.deepEqual(
    [await ownsLock(schema, lock), await ownsLock(await createSchema("game", "hero"), lock)],
    [true, false],
  );
});

test("the history names each change", async () => {
  const first = await releaseSchema(SCHEMA, "");
  const changedSchema = first.schema
    .replace(
      'secret = "only',
      'removed = ["speed"]\nold_secrets = ["only for these tests"]\nsecret = "new, and only',
    )
    .replace(
      '"Sword", "Ring", "Junk"',
      '{ name = "Blade", was = "Sword" }, "Ring", { name = "Junk", retired = true }, "Axe"',
    )
    .replace("gold = { range = [0, 99]", 'coins = { was = "gold", range = [0, 999]')
    .replace(/^speed.*/m, "is_hard = { flag = true, default = false }");
  assert.deepEqual((await releaseSchema(changedSchema, first.lock)).history[1]?.changes, [
    "Renamed gold to coins",
    "Changed coins from 0 to 99 into 0 to 999",
    "Added is_hard: a flag",
    "Renamed Sword to Blade in items",
    "Retired Junk from items",
    "Added to items: Axe",
    "Removed speed",
    "Changed the secret",
  ]);
});
