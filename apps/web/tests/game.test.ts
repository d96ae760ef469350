// Tests IndexedDB slots in Chromium, through the exports of the example game (`examples/game/browser.rs`).
//
// A slot is a named save, and `BrowserStore` is the storage backend that keeps slots in IndexedDB. The
// conformance suite is the set of checks that every backend must pass. `native-game` is the same game as a
// native program: it saves a world if it is given a rock count, and otherwise loads one.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import {
  captureDownload,
  launchBrowser,
  readTempFile,
  runProgram,
  TEST_OPTIONS,
  tempDirectory,
  writeTempFile,
} from "./browser.ts";
import { LARGE_ROCK_COUNT, openGameTab } from "./game-tab.ts";

test("BrowserStore passes the store conformance suite", TEST_OPTIONS, async (context) => {
  const browser = await launchBrowser("suite");
  context.after(() => browser.close());
  const { game } = await openGameTab(browser);
  const otherTab = await openGameTab(browser);
  await game.evaluate((game) => game.checkStore());
  await assert.rejects(
    game.evaluate((game) => game.callBlockingSave()),
    /a browser cannot wait/,
  );
  // One handle saves this value. Another, which never loaded it, overwrites the slot and so must archive it.
  const OTHER_TAB_VALUE = 2;
  const archivedValues = await game.evaluate(async (game) => [...(await game.overwriteFromStaleTab())]);
  assert.deepEqual(archivedValues, [OTHER_TAB_VALUE]);
  // 2,000 levels are just within the default depth limit of 2,048.
  assert.ok(await game.evaluate((game) => game.roundTripNestedValue(2000)));
  assert.notEqual(
    await game.evaluate((game) => game.spawnId()),
    await otherTab.game.evaluate((game) => game.spawnId()),
  );
});

test(
  "games on one origin that open the same name keep their own saves, also across an update",
  TEST_OPTIONS,
  async (context) => {
    const browser = await launchBrowser("origin");
    context.after(() => browser.close());
    const { page, game } = await openGameTab(browser);
    /** Sets the page's URL path and title, adds `amount` to that page's saved number, and returns the sum. */
    async function addOnPage(path: string, title: string, amount: number) {
      await page.evaluate(
        (page) => {
          history.replaceState(null, "", page.path);
          document.title = page.title;
        },
        { path, title },
      );
      return game.evaluate((game, amount) => game.addToPageNumber(amount), amount);
    }
    // Each game adds a different amount, so a sum shows which database the page used.
    assert.equal(await addOnPage("/html/100/index.html", "Quarry", 1), 1);
    assert.equal(await addOnPage("/html/200/index.html", "Orchard", 20), 20);
    assert.equal(await addOnPage("/copy/", "Quarry", 300), 300);
    assert.equal(await addOnPage("/html/100/", "Quarry: paused", 1), 2);
    assert.equal(await addOnPage("/html/301/index.html", "Quarry", 1), 3, "a new upload of the same game");

    // A page without a database starts from a copy of the origin-wide database of Savestone 0.1.0.
    await game.evaluate((game) => game.saveToLegacyDatabase(5000));
    assert.equal(await addOnPage("/legacy/", "Mine", 1), 5001);
    assert.equal(await addOnPage("/legacy/", "Mine", 1), 5002);
    assert.equal(await addOnPage("/html/200/", "Orchard", 20), 40);
  },
);

test(
  "concurrent saves of one slot from two tabs retain every replaced file",
  TEST_OPTIONS,
  async (context) => {
    const browser = await launchBrowser("tabs");
    context.after(() => browser.close());
    const SAVES_PER_TAB = 30;
    const tabs = [await openGameTab(browser), await openGameTab(browser)] as const;
    const saveLoops = tabs.map(({ game }, tabIndex) =>
      game.evaluate(
        async (game, { tabIndex, saveCount }) => {
          // Every save has a different number.
          for (let round = 0; round < saveCount; round++) await game.saveNumber(100 * tabIndex + round);
        },
        { tabIndex, saveCount: SAVES_PER_TAB },
      ),
    );
    await Promise.all(saveLoops);
    // Every save except the last was replaced.
    assert.equal(
      await tabs[0].game.evaluate((game) => game.countRetainedFiles()),
      tabs.length * SAVES_PER_TAB - 1,
    );
  },
);

