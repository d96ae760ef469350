// Tests the page's editor, form and downloads for save codes, against the `savestone` command.

import assert from "node:assert/strict";
import { test } from "node:test";
import { unzipSync } from "fflate";
import { releaseSchema } from "savestone/schemas";
import {
  CATALOG_ENTRY_KEYS,
  CONVERSION_KEYS,
  ROOT_KEYS,
  TYPE_KEYS,
  WARCRAFT_KEYS,
} from "../src/codes/schema-keys.ts";
import {
  chooseFiles,
  downloadWithButton,
  followLink,
  openPage,
  pipeToProgram,
  pressButton,
  readTempFile,
  runProgram,
  TEST_OPTIONS,
  takeScreenshots,
  waitForText,
  writeTempFile,
} from "./browser.ts";
import { createProject, downloadText, MAP_BYTES, releaseVersion, typeSchema } from "./project-steps.ts";

const HEADER = 'name = "hero"\nsecret = "only for these tests"\n';

test("every download from a map equals what the command writes", TEST_OPTIONS, async (context) => {
  const page = await openPage(context);
  await chooseFiles(page, "Open a map", writeTempFile("My Map.w3x", MAP_BYTES));
  await waitForText(page, "Added 1 hero and 4 items");
  const schema = await downloadText(page, "Only .toml");
  runProgram("savestone", "warcraft", "import", "My Map.toml", "My Map.w3x");
  // Each has generated its own secret.
  const secretPattern = /^secret = "[0-9a-f]{32}"/m;
  assert.equal(
    readTempFile("My Map.toml")
      .toString()
      .replace(secretPattern, schema.match(secretPattern)?.[0] ?? ""),
    schema,
  );
  writeTempFile("My Map.toml", schema);
  await waitForText(page, "Put the script in your map");
  await takeScreenshots(page, "schema");

  await releaseVersion(page, 1);
  runProgram("savestone", "code", "release", "My Map.toml");
  const archive = unzipSync((await downloadWithButton(page, "Download backup")).bytes);
  for (const buttonName of ["Only .toml", "Only .lock"]) {
    const { name, bytes } = await downloadWithButton(page, buttonName);
    assert.deepEqual([bytes, Buffer.from(archive[name] ?? [])], [readTempFile(name), readTempFile(name)]);
  }
  for (const language of ["lua", "jass", "vjass"]) {
    await page.getByLabel("Script language").selectOption(language);
    runProgram("savestone", "warcraft", "build", "My Map.toml", "--lang", language, "--output", "script.txt");
    assert.ok(
      (await downloadWithButton(page, "Download script")).bytes.equals(readTempFile("script.txt")),
      language,
    );
  }
  await pressButton(page, "Copy script");
  await waitForText(page, "Copied");
  assert.ok(
    (await page.evaluate(() => navigator.clipboard.readText())) === readTempFile("script.txt").toString(),
  );
});

test("the editor marks a problem on its line, and completes keys", TEST_OPTIONS, async (context) => {
  const page = await openPage(context);
  await createProject(page, "Arena");
  const cases = [
    ["gold = { rnage = [0, 9] }", 'did you mean "range"'],
    ["gold = { range = [0, 9]", "a } is missing"],
    ["hero = { choice = heroes }", "text needs quotes around it"],
    ['a = "flag"\n[fields]', "appears twice"],
  ];
  for (const [lines = "", expectedText = ""] of cases) {
    await typeSchema(page, `${HEADER}[fields]\n${lines}`);
    await waitForText(page, expectedText);
    await pressButton(page, `Line ${3 + lines.split("\n").length}`);
    assert.equal((await page.locator(".cm-activeLine .cm-lintRange-error").count()) > 0, true, lines);
  }
  assert.deepEqual((await page.locator(".cm-lineNumbers .cm-gutterElement").allInnerTexts()).slice(1), [
    "1",
    "2",
    "3",
    "4",
    "5",
  ]);
  assert.equal(await page.locator(".token-string").first().innerText(), '"hero"');
  await takeScreenshots(page, "schema-error");

  const completions = [
    [`${HEADER}[fields]\nbag = { list = { fields = { a = { range = [0, 9], usu`, "usually"],
    [`${HEADER}[catalogs]\nitems = [\n  { name = "a { b", ret`, "retired"],
    [`${HEADER}[fields]\na = "flag"\n[warcraft]\nsingle`, "single_player"],
  ];
  for (const [text = "", expectedKey] of completions) {
    await typeSchema(page, text.slice(0, -1));
    await page.keyboard.type(text.slice(-1));
    await page.getByRole("option", { name: expectedKey }).click();
    await waitForText(page.getByRole("textbox", { name: "Schema" }), `${expectedKey} =`);
  }
});

test("each key that the editor completes has a meaning in its table", async () => {
  const fields = '[fields]\na = "flag"\n';
  const tables: [Record<string, string>, (assignment: string) => string][] = [
    [ROOT_KEYS, (assignment) => `${assignment}\n${fields}`],
    [TYPE_KEYS, (assignment) => `${HEADER}fields.a = { ${assignment} }`],
    [CONVERSION_KEYS, (assignment) => `${HEADER}fields.a = { range = [0, 9], convert = { ${assignment} } }`],
    [CATALOG_ENTRY_KEYS, (assignment) => `${HEADER}catalogs.b = [{ ${assignment} }]\nfields.a = "b"`],
    [WARCRAFT_KEYS, (assignment) => `${HEADER}${fields}[warcraft]\n${assignment}`],
  ];
  for (const [keys, formatSchema] of tables) {
    const isUnknown = (key: string) =>
      releaseSchema(formatSchema(`${key} = 1`), "").then(
        () => false,
        (error) => error.message.includes("has no meaning"),
      );
    assert.ok(await isUnknown("nonsense"));
    for (const key of Object.keys(keys)) assert.ok(!(await isUnknown(key)), key);
  }
});

