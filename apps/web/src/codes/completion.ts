// Completes the keys of a schema, according to the table that the cursor is in.

import type { CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { CATALOG_ENTRY_KEYS, CONVERSION_KEYS, ROOT_KEYS, TYPE_KEYS, WARCRAFT_KEYS } from "./schema-keys.ts";

/** A string, which may be unfinished; a comment; a table header; a key with its `=`; a bracket; or a separator. */
const TOKEN =
  /^[ \t]*\[[\w.]+\][ \t]*(?=#|$)|(?:[\w.-]+|"[^"\n]*")[ \t]*=|"(?:\\.|[^"\n])*"?|'[^'\n]*'?|#.*|[{}[\],\n]/gm;

/** Returns the path of the table in which a key would follow `text`, or `undefined` if no key can follow. */
function findTablePath(text: string): string[] | undefined {
  let headerPath: string[] = [];
  const openBrackets: { bracket: string; keyPath: string[] }[] = [];
  /** The key whose value is being read. */
  let keyPath: string[] | undefined;
  let isInText = false;
  for (const [token] of text.matchAll(TOKEN)) {
    isInText = token.startsWith("#") || (/^["']/.test(token) && !token.endsWith("="));
    if (isInText) continue;
    if (token.endsWith("=")) keyPath = token.slice(0, -1).trim().split(".");
    else if (token === "{" || token === "[") openBrackets.push({ bracket: token, keyPath: keyPath ?? [] });
    else if (token === "}" || token === "]") keyPath = openBrackets.pop()?.keyPath;
    else if (token.length > 1 && openBrackets.length === 0) headerPath = token.trim().slice(1, -1).split(".");
    if ("{[,\n".includes(token)) keyPath = undefined;
  }
  if (keyPath || isInText || openBrackets.at(-1)?.bracket === "[") return undefined;
  return [...headerPath, ...openBrackets.flatMap((open) => open.keyPath)];
}

function selectKeys(path: string[]): Record<string, string> {
  const [section, ...rest] = path;
  if (section === undefined) return ROOT_KEYS;
  if (section === "warcraft") return rest.length === 0 ? WARCRAFT_KEYS : {};
  if (section === "catalogs") return rest.length === 1 ? CATALOG_ENTRY_KEYS : {};
  if (section !== "fields" && section !== "types") return {};
  // Below these sections, tables of the user's names alternate with tables that define a type.
  let hasUserNames = true;
  for (const key of rest) {
    if (!hasUserNames && key === "convert") return CONVERSION_KEYS;
    hasUserNames = !hasUserNames && (key === "fields" || key === "variants");
  }
  return hasUserNames ? {} : TYPE_KEYS;
}

export function completeKey(context: CompletionContext): CompletionResult | null {
  const word = context.matchBefore(/[\w.]*/);
  if (!word || (word.from === word.to && !context.explicit)) return null;
  const tablePath = findTablePath(context.state.sliceDoc(0, word.from));
  if (!tablePath) return null;
  const dottedPath = word.text.split(".");
  const typedKey = dottedPath.pop() ?? "";
  const keys = Object.entries(selectKeys([...tablePath, ...dottedPath]));
  const hasEqualsSign = /^\w*\s*=/.test(
    context.state.sliceDoc(word.to, context.state.doc.lineAt(word.to).to),
  );
  const options = keys.map(([label, detail]) => ({
    label,
    detail,
    apply: hasEqualsSign ? label : `${label} = `,
  }));
  return { from: word.to - typedKey.length, options, validFor: /^\w*$/ };
}
