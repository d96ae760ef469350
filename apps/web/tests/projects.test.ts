// Tests that the page never loses a project: the schema, with its secret, and the lock file of a game's codes.

import assert from "node:assert/strict";
import { test } from "node:test";
import { unzipSync } from "fflate";
import { createSchema, releaseSchema } from "savestone/schemas";
import {
  downloadWithButton,
  dropFiles,
  findButton,
  followLink,
  openPage,
  openTab,
  pressButton,
  siteUrl,
  TEST_OPTIONS,
  takeScreenshots,
  waitForText,
} from "./browser.ts";
import { createProject, downloadText, MAP_BYTES, releaseVersion, typeSchema } from "./project-steps.ts";

test(
  "a project that another tab starts leaves the first one and its file names alone",
  TEST_OPTIONS,
  async (context) => {
    const page = await openPage(context);
    await takeScreenshots(page, "home");
    await pressButton(page, "Try a sample hero");
    await releaseVersion(page, 1);
    const files = [
      await downloadWithButton(page, "Only .toml"),
      await downloadWithButton(page, "Only .lock"),
    ];

    const otherTab = await openTab(page.context());
    await waitForText(otherTab, "Backup of version 1 downloaded");
    await pressButton(otherTab, "Try a sample hero");
    await releaseVersion(otherTab, 1);
    const otherLock = await downloadWithButton(otherTab, "Only .lock");
    assert.deepEqual([files[1]?.name, otherLock.name], ["Sample hero.lock", "Sample hero 2.lock"]);

    await page.reload();
    assert.deepEqual(
      [await downloadWithButton(page, "Only .toml"), await downloadWithButton(page, "Only .lock")],
      files,
    );
  },
);

test(
  "two tabs on one project follow each other, and keep both sides of a conflict",
  TEST_OPTIONS,
  async (context) => {
    const page = await openPage(context);
    await createProject(page, "Arena");
    const otherTab = await openTab(page.context(), page.url());
    await releaseVersion(page, 1);
    await waitForText(otherTab, "Version 1 is released");

    // A tab that receives no messages stands for one that writes before the other's message arrives.
    const staleTab = await page.context().newPage();
    await staleTab.addInitScript(() =>
      Object.defineProperty(BroadcastChannel.prototype, "onmessage", { set() {} }),
    );
    await staleTab.goto(page.url());
    const schema = await downloadText(staleTab, "Only .toml");
    await waitForText(page, "not downloaded");
    await typeSchema(page, schema.replace("[1, 10]", "[1, 20]"));
    await releaseVersion(page, 2);
    await waitForText(otherTab, "Version 2 is released");
    await typeSchema(staleTab, `${schema}# written in the stale tab\n`);
    await waitForText(staleTab, "The work of this tab is in “Arena copy”");
    assert.match(await downloadText(staleTab, "Only .toml"), /written in the stale tab/);
    await page.reload();
    await waitForText(page, "Version 2 is released");
  },
);

test("a second map is merged only on request", TEST_OPTIONS, async (context) => {
  const page = await openPage(context);
  await dropFiles(page, { "No map.w3x": "junk" });
  await waitForText(page, /No map.w3x was not imported: .*it is no map/);
  await pressButton(page, "Dismiss");
  await createProject(page, "Map A", "Start without a map");
  const schema = await downloadText(page, "Only .toml");
  const projectUrl = page.url();
  await dropFiles(page, { "Map B.W3X": MAP_BYTES });
  await page.getByRole("dialog").waitFor();
  await takeScreenshots(page, "map-question");
  await pressButton(page, "Start a new project");
  await page.getByRole("heading", { name: "Map B" }).waitFor();
  await page.goto(projectUrl);
  await page.getByRole("heading", { name: "Map A" }).waitFor();
  assert.equal(await downloadText(page, "Only .toml"), schema);

  await dropFiles(page, { "Map A v2.w3x": MAP_BYTES });
  await pressButton(page, "Add to “Map A”");
  await waitForText(page, "Added 1 hero and 4 items from Map A v2.w3x");
  assert.notEqual(await downloadText(page, "Only .toml"), schema);
  await pressButton(page, "Undo");
  assert.equal(await downloadText(page, "Only .toml"), schema);

  await followLink(page, "Savestone");
  await dropFiles(page, { "Map B.W3X": MAP_BYTES });
  await findButton(page, "Add to “Map B”").waitFor();
});

test(
  "a schema or an old lock file that is opened alone keeps the stored lock file",
  TEST_OPTIONS,
  async (context) => {
    const page = await openPage(context);
    await createProject(page, "Arena");
    await releaseVersion(page, 1);
    const [schema, firstLock] = [
      await downloadText(page, "Only .toml"),
      await downloadText(page, "Only .lock"),
    ];
    await followLink(page, "Savestone");
    const editedSchema = `\ufeff${schema.replace("[1, 10]", "[1, 20]").replaceAll("\n", "\r\n")}`;
    await dropFiles(page, { "edited.TOML": Buffer.from(editedSchema, "utf16le") });
    await pressButton(page, "Update “Arena”");
    assert.equal(await downloadText(page, "Only .lock"), firstLock);

    await releaseVersion(page, 2);
    await waitForText(page, "Backup is stale: it lacks version 2");
    await waitForText(page, "The lock file that you downloaded ends at version 1");
    await takeScreenshots(page, "stale-download");
    await downloadWithButton(page, "Download backup");
    await waitForText(page, "Backup of version 2 downloaded");

    await dropFiles(page, { "Arena.lock": firstLock });
    await waitForText(page, "This is an old backup of “Arena”");
    await pressButton(page.getByRole("alert"), "Dismiss");
    await dropFiles(page, { "Arena.toml": schema, "Arena.lock": firstLock });
    await waitForText(page, "This is an old backup of “Arena”");
    await waitForText(page, "Version 2 is released");
  },
);

