// Reads a pasted code into the form, or points at its typo.

import { useEffect, useRef, useState } from "preact/hooks";
import { type CodeValue, ErrorCode, isSavestoneError } from "savestone/codes";
import type { Release } from "savestone/schemas";
import { useAsync } from "../components/use-async.ts";
import { formatSentence, getErrorMessage } from "../shell/text.ts";
import { codesWorker } from "../workers/clients.ts";

function CodeProblem({
  error,
  text,
  player,
  onRepair,
}: {
  error: unknown;
  text: string;
  player: string;
  onRepair: (code: string) => void;
}) {
  const { code, position, suggestion } = isSavestoneError(error) ? error : ({} as Record<string, undefined>);
  const characters = [...text];
  const nameHint = player
    ? `This code was not made for “${player}”`
    : "This code needs the name of its player";
  return (
    <div class="stack" role="alert">
      <p class="error-text">
        {code === ErrorCode.NotYours
          ? `${nameHint}, or it is from another project, or it was altered. A name must match exactly, with its capitals and spaces.`
          : formatSentence(getErrorMessage(error))}
      </p>
      {position !== undefined && (
        <code class="code-text">
          {characters.slice(0, position - 1).join("")}
          <mark>{characters[position - 1] ?? "_"}</mark>
          {characters.slice(position).join("")}
        </code>
      )}
      {suggestion !== undefined && (
        <div class="buttons">
          <button type="button" onClick={() => onRepair(suggestion)}>
            Repair to {suggestion}
          </button>
        </div>
      )}
    </div>
  );
}

interface Properties {
  release: Release;
  player: string;
  onDecode: (value: CodeValue) => void;
}

export function CodeReader({ release: { schema, lock, version }, player, onDecode }: Properties) {
  const [text, setText] = useState("");
  const decodeText = async () =>
    text.trim() ? { text, ...(await codesWorker.decodeCode({ schema, lock }, text, player)) } : undefined;
  const { value: decoded, error, isPending } = useAsync(decodeText, [schema, lock, text, player]);
  // Only another code may replace what the user has edited.
  const appliedText = useRef("");
  useEffect(() => {
    if (!text.trim()) appliedText.current = "";
    if (!decoded || isPending || decoded.text === appliedText.current) return;
    appliedText.current = decoded.text;
    onDecode(decoded.value);
  });
  return (
    <div class="stack">
      <label for="code-input">A code to read</label>
      <textarea
        id="code-input"
        class="monospace"
        rows={2}
        spellcheck={false}
        placeholder="Paste a player’s code to fill the form"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      {error !== undefined && !isPending && (
        <CodeProblem error={error} text={text} player={player} onRepair={setText} />
      )}
      {decoded && (
        <p class={decoded.isAuthenticated ? "success-text" : "warning-text"} role="status">
          {decoded.isAuthenticated ? "This code is valid" : "This is a classic code, which anyone can forge"}
          {decoded.version < version && `, from version ${decoded.version}`}. Its values are in the form.
        </p>
      )}
    </div>
  );
}
