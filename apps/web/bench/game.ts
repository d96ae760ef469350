// Measures the example game in Chromium: its download, and the longest frame of a save and of a load.
//
// `cargo xtask bench browser` builds the game and runs this. With `--check`, a missed target is a failure.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { launchBrowser, repositoryRoot, TEST_OPTIONS } from "../tests/browser.ts";
import { LARGE_ROCK_COUNT, openGameTab } from "../tests/game-tab.ts";

const ROUND_COUNT = 7;

function computeMedian(samples: number[]): number {
  return samples.toSorted((left, right) => left - right)[samples.length >> 1] ?? Number.NaN;
}

// The fixtures in `browser.ts` are cleaned up by the test runner.
test("the example game", TEST_OPTIONS, async (context) => {
  const browser = await launchBrowser();
  context.after(() => browser.close());
  const { game } = await openGameTab(browser);
  const rounds = [];
  for (let round = 0; round < ROUND_COUNT; round += 1) {
    const measurements = await game.evaluate(async ({ Game, measureFrames }, rockCount) => {
      const world = new Game(rockCount);
      const save = await measureFrames(() => world.saveWorld("large"));
      world.free();
      const { result: loadedWorld, ...load } = await measureFrames(() => Game.loadWorld("large"));
      loadedWorld.free();
      return { save, load };
    }, LARGE_ROCK_COUNT);
    rounds.push(measurements);
  }

  const wasm = readFileSync(join(repositoryRoot, "target/web/site/game_bg.wasm"));
  console.log(`WebAssembly: ${wasm.length} bytes, or ${gzipSync(wasm).length} under gzip`);
  const targets = [{ label: "MB of WebAssembly", actual: wasm.length / 1e6, max: 1.3 }];
  for (const operation of ["save", "load"] as const) {
    const durationMs = computeMedian(rounds.map((round) => round[operation].durationMs));
    const maxFrameMs = computeMedian(rounds.map((round) => round[operation].maxFrameMs));
    console.log(`${operation}: ${durationMs.toFixed(0)} ms, longest frame ${maxFrameMs.toFixed(0)} ms`);
    // A load takes too few frames of 17 ms for any of them to be a twentieth.
    const max = operation === "save" ? 1 / 20 : 1 / 10;
    targets.push({
      label: `longest frame as a share of a ${operation}`,
      actual: maxFrameMs / durationMs,
      max,
    });
  }
  for (const { label, actual, max } of targets) {
    console.log(`${actual <= max ? "met   " : "MISSED"} ${label}: ${actual.toFixed(3)} (max ${max})`);
  }
  if (process.argv.includes("--check")) assert.ok(targets.every(({ actual, max }) => actual <= max));
});
