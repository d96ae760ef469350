// Tests the page's view of save files, against the `savestone` command. `native-game` is a Rust game that saves a
// world with a given number of rocks.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { encodeSave } from "savestone/saves";
import {
  chooseFiles,
  downloadWithButton,
  dropFiles,
  followLink,
  openPage,
  pressButton,
  readTempFile,
  repositoryRoot,
  runProgram,
  TEST_OPTIONS,
  takeScreenshots,
  tempDirectory,
  waitForText,
  writeTempFile,
} from "./browser.ts";

const KEY = "0f".repeat(32);
const ROCKS_PATH = "levels.quarry.tables.rocks.objects";

async function submitDialog(page: Page, text: string): Promise<void> {
  await page.getByRole("dialog").getByRole("textbox").fill(text);
  await page.keyboard.press("Enter");
}

async function editValue(page: Page, name: string, text: string): Promise<void> {
  await pressButton(page, `Edit ${name}`);
  await submitDialog(page, text);
}

async function searchFor(page: Page, query: string): Promise<void> {
  await followLink(page, "Search");
  await page.getByLabel("Field name, value or object id").fill(query);
}

test("an edited save equals what `savestone set` writes", TEST_OPTIONS, async (context) => {
  const page = await openPage(context);
  await followLink(page, "Save files");
  await takeScreenshots(page, "saves-empty");
  runProgram("examples/native-game", ".", "small", "50", join(repositoryRoot, "docs/sandbox.jpg"));
  await chooseFiles(page, "Open a save", join(tempDirectory, "small.save"));
  await pressButton(page, "Go to path");
  await submitDialog(page, `${ROCKS_PATH}[2]`);
  await waitForText(page, '"<img src=x onerror=alert(1)>"');
  await waitForText(page, "<b>The quarry</b>");
  // The only images are the logo and the thumbnail. The name of the ore has created none.
  await page.waitForFunction(() => document.images[1]?.naturalWidth === 1280);
  assert.equal(await page.locator("img").count(), 2);

  await editValue(page, "health", "65536");
  await waitForText(page, "expected an integer from 0 to 65535 (u16), but got 65536");
  await takeScreenshots(page, "edit-dialog");
  await submitDialog(page, "7");
  await editValue(page, "ore", '"gold"');
  await editValue(page, "ore", "tin");
  await waitForText(page, "3 edits, not downloaded yet");
  await pressButton(page, "Undo last edit");
  await waitForText(page, "2 edits, not downloaded yet");
  await takeScreenshots(page, "edited");
  await dropFiles(page, { "other.save": await encodeSave(1) });
  await pressButton(page, "Keep editing");

  const download = await downloadWithButton(page, "Download edited save");
  runProgram("savestone", "set", "small.save", `${ROCKS_PATH}[2].health`, "7");
  runProgram("savestone", "set", "small.save", `${ROCKS_PATH}[2].ore`, JSON.stringify('"gold"'));
  assert.equal(download.name, "small.save");
  assert.ok(download.bytes.equals(readTempFile("small.save")));
});

