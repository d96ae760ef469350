// The first screen: what the page does, with a way to start each job and samples to try.

import { ProjectCards } from "./codes/project-list.tsx";
import { FileButton } from "./components/file-button.tsx";
import { createFromTemplate } from "./projects/actions.ts";
import { openProjectFiles } from "./projects/open-project-files.ts";
import { activeProjects } from "./projects/store.ts";
import { openSampleSaves, openSaveFiles } from "./saves/session.ts";
import { formatAddress } from "./shell/route.ts";

const RECENT_PROJECT_COUNT = 3;

export function HomeView() {
  return (
    <div class="home">
      <section class="hero">
        <h1>Keep your players’ progress</h1>
        <p>
          Make save codes for a map or a card game, and look inside save files to find and fix what went
          wrong. Everything runs in this browser: no file or secret is uploaded.
        </p>
      </section>
      <div class="columns">
        <section class="card job">
          <h2>Save codes</h2>
          <code class="illustration">-load 7XK4-M2QD-9TRB-H0CE</code>
          <p>
            Open a Warcraft III map and get its whole save system in Lua or JASS. Read a player’s code, change
            a value, and give them a new one.
          </p>
          <div class="buttons">
            <FileButton label="Open a map" accept=".w3x,.w3m" isPrimary onFiles={openProjectFiles} />
            <button type="button" onClick={() => createFromTemplate("warcraft", "Sample hero")}>
              Try a sample hero
            </button>
            <button type="button" onClick={() => createFromTemplate("shared", "Sample deck")}>
              Try a sample deck
            </button>
          </div>
        </section>
        <section class="card job">
          <h2>Save files</h2>
          <code class="illustration">hero.gold: 120 → 5000</code>
          <p>
            Open a save of any game that uses Savestone. Search it, see what takes its space, compare it with
            another, and download a corrected copy.
          </p>
          <div class="buttons">
            <FileButton label="Open a save" isPrimary onFiles={openSaveFiles} />
            <button type="button" onClick={() => openSampleSaves(1)}>
              Try a sample save
            </button>
            <button type="button" onClick={() => openSampleSaves(2)}>
              Compare two samples
            </button>
          </div>
        </section>
      </div>
      <p class="hint centered">You can also drop a map, a project or a save anywhere on this page.</p>
      {activeProjects.value.length > 0 && (
        <section>
          <div class="heading-row">
            <h2>Your projects</h2>
            <a href={formatAddress("codes")}>All projects</a>
          </div>
          <ProjectCards projects={activeProjects.value.slice(0, RECENT_PROJECT_COUNT)} />
        </section>
      )}
    </div>
  );
}
