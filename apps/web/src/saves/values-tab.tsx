// Browses a save one level at a time. The path is in the page's address, so the Back button works.

import { useCallback } from "preact/hooks";
import { SaveFile, type SaveNode } from "savestone/saves";
import { CopyButton } from "../components/copy-button.tsx";
import { Progress } from "../components/progress.tsx";
import { useAsync } from "../components/use-async.ts";
import { VirtualList } from "../components/virtual-list.tsx";
import { askText } from "../shell/dialog.tsx";
import { formatAddress, navigateTo } from "../shell/route.ts";
import { formatCount, formatSentence, getErrorMessage } from "../shell/text.ts";
import { NodeRow } from "./node-row.tsx";
import { edits, type OpenSave } from "./session.ts";

/** The index, in the steps of an object's path, of the name of its table. */
const TABLE_STEP_INDEX = 3;

function Breadcrumbs({ fileName, steps }: { fileName: string; steps: string[] }) {
  return (
    <nav class="breadcrumbs" aria-label="Path">
      {[fileName, ...steps].map((name, stepCount) => (
        <a
          key={stepCount}
          href={formatAddress("saves", "values", SaveFile.joinPath(steps.slice(0, stepCount)))}
          aria-current={stepCount === steps.length ? "location" : undefined}
        >
          {name}
        </a>
      ))}
    </nav>
  );
}

function askForPath({ remote }: OpenSave, currentPath: string) {
  return askText({
    title: "Go to a path",
    description: "Names are joined by dots, and an index or an id is in brackets, as in hero.bag[2].",
    label: "Path",
    submitLabel: "Go",
    initialText: currentPath,
    isCode: true,
    onSubmit: async (path) => navigateTo("saves", "values", (await remote.describePath(path)).node.path),
  });
}

function ChildList({ save, node }: { save: OpenSave; node: SaveNode }) {
  const fetchRows = useCallback(
    async (start: number, count: number) =>
      node.childCount > 0 ? save.remote.listChildren(node.path, start, count) : [node],
    [save, node],
  );
  const renderRow = (child: SaveNode) => (
    <NodeRow save={save} node={child} name={child.steps.at(-1) ?? "value"} />
  );
  return (
    <VirtualList
      label="Values"
      rowCount={Math.max(1, node.childCount)}
      fetchRows={fetchRows}
      renderRow={renderRow}
    />
  );
}

export function ValuesTab({ save, path }: { save: OpenSave; path: string }) {
  const { value, error } = useAsync(() => save.remote.describePath(path), [save, path, edits.value]);
  if (error !== undefined) {
    return (
      <p class="callout error" role="alert">
        {formatSentence(getErrorMessage(error))}{" "}
        <a href={formatAddress("saves", "values")}>Go to the top of the save.</a>
      </p>
    );
  }
  if (!value) return <Progress label="Decoding" />;
  const { node, objectNodes } = value;
  return (
    <>
      <div class="heading-row">
        <Breadcrumbs fileName={save.file.name} steps={node.steps} />
        <div class="buttons">
          {node.childCount > 1 && (
            <span class="hint">{formatCount(node.childCount, "entry", "entries")}</span>
          )}
          {node.path && <CopyButton label="Copy path" getText={() => node.path} />}
          <button type="button" onClick={() => askForPath(save, node.path)}>
            Go to path
          </button>
        </div>
      </div>
      {objectNodes.length > 1 && (
        <nav class="buttons" aria-label="Tables of this object">
          <span class="hint">This object is in</span>
          {objectNodes.map((object) => (
            <a key={object.path} class="badge" href={formatAddress("saves", "values", object.path)}>
              {object.steps[TABLE_STEP_INDEX]}
            </a>
          ))}
        </nav>
      )}
      {save.isWorld && node.path === "" && (
        <p class="hint">Any values of the whole game are under globals. Objects are under levels.</p>
      )}
      <ChildList key={node.path} save={save} node={node} />
    </>
  );
}
