// Steps that the tests of projects and of codes share.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { downloadWithButton, followLink, pressButton, repositoryRoot, waitForText } from "./browser.ts";

export const MAP_BYTES = readFileSync(join(repositoryRoot, "crates/savestone-warcraft/tests/map.w3x"));

export async function createProject(page: Page, name: string, buttonName = "New hero code"): Promise<void> {
  await followLink(page, "Save codes");
  await pressButton(page, buttonName);
  await page.getByLabel("Name", { exact: true }).fill(name);
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name, exact: true, level: 1 }).waitFor();
}

export async function releaseVersion(page: Page, version: number): Promise<void> {
  await pressButton(page, `Release version ${version}`);
  await waitForText(page, `Version ${version} is released`);
}

export async function downloadText(page: Page, buttonName: string): Promise<string> {
  return (await downloadWithButton(page, buttonName)).bytes.toString();
}

export async function typeSchema(page: Page, text: string): Promise<void> {
  await page.getByRole("textbox", { name: "Schema" }).press("ControlOrMeta+a");
  await page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await page.keyboard.press("ControlOrMeta+v");
}