test(
  "a large save is spread over frames like its load, persists across a browser restart, and is interchangeable with a native save",
  TEST_OPTIONS,
  async (context) => {
    let browser = await launchBrowser("large");
    context.after(() => browser.close());
    const { game: gameBeforeRestart } = await openGameTab(browser);
    const saved = await gameBeforeRestart.evaluate(({ Game, measureFrames }, rockCount) => {
      const world = new Game(rockCount);
      return measureFrames(() => world.saveWorld("large"));
    }, LARGE_ROCK_COUNT);
    // The file exceeds 20 MB, and the page rendered frames while it was saved.
    assert.ok(saved.result > 20e6 && saved.frameCount > 3, JSON.stringify(saved));
    await browser.close();

    browser = await launchBrowser("large");
    const { page, game } = await openGameTab(browser);
    const loadWorld = (slot: string) =>
      game.evaluate(async ({ Game }, slot) => (await Game.loadWorld(slot)).verifyRocks(), slot);
    assert.equal(await loadWorld("large"), LARGE_ROCK_COUNT);
    const loadFrameCount = await game.evaluate(
      async ({ Game, measureFrames }) => (await measureFrames(() => Game.loadWorld("large"))).frameCount,
    );
    assert.ok(loadFrameCount > 3, `the load took ${loadFrameCount} frames`);

    const download = await captureDownload(page, () => game.evaluate((game) => game.downloadSlot("large")));
    writeTempFile("from the browser.save", download.bytes);
    const nativeLoad = runProgram("examples/native-game", ".", "from the browser");
    const nativeSave = runProgram("examples/native-game", ".", "native", `${LARGE_ROCK_COUNT}`);
    assert.equal(Number.parseInt(nativeLoad, 10), LARGE_ROCK_COUNT);
    // The body follows the 40-byte header and the metadata, whose size is at offset 24.
    const getFileBody = (bytes: Buffer) => bytes.subarray(40 + bytes.readUInt32LE(24));
    assert.ok(
      getFileBody(download.bytes).equals(getFileBody(readTempFile("native.save"))),
      "only the metadata may differ",
    );

    const fileSelection = page
      .waitForEvent("filechooser")
      .then((chooser) => chooser.setFiles(join(tempDirectory, "native.save")));
    // A file chooser opens only after a user activation.
    await page.click("h1");
    const [isImported] = await Promise.all([
      game.evaluate((game) => game.uploadSlot("imported")),
      fileSelection,
    ]);
    assert.ok(isImported);
    assert.equal(await loadWorld("imported"), LARGE_ROCK_COUNT);
    context.diagnostic(JSON.stringify({ nativeSave, nativeLoad }));
  },
);

test(
  "a file in several parts is retained whole, and its parts are deleted with it",
  TEST_OPTIONS,
  async (context) => {
    const browser = await launchBrowser();
    context.after(() => browser.close());
    const { page, game } = await openGameTab(browser);
    const countStoredValues = () =>
      page.evaluate(async () => {
        const waitForResult = <T>(request: IDBRequest<T>) =>
          new Promise<T>((resolve) => request.addEventListener("success", () => resolve(request.result)));
        const { name = "" } =
          (await indexedDB.databases()).find(({ name }) => /quarry/i.test(name ?? "")) ?? {};
        const database = await waitForResult(indexedDB.open(name));
        const count = await waitForResult(database.transaction("files").objectStore("files").count());
        database.close();
        return count;
      });
    // Each file takes between 2 and 3 MiB.
    const rockCounts = [100_000, 100_001, 100_002];
    for (const rockCount of rockCounts) {
      await game.evaluate(({ Game }, rockCount) => new Game(rockCount).saveWorld("parts"), rockCount);
    }
    assert.equal(await countStoredValues(), rockCounts.length * (1 + 3));
    const retainedRockCounts = await game.evaluate((game) => game.verifyRetainedWorlds("parts"));
    assert.deepEqual([...retainedRockCounts], [100_001, 100_000]);

    await game.evaluate((game) => game.deleteSlot("parts"));
    assert.equal(await countStoredValues(), 0);
  },
);

test(
  "a save that exceeds the storage quota fails and leaves the old save intact",
  TEST_OPTIONS,
  async (context) => {
    const browser = await launchBrowser("quota", 12e6);
    context.after(() => browser.close());
    const { game } = await openGameTab(browser);
    const saveWorld = (rockCount: number) =>
      game.evaluate(({ Game }, rockCount) => new Game(rockCount).saveWorld("quick"), rockCount);
    // 10 rocks fit in the quota of 12 MB, and the large world does not.
    await saveWorld(10);
    await assert.rejects(saveWorld(LARGE_ROCK_COUNT), /the browser has no storage quota left/);
    assert.equal(await game.evaluate(async ({ Game }) => (await Game.loadWorld("quick")).verifyRocks()), 10);
  },
);
