// Times the package in Node. `docs/figures.md` has the command, and `tests/support.ts` says what must be built.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { Codec, createSchema, decodeSave, encodeSave, releaseSchema, SaveFile } from "savestone";

const ROUND_COUNT = 5;
const CODE_COUNT = 10_000;
const ROCKS_PATH = "levels.quarry.tables.rocks.objects";

async function printMedian(label: string, work: () => unknown): Promise<void> {
  const durations: number[] = [];
  for (let round = 0; round < ROUND_COUNT; round++) {
    const startTime = performance.now();
    await work();
    durations.push(performance.now() - startTime);
  }
  console.log(`${label}: ${durations.sort((left, right) => left - right)[ROUND_COUNT >> 1]?.toFixed(1)} ms`);
}

async function measureCodes(): Promise<void> {
  const { schema, lock } = await releaseSchema(await createSchema("shared", "deck"), "");
  const codec = await Codec.create(schema, lock);
  const deck = {
    format: 2,
    hero: 7,
    cards: Array.from({ length: 18 }, (_, index) => ({ id: 1 + index * 7001, copies: 2 })),
  };
  const codes = Array<string>(CODE_COUNT).fill(codec.encode(deck));
  await printMedian(`encode ${CODE_COUNT} decks`, () => codes.map(() => codec.encode(deck)));
  await printMedian(`decode ${CODE_COUNT} decks`, () => codes.map((code) => codec.decode(code)));
}

async function measureValues(objectCount: number): Promise<void> {
  const objects = Array.from({ length: objectCount }, (_, index) => ({
    id: index,
    kind: ["wall", "door", "torch"][index % 3],
    position: [Math.sin(index) * 100, 0, Math.cos(index) * 100],
    health: index % 101,
  }));
  const [save, json] = [await encodeSave(objects), gzipSync(JSON.stringify(objects))];
  await printMedian(`${objectCount} objects: encodeSave, ${save.length} bytes`, () => encodeSave(objects));
  await printMedian(`${objectCount} objects: JSON with gzip, ${json.length} bytes`, () =>
    gzipSync(JSON.stringify(objects)),
  );
  await printMedian(`${objectCount} objects: decodeSave`, () => decodeSave(save));
  await printMedian(`${objectCount} objects: JSON from gzip`, () => JSON.parse(gunzipSync(json).toString()));
}

function createWorld(rockCount: number): Buffer {
  const directory = mkdtempSync(join(tmpdir(), "savestone-"));
  execFileSync(join(import.meta.dirname, "../../../target/debug/examples/native-game"), [
    directory,
    "world",
    `${rockCount}`,
  ]);
  const bytes = readFileSync(join(directory, "world.save"));
  rmSync(directory, { recursive: true });
  return bytes;
}

async function measureWorld(rockCount: number): Promise<void> {
  const bytes = createWorld(rockCount);
  const [file, smallerFile] = [await SaveFile.open(bytes), await SaveFile.open(createWorld(rockCount / 2))];
  await printMedian(`world of ${rockCount}: open, and list the last 100`, async () => {
    const openedFile = await SaveFile.open(bytes);
    openedFile.listChildren(ROCKS_PATH, rockCount - 100);
    openedFile.close();
  });
  await printMedian(`world of ${rockCount}: edit and write`, () => {
    file.set(`${ROCKS_PATH}[${rockCount}].health`, 1);
    file.toBytes();
  });
  await printMedian(`world of ${rockCount}: search`, () => [...file.search("gold")]);
  await printMedian(`world of ${rockCount}: sizes`, () => file.listFieldSizes());
  await printMedian(`world of ${rockCount}: compare with half of it`, () =>
    file.compare(smallerFile).close(),
  );
}

await measureCodes();
for (const objectCount of [1000, 100_000]) await measureValues(objectCount);
for (const rockCount of [1000, 1_000_000]) await measureWorld(rockCount);
