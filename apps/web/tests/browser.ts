// Shared fixtures of the browser tests. Importing this module serves the built site on the loopback interface.
//
// It assumes that the site and the native binaries are built; `docs/browser.md` has the commands.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { after, type TestContext } from "node:test";
import { setTimeout } from "node:timers/promises";
import { type BrowserContext, chromium, firefox, type Locator, type Page } from "playwright-core";
import { repositoryRoot, tempDirectory } from "../../../bindings/js/tests/support.ts";

export * from "../../../bindings/js/tests/support.ts";

const ACTION_TIMEOUT_MS = Number(process.env.ACTION_TIMEOUT_MS ?? 120_000);
const POLL_INTERVAL_MS = 50;
const WIDE_VIEWPORT = { width: 1280, height: 860 };
const PHONE_VIEWPORT = { width: 360, height: 740 };
/** The options of every test. Playwright's `evaluate` has no timeout of its own. */
export const TEST_OPTIONS = { timeout: 15 * 60_000 };

const screenshotDirectory = join(repositoryRoot, "target/web/screenshots", process.env.TEST_BROWSER ?? "");
mkdirSync(screenshotDirectory, { recursive: true });

const server = spawn(join(repositoryRoot, "target/debug/savestone-web-server"), ["--port=0", "--no-build"], {
  stdio: ["ignore", "pipe", "inherit"],
});
after(() => server.kill());
export const siteUrl = String(
  await once(server.stdout, "data", { signal: AbortSignal.timeout(ACTION_TIMEOUT_MS) }),
).trim();

/**
 * `TEST_BROWSER=firefox` selects the system's Firefox, which Playwright controls through WebDriver BiDi. That needs
 * Playwright 1.64, since later versions send a command that Firefox 153 lacks.
 */
const IS_FIREFOX = process.env.TEST_BROWSER === "firefox";

const downloadDirectory = mkdtempSync(join(tempDirectory, "downloads-"));

function launchFirefox(profileDirectory: string, quotaBytes?: number): Promise<BrowserContext> {
  return firefox.launchPersistentContext(profileDirectory, {
    channel: "moz-firefox",
    executablePath: process.env.FIREFOX ?? "/usr/bin/firefox-esr",
    downloadsPath: downloadDirectory,
    firefoxUserPrefs: {
      // The panel would take the keyboard's focus.
      "browser.download.alwaysOpenPanel": false,
      "dom.events.testing.asyncClipboard": true,
      "network.dns.disabled": true,
      "network.proxy.type": 0,
      "dom.quotaManager.temporaryStorage.fixedLimit": quotaBytes ? Math.round(quotaBytes / 1024) : -1,
    },
    viewport: WIDE_VIEWPORT,
  });
}

async function launchChromium(profileDirectory: string, quotaBytes?: number): Promise<BrowserContext> {
  const browser = await chromium.launchPersistentContext(profileDirectory, {
    executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
    args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"],
    viewport: WIDE_VIEWPORT,
    permissions: ["clipboard-read", "clipboard-write"],
  });
  if (quotaBytes) {
    // The override lasts as long as the tab of its session.
    const session = await browser.newCDPSession(await browser.newPage());
    await session.send("Storage.overrideQuotaForOrigin", {
      origin: new URL(siteUrl).origin,
      quotaSize: quotaBytes,
    });
  }
  return browser;
}

/** Launches the browser with name resolution disabled. Launches with the same `profileName` share their storage. */
export async function launchBrowser(profileName?: string, quotaBytes?: number): Promise<BrowserContext> {
  const profileDirectory = profileName
    ? join(tempDirectory, profileName)
    : mkdtempSync(join(tempDirectory, "profile-"));
  const browser = await (IS_FIREFOX ? launchFirefox : launchChromium)(profileDirectory, quotaBytes);
  browser.setDefaultTimeout(ACTION_TIMEOUT_MS);
  return browser;
}

/** Opens the page in a new profile. The test fails if a tab throws, logs an error, or sends anything anywhere. */
export async function openPage(context: TestContext): Promise<Page> {
  const browser = await launchBrowser();
  const violations: string[] = [];
  browser.on("request", (request) => {
    const url = request.url().replace(/^blob:/, "");
    const isStaticFile = url.startsWith(siteUrl) && !url.includes("?") && request.method() === "GET";
    if (!isStaticFile) violations.push(url);
  });
  browser.on("weberror", (error) => violations.push(error.error().message));
  browser.on("console", (message) => message.type() === "error" && violations.push(message.text()));
  context.after(async () => {
    await browser.close();
    assert.deepEqual(violations, []);
  });
  return openTab(browser);
}