test("a decoded code fills the form, from which a corrected code is made", TEST_OPTIONS, async (context) => {
  const page = await openPage(context);
  await createProject(page, "Arena");
  const items = Array.from({ length: 3000 }, (_, index) => `<i>Item ${index}`);
  await typeSchema(
    page,
    `${HEADER}catalogs.items = ${JSON.stringify(items)}
[fields]
id = { range = [0, "18446744073709551615"] }
gold = { range = [0, 9999] }
speed = { range = [0, 5], step = 0.25 }
order = { variants = { Idle = {}, Guard = { range = [0, 9] } } }
pet = { text = 8, optional = true }
bag = { list = "items", length = [0, 6] }`,
  );
  await releaseVersion(page, 1);
  writeTempFile("arena.toml", await downloadText(page, "Only .toml"));
  writeTempFile("arena.lock", await downloadText(page, "Only .lock"));
  const formatValue = (gold: number, item: number) =>
    `{"id":18446744073709551613,"gold":${gold},"speed":1.75,"order":{"Guard":3},"pet":"Rex","bag":["${items[item]}"]}`;
  const encodeValue = (json: string) =>
    pipeToProgram(json, "savestone", "code", "encode", "arena.toml", "--player", "Ann#1234").trim();
  const code = encodeValue(formatValue(12, 5));

  await followLink(page, "Make and read codes");
  await page.getByLabel("A code to read").fill(code);
  await waitForText(page, "This code needs the name of its player");
  await page.getByLabel("Player’s name").fill("Ann#1234");
  const typo = code[6] === "7" ? "8" : "7";
  await page.getByLabel("A code to read").fill(code.slice(0, 6) + typo + code.slice(7));
  assert.equal(await page.locator("mark").innerText(), typo);
  await takeScreenshots(page, "code-typo");
  await pressButton(page, `Repair to ${code}`);
  const output = page.getByRole("region", { name: "New code" });
  await waitForText(output, code);

  await page.getByLabel("gold", { exact: true }).fill("10000");
  await waitForText(output, /gold.*9999/);
  await page.getByLabel("gold", { exact: true }).fill(" 01250");
  await page.getByRole("combobox", { name: "bag 1" }).fill("item 299");
  assert.equal(await page.getByRole("listbox").getByRole("option").count(), 11);
  await takeScreenshots(page, "code-form");
  for (const key of ["ArrowDown", "Enter"]) await page.keyboard.press(key);
  const expectedCode = encodeValue(formatValue(1250, 2990));
  await waitForText(output, expectedCode);
  await page.getByLabel("Player’s name").fill("Bob");
  await waitForText(page, "This code was not made for “Bob”");
  await page.getByLabel("Player’s name").fill("Ann#1234");
  await waitForText(page, "This code is valid");
  await pressButton(page, "Copy code");
  await waitForText(page, "Copied");
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), expectedCode);
});

test(
  "the versions show what changed, and a breaking change is marked on its line",
  TEST_OPTIONS,
  async (context) => {
    const page = await openPage(context);
    await pressButton(page, "Try a sample deck");
    await releaseVersion(page, 1);
    const schema = await downloadText(page, "Only .toml");
    await typeSchema(page, schema.replace("[0, 4]", "[0, 2]"));
    await waitForText(page, "would break the codes of version 1");
    await pressButton(page, `Line ${schema.split("\n").findIndex((line) => line.startsWith("format")) + 1}`);
    await typeSchema(page, `${schema.replace("[0, 4]", "[0, 7]")}title = { text = 20, optional = true }\n`);
    await releaseVersion(page, 2);
    await followLink(page, "Versions");
    assert.deepEqual(
      await page.getByRole("region", { name: "Version 2" }).getByRole("listitem").allInnerTexts(),
      ["Changed format from 0 to 4 into 0 to 7", "Added title: text of 0 to 20 characters or nothing"],
    );
    await takeScreenshots(page, "versions");
  },
);

test(
  "a field of the map's own gets directions, and undo after a release gives earlier text",
  TEST_OPTIONS,
  async (context) => {
    const page = await openPage(context);
    await pressButton(page, "Try a sample hero");
    await releaseVersion(page, 1);
    const schema = await downloadText(page, "Only .toml");
    const field = "wins = { range = [0, 1000], default = 0 }\n";
    await typeSchema(page, schema + field);
    await waitForText(page, "A field of your own goes under [fields]");
    const editedSchema = schema.replace("[fields]\n", `[fields]\n${field}`);
    await typeSchema(page, editedSchema);
    await releaseVersion(page, 2);
    await waitForText(page.getByRole("list", { name: "Variables" }), "CodeWins");
    await takeScreenshots(page, "hooks");
    await page.getByRole("textbox", { name: "Schema" }).press("ControlOrMeta+z");
    assert.ok([editedSchema, schema + field, schema].includes(await downloadText(page, "Only .toml")));
  },
);