test("a project that another one has overtaken cannot release", TEST_OPTIONS, async (context) => {
  const page = await openPage(context);
  const first = await releaseSchema(await createSchema("game", "Arena"), "");
  const second = await releaseSchema(first.schema.replace("[1, 10]", "[1, 20]"), first.lock);
  await dropFiles(page, { "Old.toml": first.schema.replace("[1, 10]", "[1, 30]"), "Old.lock": first.lock });
  await findButton(page, "Release version 2").waitFor();
  await dropFiles(page, { "New.toml": second.schema, "New.lock": second.lock });
  await waitForText(page, "Version 2 is released");
  await page.goBack();
  await pressButton(page, "Release version 2");
  await waitForText(page, "“New” has later versions of the same codes");
});

test("a secret that was typed over can be restored", TEST_OPTIONS, async (context) => {
  const page = await openPage(context);
  await createProject(page, "Arena");
  await releaseVersion(page, 1);
  const schema = await downloadText(page, "Only .toml");
  await typeSchema(page, "oops");
  await pressButton(page, "Discard changes");
  assert.equal(await downloadText(page, "Only .toml"), schema);
});

test(
  "the warning of full storage outlasts other messages, until the work is stored",
  TEST_OPTIONS,
  async (context) => {
    const page = await openPage(context);
    const devTools = await page.context().newCDPSession(page);
    const origin = new URL(siteUrl).origin;
    await devTools.send("Storage.overrideQuotaForOrigin", { origin, quotaSize: 1 });
    await dropFiles(page, { "Arena.w3x": MAP_BYTES });
    await waitForText(page, "Added 1 hero and 4 items");
    await releaseVersion(page, 1);
    await dropFiles(page, { "junk.zip": "junk" });
    await waitForText(page, "junk.zip cannot be read");
    await waitForText(page, "This browser’s storage is full");
    await takeScreenshots(page, "storage-full");
    const { bytes } = await downloadWithButton(page, "Export “Arena”");
    assert.deepEqual(Object.keys(unzipSync(bytes)), ["Arena.toml", "Arena.lock"]);

    await devTools.send("Storage.overrideQuotaForOrigin", { origin });
    // The write that followed the export may have been late enough to succeed, and have removed the button.
    await findButton(page, "Try again").evaluateAll((buttons: HTMLElement[]) => buttons[0]?.click());
    await findButton(page, "Try again").waitFor({ state: "detached" });
    await page.reload();
    await waitForText(page, "Version 1 is released");
  },
);

test(
  "a project is renamed, exported, deleted, restored, erased and imported",
  TEST_OPTIONS,
  async (context) => {
    const page = await openPage(context);
    await createProject(page, "Other");
    await createProject(page, "Arena");
    await releaseVersion(page, 1);
    await pressButton(page, "Rename");
    await page.getByLabel("Name", { exact: true }).fill(" OTHER ");
    await page.keyboard.press("Enter");
    await waitForText(page, "Another project has this name");
    const name = "<b>A/B</b>";
    await page.getByLabel("Name", { exact: true }).fill(name);
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name }).waitFor();
    const lock = await downloadText(page, "Only .lock");
    const archive = await downloadWithButton(page, "Export");
    assert.equal(archive.name, "_b_A_B__b_.savestone.zip");

    await pressButton(page, "Delete");
    await pressButton(page, "Undo");
    await waitForText(page, "Version 1 is released");
    await pressButton(page, "Delete");
    await page.getByText("Deleted projects (1)").click();
    await takeScreenshots(page, "projects");
    await pressButton(page, "Erase for good");
    await pressButton(page, "Erase");
    await page.getByText("Deleted projects").waitFor({ state: "detached" });

    await dropFiles(page, { [archive.name]: archive.bytes });
    await waitForText(page, "Backup of version 1 downloaded");
    assert.equal(await downloadText(page, "Only .lock"), lock);
    await followLink(page, "← All projects");
    await followLink(page, /^Other/);
    await waitForText(page, "Not released");
  },
);

test("the work that the page of 0.1.0 stored becomes one project", TEST_OPTIONS, async (context) => {
  const page = await openPage(context);
  const schema = await createSchema("warcraft", "hero");
  const { lock } = await releaseSchema(schema, "");
  await page.evaluate(
    (json) => localStorage.setItem("savestone:page", json),
    JSON.stringify({ schema, lock, player: "Ann", name: "hero" }),
  );
  const [, otherTab] = await Promise.all([page.reload(), openTab(page.context())]);
  await followLink(page, /^hero.*Backup of version 1 not downloaded/);
  assert.deepEqual(
    [await downloadText(page, "Only .toml"), await downloadText(page, "Only .lock")],
    [schema, lock],
  );
  await waitForText(otherTab, "Backup of version 1 downloaded");
  assert.equal(await otherTab.getByRole("list", { name: "Projects" }).getByRole("link").count(), 1);
});

test("the choice of dark colors outlasts a reload", TEST_OPTIONS, async (context) => {
  const page = await openPage(context);
  const getBackground = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
  const lightBackground = await getBackground();
  await pressButton(page, "Switch between light and dark");
  await page.reload();
  await page.getByRole("banner").waitFor();
  assert.notEqual(await getBackground(), lightBackground);
});
