// The frame of the page: its header, the view that the address selects, and what appears over every view.

import { ProjectList } from "./codes/project-list.tsx";
import { ProjectView } from "./codes/project-view.tsx";
import { HomeView } from "./home-view.tsx";
import { openFiles } from "./open-files.ts";
import { StorageWarning } from "./projects/storage-warning.tsx";
import { SavesView } from "./saves/saves-view.tsx";
import { DialogHost } from "./shell/dialog.tsx";
import { DropTarget } from "./shell/drop-target.tsx";
import { Notifications } from "./shell/notifications.tsx";
import { formatAddress, route } from "./shell/route.ts";
import { ThemeButton } from "./shell/theme-button.tsx";

function CurrentView() {
  const [section, projectId] = route.value;
  if (section === "saves") return <SavesView />;
  if (section !== "codes") return <HomeView />;
  return projectId ? <ProjectView key={projectId} projectId={projectId} /> : <ProjectList />;
}

function SectionLink({ section, label }: { section: string; label: string }) {
  return (
    <a href={formatAddress(section)} aria-current={route.value[0] === section ? "page" : undefined}>
      {label}
    </a>
  );
}

export function App() {
  return (
    <>
      <header class="site-header">
        <a class="brand" href={formatAddress()} aria-label="Savestone">
          <img src="./icon.svg" alt="" width="26" height="26" />
          <span>Savestone</span>
        </a>
        <nav aria-label="Sections">
          <SectionLink section="codes" label="Save codes" />
          <SectionLink section="saves" label="Save files" />
        </nav>
        <ThemeButton />
      </header>
      <StorageWarning />
      <main>
        <CurrentView />
      </main>
      <Notifications />
      <DialogHost />
      <DropTarget onFiles={openFiles} />
    </>
  );
}
