// One project: its schema and release, a form to make and read its codes, and its versions.

import { FileButton } from "../components/file-button.tsx";
import { Progress } from "../components/progress.tsx";
import { Tabs } from "../components/tabs.tsx";
import { askForNewName, deleteProject, restoreProject } from "../projects/actions.ts";
import { exportProject } from "../projects/downloads.ts";
import { importNotes, openProjectFiles } from "../projects/open-project-files.ts";
import type { Project } from "../projects/project.ts";
import { areProjectsLoaded, findProject, updateProject } from "../projects/store.ts";
import { formatAddress, route } from "../shell/route.ts";
import { formatSentence } from "../shell/text.ts";
import { CodePanel } from "./code-panel.tsx";
import { DownloadBadge } from "./download-badge.tsx";
import { ReleaseSteps } from "./release-steps.tsx";
import { useSchemaCheck } from "./schema-check.ts";
import { SchemaEditor } from "./schema-editor.tsx";
import { VersionHistory } from "./version-history.tsx";

const TAB_LABELS = { schema: "Schema", try: "Make and read codes", versions: "Versions" };

function ProjectHeader({ project }: { project: Project }) {
  return (
    <div class="heading-row">
      <div class="title-block">
        <a class="hint" href={formatAddress("codes")}>
          ← All projects
        </a>
        <h1>{project.name}</h1>
        <DownloadBadge project={project} />
      </div>
      <div class="buttons">
        <FileButton
          label="Open a map or file"
          accept=".w3x,.w3m,.zip,.toml,.lock"
          onFiles={openProjectFiles}
        />
        <button type="button" onClick={() => exportProject(project)}>
          Export
        </button>
        <button type="button" onClick={() => askForNewName(project)}>
          Rename
        </button>
        <button type="button" onClick={() => deleteProject(project)}>
          Delete
        </button>
      </div>
    </div>
  );
}

function ImportNotes({ projectId }: { projectId: string }) {
  const notes = importNotes.value?.projectId === projectId ? importNotes.value.notes : [];
  if (notes.length === 0) return null;
  return (
    <details class="card" open={notes.length <= 3}>
      <summary>Notes on the map ({notes.length})</summary>
      <ul class="bullets">
        {notes.map((note) => (
          <li key={note}>{formatSentence(note)}</li>
        ))}
      </ul>
    </details>
  );
}

function OpenProject({ project }: { project: Project }) {
  const check = useSchemaCheck(project);
  const currentTab = Object.keys(TAB_LABELS).find((name) => name === route.value[2]) ?? "schema";
  const tabs = Object.entries(TAB_LABELS).map(([name, label]) => ({
    label,
    address: formatAddress("codes", project.id, name),
    isCurrent: name === currentTab,
  }));
  // Every part stays mounted, so that the editor keeps its undo history and the form its values.
  return (
    <>
      <ProjectHeader project={project} />
      <Tabs label="Parts of the project" tabs={tabs} />
      <div class="schema-layout" hidden={currentTab !== "schema"}>
        <div class="stack">
          <ImportNotes projectId={project.id} />
          <SchemaEditor
            text={project.schema}
            problem={check.problem}
            onChange={(schema) => updateProject(project.id, { schema })}
          />
        </div>
        <ReleaseSteps project={project} check={check} />
      </div>
      <div hidden={currentTab !== "try"}>
        <CodePanel project={project} check={check} />
      </div>
      <div hidden={currentTab !== "versions"}>
        <VersionHistory project={project} check={check} />
      </div>
    </>
  );
}

export function ProjectView({ projectId }: { projectId: string }) {
  const project = findProject(projectId);
  if (project && !project.isDeleted) return <OpenProject project={project} />;
  if (!areProjectsLoaded.value) return <Progress label="Opening the project" />;
  return (
    <section class="card empty-state">
      <h1>{project ? `“${project.name}” was deleted` : "This project is not in this browser"}</h1>
      {!project && <p>A link does not carry a project. Export it where it was made, and import it here.</p>}
      {project && (
        <button type="button" class="primary" onClick={() => restoreProject(project)}>
          Restore
        </button>
      )}
      <a href={formatAddress("codes")}>All projects</a>
    </section>
  );
}
