// Makes a code from a form, and fills the form from a code.

import { useMemo, useState } from "preact/hooks";
import type { CodeValue, FieldBits } from "savestone/codes";
import type { Release } from "savestone/schemas";
import { CopyButton } from "../components/copy-button.tsx";
import { Progress } from "../components/progress.tsx";
import { useAsync } from "../components/use-async.ts";
import type { Project } from "../projects/project.ts";
import { updateProject } from "../projects/store.ts";
import { formatAddress } from "../shell/route.ts";
import { formatCount, formatSentence, getErrorMessage } from "../shell/text.ts";
import { codesWorker } from "../workers/clients.ts";
import { CodeReader } from "./code-reader.tsx";
import { toCodeValue, toFormValue } from "./form-values.ts";
import type { SchemaCheck } from "./schema-check.ts";
import { ValueForm } from "./value-form.tsx";

function isSharedSchema({ schema }: Project): boolean {
  return /^\s*shared\s*=\s*true/m.test(schema);
}

function FieldShares({ fields }: { fields: FieldBits[] }) {
  const maxBits = Math.max(1, ...fields.map((field) => field.bits));
  return (
    <details>
      <summary>What makes it long</summary>
      <div class="bars">
        {fields.map(({ name, bits }) => (
          <div key={name}>
            <span>{name}</span>
            <meter value={bits} max={maxBits} aria-label={`Bits of ${name}`} />
            <span class="hint">{bits.toFixed(1)} bits</span>
          </div>
        ))}
      </div>
    </details>
  );
}

function CodeOutput({
  project,
  release,
  player,
  formValue,
}: {
  project: Project;
  release: Release;
  player: string;
  formValue: CodeValue;
}) {
  const { schema, lock, rootType } = release;
  const encodeForm = () =>
    codesWorker.encodeValue({ schema, lock }, toCodeValue(rootType, formValue), player);
  const { value: encoded, error, isPending } = useAsync(encodeForm, [release, formValue, player]);
  return (
    <section class="card stack code-output" aria-label="New code" aria-busy={isPending}>
      <h2>New code{player && ` for ${player}`}</h2>
      {error !== undefined && (
        <p class="error-text" role="alert">
          {formatSentence(getErrorMessage(error))}
        </p>
      )}
      {encoded && (
        <>
          <output class="code-text large">{encoded.code}</output>
          <div class="heading-row">
            <span class="hint">{formatCount(encoded.code.length, "character")}</span>
            <CopyButton label="Copy code" getText={() => encoded.code} isDisabled={isPending} />
          </div>
          {!player && !isSharedSchema(project) && (
            <p class="warning-text">
              This code has no player’s name, so it will not load for a named player.
            </p>
          )}
          {release.isNew && (
            <p class="warning-text">
              This is a preview. <a href={formatAddress("codes", project.id)}>Release the schema</a> before
              you give it to a player.
            </p>
          )}
          {encoded.fields.length > 0 && <FieldShares fields={encoded.fields} />}
        </>
      )}
    </section>
  );
}

export function CodePanel({
  project,
  check: { release, problem },
}: {
  project: Project;
  check: SchemaCheck;
}) {
  const [editedValue, setEditedValue] = useState<CodeValue>(null);
  const formValue = useMemo(
    () => release && toFormValue(release.rootType, editedValue),
    [release, editedValue],
  );
  if (problem) {
    return (
      <p class="card empty-state">
        <a href={formatAddress("codes", project.id)}>Fix the schema first.</a> {problem.message}
      </p>
    );
  }
  if (!release || formValue === undefined) return <Progress label="Checking the schema" />;
  const isShared = isSharedSchema(project);
  const player = isShared ? "" : project.player;
  return (
    <div class="code-layout">
      <section class="card stack" aria-label="Read a code">
        {!isShared && (
          <>
            <label for="player-input">Player’s name</label>
            <input
              id="player-input"
              value={player}
              autocomplete="off"
              spellcheck={false}
              placeholder="A code loads only for this name"
              onInput={(event) => updateProject(project.id, { player: event.currentTarget.value })}
            />
          </>
        )}
        <CodeReader release={release} player={player} onDecode={setEditedValue} />
      </section>
      <section class="card stack values" aria-label="Values">
        <h2>Values</h2>
        <ValueForm label="" type={release.rootType} value={formValue} onChange={setEditedValue} />
      </section>
      <CodeOutput project={project} release={release} player={player} formValue={formValue} />
    </div>
  );
}
