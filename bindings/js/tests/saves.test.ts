// Tests save files in Node, against the `savestone` command and a Rust game.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { decodeSave, ErrorCode, encodeSave, packJson, SaveFile, Saves } from "savestone/saves";
import { readTempFile, repositoryRoot, runProgram, writeTempFile } from "./support.ts";

const KEY = "0f".repeat(32);

test("each supported value loads with its type", async () => {
  const value = {
    numbers: [0, -0, -7, 0.1, 2 ** 53 - 1, 2 ** 53, 1e300, Number.NaN, Number.NEGATIVE_INFINITY],
    bigints: [5n, -(2n ** 63n), 2n ** 64n - 1n, 2n ** 128n - 1n],
    text: "é😀\u0000\ufffd",
    bytes: new Uint8Array([0, 255]),
    empty: [null, {}, [], new Map(), new Set()],
    maps: [
      new Map([["a", 1]]),
      new Map<unknown, number>([
        [1, 2],
        [[3], 4],
      ]),
    ],
    set: new Set(["a", 1n]),
    date: new Date(1_800_000_000_123),
    reserved: JSON.parse('{"__proto__": {"isAdmin": true}, "$Map": [], "$metadata": 1}'),
  };
  assert.deepEqual(await decodeSave(await encodeSave(value)), value);
  assert.deepEqual(await decodeSave(await encodeSave({ a: undefined, b: [undefined] })), { b: [null] });
  let nested: unknown = 1;
  for (let depth = 0; depth < 1000; depth++) nested = [nested];
  assert.deepEqual(await decodeSave(await encodeSave(nested)), nested);
});

test("a value that would not load as it is gets an error with its path", async () => {
  class Hero {}
  const cycle: unknown[] = [];
  cycle.push(cycle, cycle);
  const cases: [unknown, RegExp][] = [
    [{ party: [new Hero()] }, /^party\[0\] is an instance of Hero/],
    [{ onLoad() {} }, /^onLoad is a function/],
    [new (class Bag extends Map {})(), /^the value is an instance of Bag/],
    [undefined, /^the value to save is undefined/],
    [new Float32Array(1), /^the value is an instance of Float32Array/],
    [[2n ** 128n], /^\[0\] is a bigint beyond 128 bits/],
    [{ name: "\ud83d" }, /^name is a string with half of a surrogate pair/],
    [cycle, /contains itself/],
  ];
  for (const [value, message] of cases)
    await assert.rejects(encodeSave(value), { code: ErrorCode.InvalidArgument, message });
  await assert.rejects(Saves.open("game"), /slots need IndexedDB/);
});

test("metadata and encryption round-trip, and each kind of bad file has its code", async () => {
  const options = {
    title: "Dusk",
    level: "crypt",
    playSeconds: 1.5,
    thumbnail: new Uint8Array([1]),
    fields: { hero: 1n },
  };
  const bytes = await encodeSave(7, { ...options, key: KEY });
  const { metadata, isEncrypted } = await SaveFile.open(new Blob([bytes]), {
    key: ` ${KEY.toUpperCase()}\n`,
  });
  assert.deepEqual(
    [isEncrypted, metadata],
    [true, { ...options, gameVersion: null, savedAt: metadata.savedAt }],
  );
  assert.ok(Math.abs(Number(metadata.savedAt) - Date.now()) < 3_600_000);
  await assert.rejects(decodeSave(bytes), { code: ErrorCode.NeedsKey });
  await assert.rejects(decodeSave(bytes, { key: new Uint8Array(32) }), { code: ErrorCode.WrongKey });
  await assert.rejects(decodeSave(await encodeSave(7), { key: KEY }), { code: ErrorCode.NotEncrypted });
  await assert.rejects(decodeSave(bytes.subarray(0, -1), { key: KEY }), { code: ErrorCode.Damaged });
  await assert.rejects(decodeSave(bytes.subarray(1)), { code: ErrorCode.NotASave });
  await assert.rejects(decodeSave(bytes, { key: "secret" }), { code: ErrorCode.InvalidArgument });
});

test("a misplaced or misspelled key is refused, instead of writing plain text", async () => {
  for (const options of [KEY, new Uint8Array(32), { Key: KEY }, null]) {
    await assert.rejects(encodeSave(1, options as object), { code: ErrorCode.InvalidArgument });
  }
});

test("an edit keeps the types of JavaScript, unless it is a replacement", async () => {
  const file = await SaveFile.open(
    await encodeSave({ x: 1, at: new Date(5), seen: new Set(["a"]), bag: [{ id: 1 }, { id: 2, rune: "f" }] }),
  );
  for (const [path, value] of Object.entries({ x: 1.5, at: "2020-01-01", seen: "crypt" })) {
    assert.throws(() => file.set(path, value), { code: ErrorCode.Edit }, path);
  }
  const expected = { x: 2, at: new Date(7), seen: new Set(["a", "b"]), bag: [{ id: 2, rune: "g" }] };
  for (const [path, value] of Object.entries(expected)) file.set(path, value);
  file.replace("x", 1.5);
  assert.deepEqual(await decodeSave(file.toBytes()), { ...expected, x: 1.5 });
  file.close();
  assert.throws(() => file.get(), /has been closed/);
});

test("a value that is nested as deeply as a file allows is decoded", async () => {
  const json = `${"[".repeat(2048)}${"]".repeat(2048)}`;
  assert.equal(JSON.stringify(await decodeSave(await packJson(json))), json);
});

test("packed JSON equals the output of the command", async () => {
  const json = '\ufeff{"id": 18446744073709551615, "bag": [1.5, "a"]}\r\n';
  writeTempFile("input.json", json);
  runProgram("savestone", "pack", "input.json", "packed.bin");
  assert.deepEqual(Buffer.from(await packJson(json)), readTempFile("packed.bin"));
  assert.deepEqual(await decodeSave(readTempFile("packed.bin")), { id: 2n ** 64n - 1n, bag: [1.5, "a"] });
});

test("an edit of a world equals that of the command, and a comparison finds only it", async () => {
  runProgram("examples/native-game", ".", "world", "20000");
  const [original, edited] = [
    await SaveFile.open(readTempFile("world.save")),
    await SaveFile.open(readTempFile("world.save")),
  ];
  const path = "levels.quarry.tables.rocks.objects[9000].position[1]";
  assert.throws(() => edited.set(path, "far"), { code: ErrorCode.Edit });
  edited.set(path, 0.1);
  runProgram("savestone", "set", "world.save", path, "0.1");
  assert.ok(readTempFile("world.save").equals(edited.toBytes()));
  const differences = original.compare(edited).listDifferences();
  assert.deepEqual(
    differences.map(({ path, objectId, newValue }) => [path, objectId, newValue]),
    [[path, "9000", "0.1"]],
  );
  assert.equal(
    new Set([...edited.search("HEALTH")].flatMap((batch) => batch.matches.map((match) => match.path))).size,
    20_000,
  );
});

test("every frozen file that is not encrypted reads as the command dumps it", async () => {
  const directory = join(repositoryRoot, "crates/savestone/tests/frozen");
  let fileCount = 0;
  for (const name of readdirSync(directory).filter((name) => name.endsWith(".save"))) {
    const file = await SaveFile.open(readFileSync(join(directory, name))).catch((error) =>
      assert.equal(error.code, ErrorCode.NeedsKey),
    );
    if (!file) continue;
    assert.equal(`${file.getJson()}\n`, runProgram("savestone", "dump", join(directory, name)), name);
    fileCount++;
  }
  assert.ok(fileCount >= 3);
});
