// Tests the packed package in an empty Node project.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { installPackage, listExamples, repositoryRoot } from "./support.ts";

const options = { cwd: installPackage(), encoding: "utf8", timeout: 60_000 } as const;

test("the examples of the manual print what their comments state", () => {
  const examples = ["docs/javascript.md", "bindings/js/README.md"].flatMap((path) =>
    listExamples(path, "js"),
  );
  assert.equal(examples.length, 3);
  for (const { source, expectedLines } of examples) {
    writeFileSync(join(options.cwd, "example.mjs"), source);
    const output = execFileSync(process.execPath, ["example.mjs"], { ...options, env: { NO_COLOR: "1" } });
    assert.deepEqual(output.trimEnd().split("\n"), expectedLines);
  }
});

test("the types resolve, and reject a wrong value", () => {
  const source = `import { Codec, Saves } from "savestone";
    const gold: number = (await Codec.create<{ gold: number }>("", "")).decode("").value.gold;
    // @ts-expect-error
    (await Saves.open<{ gold: number }>("game")).save("quick", { gold: \`\${gold}\` });`;
  writeFileSync(join(options.cwd, "typed.mts"), source);
  const compilerArguments = [
    "--strict",
    "--noEmit",
    "--module",
    "nodenext",
    "--target",
    "es2022",
    "typed.mts",
  ];
  assert.equal(execFileSync(join(repositoryRoot, "node_modules/.bin/tsc"), compilerArguments, options), "");
});
