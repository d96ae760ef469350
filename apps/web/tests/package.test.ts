// Tests the installed npm package in Chromium, in a page and in a worker, with no bundler.

import assert from "node:assert/strict";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { releaseSchema } from "savestone/schemas";
import {
  installPackage,
  launchBrowser,
  listExamples,
  readTempFile,
  runProgram,
  siteUrl,
  TEST_OPTIONS,
  writeTempFile,
} from "./browser.ts";

type SavesModule = typeof import("savestone/saves");

const packageDirectory = join(installPackage(), "node_modules/savestone");
const packageUrl = `${siteUrl}package/`;
const SAVES_URL = `${packageUrl}dist/saves.js`;

/** Opens an empty page that can import the package. Returns it, and the files of the package that it requests. */
async function openEmptyPage(context: TestContext) {
  const browser = await launchBrowser();
  context.after(() => browser.close());
  const requestedPaths: string[] = [];
  await browser.route(`${packageUrl}**`, (route) => {
    const path = route.request().url().slice(packageUrl.length);
    requestedPaths.push(path);
    return route.fulfill(
      path ? { path: join(packageDirectory, path) } : { contentType: "text/html", body: "" },
    );
  });
  const page = await browser.newPage();
  await page.goto(packageUrl);
  return { page, requestedPaths };
}

test("a site that uses only codes downloads only their module", TEST_OPTIONS, async (context) => {
  const { page, requestedPaths } = await openEmptyPage(context);
  const { schema, lock } = await releaseSchema(
    'name = "deck"\nshared = true\nfields.hero.range = [0, 99]',
    "",
  );
  const hero = await page.evaluate(
    async ({ url, schema, lock }) => {
      const { Codec }: typeof import("savestone/codes") = await import(url);
      const codec = await Codec.create<{ hero: number }>(schema, lock);
      return codec.decode(codec.encode({ hero: 42 })).value.hero;
    },
    { url: `${packageUrl}dist/index.js`, schema, lock },
  );
  assert.equal(hero, 42);
  assert.deepEqual(
    requestedPaths.filter((path) => path.endsWith(".wasm")),
    ["wasm/codes_bg.wasm"],
  );
});

test(
  "the manual's game continues in a worker after a reload, and the command reads its save",
  TEST_OPTIONS,
  async (context) => {
    const { page } = await openEmptyPage(context);
    const [example] = listExamples("docs/javascript.md", 'js title="browser"');
    assert.ok(example);
    const source = example.source.replace("savestone/saves", SAVES_URL);
    const [message] = await Promise.all([
      page.waitForEvent("console"),
      page.addScriptTag({ type: "module", content: source }),
    ]);
    assert.deepEqual([message.text()], example.expectedLines);

    await page.reload();
    const bytes = await page.evaluate((source) => {
      const worker = new Worker(URL.createObjectURL(new Blob([source], { type: "text/javascript" })), {
        type: "module",
      });
      return new Promise<number[]>((resolve, reject) => {
        worker.onmessage = (event) => resolve([...event.data]);
        worker.onerror = (event) => reject(new Error(event.message));
      });
    }, `${source}postMessage(await saves.export("quick"));`);
    writeTempFile("quick.save", Uint8Array.from(bytes));
    assert.equal(runProgram("savestone", "get", "quick.save", "gold"), "20\n");
  },
);

test(
  "a preview continues no playthrough, and an import keeps its turn and refuses a world",
  TEST_OPTIONS,
  async (context) => {
    const { page } = await openEmptyPage(context);
    runProgram("examples/native-game", ".", "world", "3");
    const actual = await page.evaluate(
      async ({ url, world }) => {
        const { Saves, encodeSave }: SavesModule = await import(url);
        const saves = await Saves.open("game");
        await saves.save("mage", 1);
        saves.startPlaythrough();
        await saves.save("rogue", 2);
        await saves.preview("mage");
        await saves.save("rogue 2", 3);
        const playthroughs = await saves.listPlaythroughs();
        await saves.deletePlaythrough(playthroughs[0]?.id ?? "");
        const remainingNames = (await saves.list()).map((slot) => slot.name);
        const bytes = await encodeSave(4);
        const [, imported] = await Promise.all([saves.import("copy", bytes), saves.load("copy")]);
        const errorCode = await saves.import("copy", Uint8Array.from(world)).catch((error) => error.code);
        return [
          playthroughs.map(({ slots }) => slots.map((slot) => slot.name)),
          remainingNames,
          imported,
          errorCode,
        ];
      },
      { url: SAVES_URL, world: [...readTempFile("world.save")] },
    );
    assert.deepEqual(actual, [[["rogue 2", "rogue"], ["mage"]], ["mage"], 4, 18]);
  },
);

test(
  "slots keep the order of calls, their history, and progress from a newer game",
  TEST_OPTIONS,
  async (context) => {
    const { page } = await openEmptyPage(context);
    const actual = await page.evaluate(async (url) => {
      const { Saves }: SavesModule = await import(url);
      const getErrorCode = (promise: Promise<unknown>) =>
        promise.then(
          () => 0,
          (error) => error.code,
        );
      const saves = await Saves.open<{ gold: bigint }>("game", { gameVersion: "2.0.0" });
      const game = { gold: 1n };
      const firstSave = saves.save("quick", game);
      game.gold = 2n ** 63n + 1n;
      const [, first] = await Promise.all([firstSave, saves.load("quick")]);
      await saves.save("quick", game);
      const second = await saves.load("quick");
      const [backup] = await saves.listHistory("quick");
      if (backup) await saves.restore(backup);
      const restored = await saves.recover("quick");

      const { slot: autosaveSlot } = await saves.autosave(game);
      const isLatest = (await saves.findLatestSlot()) === autosaveSlot;
      await saves.delete(autosaveSlot);
      await saves.import("copy", await saves.export("quick"));
      const olderGame = await Saves.open("game", { gameVersion: "1.0.0" });
      const report = await (await Saves.open("game", { gameVersion: "2.0.0" })).save("copy", { gold: 0 });
      return {
        golds: [first.gold, second.gold, restored.gold],
        isLatest,
        names: (await saves.list()).map((slot) => slot.name).sort(),
        keptSlot: (await saves.listHistory(report.slot))[0]?.slot,
        errorCodes: [
          await getErrorCode(saves.load("missing")),
          await getErrorCode(olderGame.loadOrElse("quick", () => 0)),
          await getErrorCode(saves.import("quick", new Uint8Array(3))),
          await getErrorCode(Saves.open("game", { gameVersion: "one" })),
        ],
      };
    }, SAVES_URL);
    assert.deepEqual(actual, {
      golds: [1n, 2n ** 63n + 1n, 1n],
      isLatest: true,
      names: ["copy", "quick"],
      keptSlot: "copy",
      errorCodes: [2, 5, 17, 400],
    });
  },
);
