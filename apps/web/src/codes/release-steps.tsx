// The steps from an edited schema to a working game: release it, keep its files, and use it.

import { useState } from "preact/hooks";
import type { ScriptLanguage } from "savestone/schemas";
import { CopyButton } from "../components/copy-button.tsx";
import { releaseProject, replaceSchema } from "../projects/actions.ts";
import { downloadLock, downloadSchema, exportProject } from "../projects/downloads.ts";
import { countVersions, formatFileStem, getDownloadStatus, type Project } from "../projects/project.ts";
import { downloadFile } from "../shell/files.ts";
import { runAndShowError } from "../shell/notifications.tsx";
import { formatAddress } from "../shell/route.ts";
import { codesWorker } from "../workers/clients.ts";
import { HookInstructions } from "./hook-instructions.tsx";
import type { SchemaCheck } from "./schema-check.ts";

const LANGUAGES: Record<ScriptLanguage, { label: string; instructions: string }> = {
  jass: {
    label: "JASS",
    instructions:
      "In the Trigger Editor, create the variables that the script’s first lines list. Make the trigger that they name, choose Edit > Convert to Custom Text, and replace its text with the script.",
  },
  vjass: {
    label: "vJASS (JassHelper is enabled)",
    instructions:
      "In the Trigger Editor, make the trigger that the script’s first lines name, choose Edit > Convert to Custom Text, and replace its text with the script.",
  },
  lua: {
    label: "Lua",
    instructions:
      "In the Trigger Editor, click the map’s name at the top of the list, and paste the script into its custom script.",
  },
};

interface Properties {
  project: Project;
  check: SchemaCheck;
}

function ReleaseStep({ project, check: { release, problem, isValid } }: Properties) {
  const releasedVersion = countVersions(project.lock);
  const isReleased = !problem && release?.isNew === false;
  const canRevert = !isReleased && project.releasedSchema && project.releasedSchema !== project.schema;
  const revertSchema = async () =>
    replaceSchema(
      project,
      { schema: project.releasedSchema },
      `Restored the schema of version ${releasedVersion}.`,
    );
  return (
    <li class={isReleased ? "done" : ""}>
      <h3>Release</h3>
      {problem && <p>Fix the problem that the editor shows first.</p>}
      {!problem && release && (
        <p>
          {isReleased
            ? `Version ${release.version} is released.`
            : "A release records the schema for good, so that its codes load in every later version."}{" "}
          The longest code has {release.maxCodeLength} characters, without dashes.
        </p>
      )}
      {!isReleased && (
        <div class="buttons">
          <button type="button" class="primary" disabled={!isValid} onClick={() => releaseProject(project)}>
            Release version {releasedVersion + 1}
          </button>
          {canRevert && (
            <button type="button" onClick={() => runAndShowError(revertSchema)}>
              Discard changes
            </button>
          )}
        </div>
      )}
    </li>
  );
}

function DownloadStep({ project }: { project: Project }) {
  const status = getDownloadStatus(project);
  const text = {
    unreleased: "After a release, keep a copy outside this browser.",
    missing:
      "Only this browser has this release. If it clears its storage, no player’s code can be read again.",
    stale: `The lock file that you downloaded ends at version ${countVersions(project.lockAtLockDownload)}. Replace it.`,
    downloaded: "You have downloaded the latest release. Keep it private: it contains the secret.",
  }[status];
  const isDue = status === "missing" || status === "stale";
  return (
    <li class={status === "downloaded" ? "done" : ""}>
      <h3>Keep a backup</h3>
      <p class={isDue ? "warning-text" : ""}>{text}</p>
      <div class="buttons">
        <button type="button" class={isDue ? "primary" : ""} onClick={() => exportProject(project)}>
          Download backup
        </button>
        <button type="button" onClick={() => downloadSchema(project)}>
          Only .toml
        </button>
        <button type="button" disabled={!project.lock} onClick={() => downloadLock(project)}>
          Only .lock
        </button>
      </div>
    </li>
  );
}

function ScriptStep({ project, isReleased }: { project: Project; isReleased: boolean }) {
  const [language, setLanguage] = useState<ScriptLanguage>("jass");
  const buildScript = async () =>
    (await codesWorker.buildScript(project.schema, project.lock, language)).text;
  const downloadScript = async () =>
    downloadFile(`${formatFileStem(project.name)} ${language}.txt`, await buildScript());
  return (
    <li>
      <h3>Put the script in your map</h3>
      <label for="script-language">Script language, as in Scenario &gt; Map Options</label>
      <select
        id="script-language"
        value={language}
        onChange={(event) => setLanguage(event.currentTarget.value as ScriptLanguage)}
      >
        {Object.entries(LANGUAGES).map(([name, { label }]) => (
          <option key={name} value={name}>
            {label}
          </option>
        ))}
      </select>
      <p>
        {isReleased
          ? `${LANGUAGES[language].instructions} Then test the map, and type -save.`
          : "Release the schema first."}
      </p>
      <div class="buttons">
        <button
          type="button"
          class="primary"
          disabled={!isReleased}
          onClick={() => runAndShowError(downloadScript)}
        >
          Download script
        </button>
        <CopyButton label="Copy script" getText={buildScript} isDisabled={!isReleased} />
      </div>
      {isReleased && <HookInstructions project={project} language={language} />}
    </li>
  );
}

export function ReleaseSteps({ project, check }: Properties) {
  return (
    <ol class="card steps">
      <ReleaseStep project={project} check={check} />
      <DownloadStep project={project} />
      {check.release?.isForWarcraft && (
        <ScriptStep project={project} isReleased={check.isValid && !check.release.isNew} />
      )}
      {check.release?.isForWarcraft === false && (
        <li>
          <h3>Use it in your game</h3>
          <p>
            Give the schema and the lock file to the <code>savestone</code> package for JavaScript or Rust, or{" "}
            <a href={formatAddress("codes", project.id, "try")}>make and read codes here</a>.
          </p>
        </li>
      )}
    </ol>
  );
}
