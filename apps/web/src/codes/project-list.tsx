// The list of projects, and the ways to start one.

import { FileButton } from "../components/file-button.tsx";
import { askForNewProject, askToErase, restoreProject } from "../projects/actions.ts";
import { openProjectFiles } from "../projects/open-project-files.ts";
import type { Project } from "../projects/project.ts";
import { activeProjects, allProjects } from "../projects/store.ts";
import { formatAddress } from "../shell/route.ts";
import { formatDate } from "../shell/text.ts";
import { DownloadBadge } from "./download-badge.tsx";

export function ProjectCards({ projects }: { projects: readonly Project[] }) {
  return (
    <ul class="card-grid" aria-label="Projects">
      {projects.map((project) => (
        <li key={project.id}>
          <a class="card project-card" href={formatAddress("codes", project.id)}>
            <h3>{project.name}</h3>
            <span class="hint">Changed {formatDate(project.updatedAt)}</span>
            <DownloadBadge project={project} />
          </a>
        </li>
      ))}
    </ul>
  );
}

function DeletedProjects() {
  const projects = allProjects.value.filter((project) => project.isDeleted);
  if (projects.length === 0) return null;
  return (
    <details class="card">
      <summary>Deleted projects ({projects.length})</summary>
      {projects.map((project) => (
        <div key={project.id} class="heading-row">
          <span>{project.name}</span>
          <div class="buttons">
            <button type="button" onClick={() => restoreProject(project)}>
              Restore
            </button>
            <button type="button" onClick={() => askToErase(project)}>
              Erase for good
            </button>
          </div>
        </div>
      ))}
    </details>
  );
}

export function ProjectList() {
  return (
    <>
      <section>
        <h1>Save codes</h1>
        <p class="hint">
          A project holds what the codes of one map or game contain, and the secret that signs them.
        </p>
      </section>
      {activeProjects.value.length > 0 && <ProjectCards projects={activeProjects.value} />}
      <h2>Start a project</h2>
      <div class="card-grid">
        <section class="card job">
          <h3>Warcraft III map</h3>
          <p>Lists the map’s heroes and items, and writes its save system in Lua or JASS.</p>
          <div class="buttons">
            <FileButton label="Open a map" accept=".w3x,.w3m" isPrimary onFiles={openProjectFiles} />
            <button type="button" onClick={() => askForNewProject("warcraft")}>
              Start without a map
            </button>
          </div>
        </section>
        <section class="card job">
          <h3>Any other game</h3>
          <p>A hero code is bound to one player. A deck code needs no secret, and fits in a link.</p>
          <div class="buttons">
            <button type="button" onClick={() => askForNewProject("game")}>
              New hero code
            </button>
            <button type="button" onClick={() => askForNewProject("shared")}>
              New deck code
            </button>
          </div>
        </section>
        <section class="card job">
          <h3>Existing project</h3>
          <p>An exported .zip file, or a .toml schema together with its .lock file.</p>
          <div class="buttons">
            <FileButton label="Import a project" accept=".zip,.toml,.lock" onFiles={openProjectFiles} />
          </div>
        </section>
      </div>
      <DeletedProjects />
    </>
  );
}