export async function openTab(browser: BrowserContext, url = siteUrl): Promise<Page> {
  const page = await browser.newPage();
  await page.goto(url);
  await page.getByRole("banner").waitFor();
  return page;
}

export function findButton(scope: Page | Locator, name: string | RegExp): Locator {
  return scope.getByRole("button", { name, exact: true });
}

/** Presses Enter on `control`, once no dialog that is about to close prevents it from getting the focus. */
async function pressEnter(control: Locator): Promise<void> {
  await control.and(control.page().locator("dialog[open] *, body:not(:has(dialog[open])) *")).press("Enter");
}

/** Activates a button with the keyboard, once it is enabled. */
export async function pressButton(scope: Page | Locator, name: string | RegExp): Promise<void> {
  await pressEnter(scope.getByRole("button", { name, exact: true, disabled: false }));
}

export async function followLink(scope: Page | Locator, name: string | RegExp): Promise<void> {
  await pressEnter(scope.getByRole("link", { name, exact: true }));
}

export async function waitForText(scope: Page | Locator, text: string | RegExp): Promise<void> {
  await scope.getByText(text).filter({ visible: true }).first().waitFor();
}

/** Presses the button `name`, and chooses the files at `paths`. */
export async function chooseFiles(page: Page, name: string, ...paths: string[]): Promise<void> {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), pressButton(page, name)]);
  await chooser.setFiles(paths);
}

/** Simulates dropping files, by name, on the page. */
export async function dropFiles(
  page: Page,
  contentsByName: Record<string, string | Uint8Array>,
): Promise<void> {
  const files = Object.entries(contentsByName).map(([name, contents]) => ({
    name,
    bytes: [...Buffer.from(contents)],
  }));
  await page.evaluate((files) => {
    const dataTransfer = new DataTransfer();
    for (const { name, bytes } of files) dataTransfer.items.add(new File([Uint8Array.from(bytes)], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer }));
  }, files);
}

/** Waits for a file in `downloadDirectory`, and deletes it. Firefox sends no event for the download of a blob. */
async function takeDownloadedFile(): Promise<{ name: string; bytes: Buffer }> {
  const deadline = Date.now() + ACTION_TIMEOUT_MS;
  while (Date.now() < deadline) {
    await setTimeout(POLL_INTERVAL_MS);
    // Until it is complete, a download is an empty file and a `.part` file.
    const [name, ...otherNames] = readdirSync(downloadDirectory);
    if (!name || name.endsWith(".part") || otherNames.length > 0) continue;
    const path = join(downloadDirectory, name);
    const bytes = readFileSync(path);
    if (bytes.length === 0) continue;
    rmSync(path);
    return { name, bytes };
  }
  throw new Error(
    `timed out waiting for one download; the directory has [${readdirSync(downloadDirectory)}]`,
  );
}

/** Calls `startDownload`, and returns the name and the contents of the resulting download. */
export async function captureDownload(
  page: Page,
  startDownload: () => Promise<unknown>,
): Promise<{ name: string; bytes: Buffer }> {
  if (IS_FIREFOX) {
    for (const name of readdirSync(downloadDirectory)) rmSync(join(downloadDirectory, name), { force: true });
    await startDownload();
    return takeDownloadedFile();
  }
  const [download] = await Promise.all([page.waitForEvent("download"), startDownload()]);
  return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
}

export function downloadWithButton(page: Page, name: string): Promise<{ name: string; bytes: Buffer }> {
  return captureDownload(page, () => pressButton(page, name));
}

/** Saves screenshots: wide in light colors, and narrow in dark ones. Asserts that neither scrolls sideways. */
export async function takeScreenshots(page: Page, name: string): Promise<void> {
  for (const [viewport, colorScheme, suffix] of [
    [PHONE_VIEWPORT, "dark", "-phone"],
    [WIDE_VIEWPORT, "light", ""],
  ] as const) {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: join(screenshotDirectory, `${name}${suffix}.png`), fullPage: true });
    const overflow = await page.evaluate(() => {
      const { scrollWidth, clientWidth } = document.documentElement;
      return scrollWidth - clientWidth;
    });
    assert.equal(overflow, 0, name);
  }
}
