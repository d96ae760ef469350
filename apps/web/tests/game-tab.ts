// Runs the example game (`examples/game/browser.rs`) in a tab, for its tests and its benchmark.

import type { BrowserContext } from "playwright-core";
import { siteUrl } from "./browser.ts";

/** A world of this many rocks takes 20 MB. */
export const LARGE_ROCK_COUNT = 900_000;

/**
 * Loads the game in a new tab. Returns the tab, and a handle to the game's exports and to `measureFrames`, which
 * runs `work` and describes the frames that the browser drew meanwhile.
 */
export async function openGameTab(browser: BrowserContext) {
  const page = await browser.newPage();
  await page.goto(siteUrl);
  const game = await page.evaluateHandle(async () => {
    const game = await import("./game.js");
    await game.default();

    async function measureFrames<T>(work: () => Promise<T>) {
      await new Promise(requestAnimationFrame);
      const startTime = performance.now();
      let endTime: number | undefined;
      const result = work().finally(() => {
        endTime = performance.now();
      });
      const frameDurations = [];
      for (let frameStart = startTime; endTime === undefined; frameStart = performance.now()) {
        await new Promise(requestAnimationFrame);
        frameDurations.push(performance.now() - frameStart);
      }
      return {
        result: await result,
        durationMs: endTime - startTime,
        frameCount: frameDurations.length,
        maxFrameMs: Math.max(...frameDurations),
      };
    }
    return { ...game, measureFrames };
  });
  return { page, game };
}
