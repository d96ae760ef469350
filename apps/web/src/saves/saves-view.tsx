// The view of a save file: its summary and edits, and the tabs that browse, search, measure and compare it.

import { useRef } from "preact/hooks";
import { FileButton } from "../components/file-button.tsx";
import { Progress } from "../components/progress.tsx";
import { Tabs } from "../components/tabs.tsx";
import { formatAddress, route } from "../shell/route.ts";
import { CompareTab } from "./compare-tab.tsx";
import { EditList, SaveSummary } from "./save-summary.tsx";
import { SearchTab } from "./search-tab.tsx";
import {
  loadingName,
  type OpenSave,
  openError,
  openSampleSaves,
  openSave,
  openSaveFiles,
} from "./session.ts";
import { SizeTab } from "./size-tab.tsx";
import { ValuesTab } from "./values-tab.tsx";

const TAB_LABELS = { values: "Values", search: "Search", size: "Size", compare: "Compare" };

function SaveTabs({ save }: { save: OpenSave }) {
  const currentTab = Object.keys(TAB_LABELS).find((name) => name === route.value[1]) ?? "values";
  // A tab is mounted when it is first shown, because some do much work, and then keeps its results.
  const visitedTabs = useRef(new Set<string>()).current.add(currentTab);
  const valuesPath = useRef("");
  if (currentTab === "values") valuesPath.current = route.value[2] ?? "";
  const tabs = Object.entries(TAB_LABELS).map(([name, label]) => ({
    label,
    address:
      name === "values" ? formatAddress("saves", name, valuesPath.current) : formatAddress("saves", name),
    isCurrent: name === currentTab,
  }));
  const contents = {
    values: <ValuesTab save={save} path={valuesPath.current} />,
    search: <SearchTab save={save} isVisible={currentTab === "search"} />,
    size: <SizeTab save={save} />,
    compare: <CompareTab save={save} isVisible={currentTab === "compare"} />,
  };
  return (
    <>
      <Tabs label="Parts of the save" tabs={tabs} />
      {Object.entries(contents).map(([name, content]) => (
        <div key={name} class="stack" hidden={name !== currentTab}>
          {visitedTabs.has(name) && content}
        </div>
      ))}
    </>
  );
}

function EmptyState() {
  return (
    <section class="card empty-state">
      <h1>Save files</h1>
      <p>
        Open or drop a save to browse, search and edit it. Drop two to compare them. The file stays on this
        computer.
      </p>
      <div class="buttons">
        <FileButton label="Open a save" isPrimary onFiles={openSaveFiles} />
        <button type="button" onClick={() => openSampleSaves(1)}>
          Try a sample save
        </button>
      </div>
    </section>
  );
}

export function SavesView() {
  const save = openSave.value;
  return (
    <>
      {openError.value && (
        <p class="callout error" role="alert">
          {openError.value}
        </p>
      )}
      {loadingName.value && <Progress label={`Reading ${loadingName.value}`} />}
      {save ? (
        <div key={save} class="stack wide">
          <SaveSummary save={save} />
          <EditList save={save} />
          <SaveTabs save={save} />
        </div>
      ) : (
        <EmptyState />
      )}
    </>
  );
}