test(
  "a wrong key, a damaged file and a file that is no save have their own messages",
  TEST_OPTIONS,
  async (context) => {
    const page = await openPage(context);
    const bytes = await encodeSave({ hero: { gold: 120 } }, { key: KEY, title: "Dusk" });
    await dropFiles(page, { "notes.txt": "not a save" });
    await waitForText(page, "notes.txt is not a save file");
    await dropFiles(page, { "cut.save": bytes.subarray(0, -5) });
    await waitForText(page, /cut.save is damaged: .*bytes/);
    await takeScreenshots(page, "damaged");
    await dropFiles(page, { "secret.save": bytes });
    await submitDialog(page, "1234");
    await waitForText(page, "The key must be 64 hexadecimal digits");
    await submitDialog(page, "00".repeat(32));
    await waitForText(page, "This is the wrong key");
    await takeScreenshots(page, "wrong-key");
    await submitDialog(page, ` ${KEY.toUpperCase()} `);
    await followLink(page, "hero");
    await editValue(page, "gold", "500");

    writeTempFile("page.save", (await downloadWithButton(page, "Download edited save")).bytes);
    writeTempFile("command.save", bytes);
    runProgram("savestone", "set", "command.save", "hero.gold", "500", "--key", KEY);
    assert.equal(runProgram("savestone", "diff", "page.save", "command.save", "--key", KEY), "");
    const dumpExactly = (name: string) => runProgram("savestone", "dump", "--exact", name, "--key", KEY);
    assert.equal(dumpExactly("page.save"), dumpExactly("command.save"));
    assert.throws(() => runProgram("savestone", "dump", "page.save"), /needs the game's key/);
  },
);

test(
  "a search leads to a value, a reference to its object, and the treemap to a field",
  TEST_OPTIONS,
  async (context) => {
    const page = await openPage(context);
    await pressButton(page, "Try a sample save");
    await page.getByRole("link", { name: "globals" }).waitFor();
    await takeScreenshots(page, "values");
    for (const [query = "", expectedText = ""] of [
      ["GOLD", "globals.hero.objects[0].gold"],
      ["healing", "bag[0].name"],
      ["501", "doors.objects[501]"],
    ]) {
      await searchFor(page, query);
      await waitForText(page.getByRole("region", { name: "Matches" }), expectedText);
    }
    await waitForText(page, "8 matches");
    await takeScreenshots(page, "search");
    await pressButton(page, "Follow levels.crypt.tables.levers.objects[502].opens");
    await waitForText(page.getByRole("navigation", { name: "Path" }), "[501]");
    await waitForText(page, "is_open");

    await followLink(page, "Size");
    const treemap = page.getByRole("figure", { name: "Treemap" });
    for (const name of [/^crypt/, /^monsters/]) await treemap.getByRole("button", { name }).click();
    const getArea = async (name: RegExp) => {
      const box = await treemap.getByRole("button", { name }).boundingBox();
      return (box?.width ?? 0) * (box?.height ?? 0);
    };
    await treemap.getByRole("button", { name: /^position/ }).waitFor();
    assert.ok((await getArea(/^position/)) > (await getArea(/^health/)));
    await takeScreenshots(page, "size");
    await pressButton(page.getByRole("navigation", { name: "Field" }), "before.save");
    await waitForText(page.getByRole("list", { name: "Sizes" }), "village");
  },
);

test("a backup downloads under the name of its slot", TEST_OPTIONS, async (context) => {
  const page = await openPage(context);
  const bytes = await encodeSave(1);
  await dropFiles(page, { "quick.save.9-dc57ff4a9ceafb8b.backup": bytes });
  assert.deepEqual(await downloadWithButton(page, "Download as quick.save"), {
    name: "quick.save",
    bytes: Buffer.from(bytes),
  });
});

test("a comparison is grouped and filtered", TEST_OPTIONS, async (context) => {
  const page = await openPage(context);
  await pressButton(page, "Compare two samples");
  await waitForText(page, "23 differences");
  await waitForText(page, "crypt › doors › 501");
  await takeScreenshots(page, "compare");
  await pressButton(page, "village 2");
  await waitForText(page, /^2 differences/);
  await pressButton(page, "monsters 15");
  await page.getByLabel("Kind of difference").selectOption("removed");
  await waitForText(page, /^3 differences/);
  await page.getByLabel("Filter by field, value or id").fill("1001");
  await waitForText(page, /^1 difference/);
  await pressButton(page, "Swap");
  await page.getByLabel("Kind of difference").selectOption("added");
  await waitForText(page, /^3 differences/);
});

test(
  "a million objects are browsed, searched, edited and compared in a few rows of the page",
  TEST_OPTIONS,
  async (context) => {
    const page = await openPage(context);
    runProgram("examples/native-game", ".", "million", "1000000");
    runProgram("examples/native-game", ".", "half", "500000");
    await chooseFiles(page, "Open a save", join(tempDirectory, "million.save"));
    for (const name of ["levels", "quarry", "tables", "rocks"]) await followLink(page, name);
    await waitForText(page, "1,000,000 entries");
    const values = page.getByRole("region", { name: "Values" });
    await values.press("End");
    await values.getByRole("link", { name: "[1000000]" }).waitFor();
    assert.ok((await values.getByRole("listitem").count()) < 50);
    await takeScreenshots(page, "million");

    await searchFor(page, "999998");
    await page.getByRole("progressbar", { name: /^Searching/ }).waitFor();
    await followLink(page, `${ROCKS_PATH}[999998]`);
    await editValue(page, "health", "1");
    const download = await downloadWithButton(page, "Download edited save");
    runProgram("savestone", "set", "million.save", `${ROCKS_PATH}[999998].health`, "1");
    assert.ok(download.bytes.equals(readTempFile("million.save")));
    await searchFor(page, "health");
    await pressButton(page, "Find more");
    await waitForText(page, /^\d{3},\d{3} matches so far/);

    await followLink(page, "Compare");
    await chooseFiles(page, "Choose a save to compare", join(tempDirectory, "half.save"));
    await page.getByRole("progressbar", { name: "Comparing" }).waitFor();
    await waitForText(page, "500,000 differences");
    await page.getByRole("region", { name: "Differences" }).press("End");
    await waitForText(page, "quarry › rocks › 1000000");
    await followLink(page, "Size");
    await waitForText(page.getByRole("list", { name: "Sizes" }), "1,000,000 values");
  },
);
