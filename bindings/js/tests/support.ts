// What the tests of the package and of the page share: the command, a temporary directory, and the manual's examples.
//
// It assumes that the package and the native binaries are built; `docs/browser.md` has the commands.

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

const PROGRAM_TIMEOUT_MS = 5 * 60_000;

export const repositoryRoot = fileURLToPath(new URL("../../..", import.meta.url));
/** The working directory of `runProgram`. It is deleted after the tests. */
export const tempDirectory = mkdtempSync(join(tmpdir(), "savestone-"));
after(() => rmSync(tempDirectory, { recursive: true, force: true }));

export function readTempFile(name: string): Buffer {
  return readFileSync(join(tempDirectory, name));
}

/** Writes a file in `tempDirectory`, and returns its path. */
export function writeTempFile(name: string, contents: string | Uint8Array): string {
  const path = join(tempDirectory, name);
  writeFileSync(path, contents);
  return path;
}

/** Runs a binary in `target/debug`. Returns its output, or throws if it fails. */
export function runProgram(program: string, ...programArguments: string[]): string {
  return pipeToProgram("", program, ...programArguments);
}

/** Like `runProgram`, with `input` on its standard input. */
export function pipeToProgram(input: string, program: string, ...programArguments: string[]): string {
  const path = join(repositoryRoot, "target/debug", program);
  return execFileSync(path, programArguments, {
    input,
    cwd: tempDirectory,
    encoding: "utf8",
    timeout: PROGRAM_TIMEOUT_MS,
    maxBuffer: 1 << 28,
  });
}

/** Packs the package, installs it in a new and otherwise empty project, and returns that project's directory. */
export function installPackage(): string {
  const directory = join(tempDirectory, "project");
  mkdirSync(directory);
  const runNpm = (...npmArguments: string[]) =>
    execFileSync("npm", npmArguments, { cwd: directory, encoding: "utf8", timeout: PROGRAM_TIMEOUT_MS });
  writeFileSync(join(directory, "package.json"), "{}");
  const archiveName = runNpm("pack", "--silent", join(repositoryRoot, "bindings/js")).trim();
  runNpm("install", "--offline", "--no-audit", `./${archiveName}`);
  return directory;
}

/** Returns each code block that starts with `fence`, with the output that its `console.log` comments state. */
export function listExamples(
  documentPath: string,
  fence: string,
): { source: string; expectedLines: string[] }[] {
  const blocks = readFileSync(join(repositoryRoot, documentPath), "utf8").split(`\`\`\`${fence}\n`).slice(1);
  return blocks.map((block) => {
    const source = block.slice(0, block.indexOf("```"));
    return { source, expectedLines: source.match(/(?<=console\.log\(.*\); \/\/ ).*/g) ?? [] };
  });
}
