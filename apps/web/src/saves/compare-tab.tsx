// The differences from the open save to another, grouped by level, table and object, with filters.

import { proxy } from "comlink";
import { useCallback, useRef, useState } from "preact/hooks";
import type { Difference, DifferenceGroup } from "savestone/saves";
import { FileButton } from "../components/file-button.tsx";
import { Progress } from "../components/progress.tsx";
import { useAsync } from "../components/use-async.ts";
import { VirtualList } from "../components/virtual-list.tsx";
import { formatAddress } from "../shell/route.ts";
import { formatCount, formatSentence, getErrorMessage } from "../shell/text.ts";
import { compareWithFile, edits, type OpenSave, otherFile } from "./session.ts";

const TYPING_DELAY_MS = 200;

/** The indices of the selected groups, or `undefined` for all. */
type Selection = number[] | undefined;

function GroupTree({
  groups,
  selection,
  onSelect,
}: {
  groups: DifferenceGroup[];
  selection: Selection;
  onSelect: (selection: Selection) => void;
}) {
  const indicesByLevel = new Map<string | null, number[]>();
  for (const [index, { level }] of groups.entries())
    indicesByLevel.set(level, [...(indicesByLevel.get(level) ?? []), index]);
  function renderButton(label: string, indices: Selection, className: string) {
    const count = (indices ?? [...groups.keys()]).reduce(
      (sum, index) => sum + (groups[index]?.differenceCount ?? 0),
      0,
    );
    return (
      <button
        key={`${className} ${indices}`}
        type="button"
        class={className}
        aria-pressed={String(indices) === String(selection)}
        onClick={() => onSelect(indices)}
      >
        <span>{label}</span> <span class="hint">{count.toLocaleString("en")}</span>
      </button>
    );
  }
  return (
    <nav class="card group-tree" aria-label="Groups">
      {renderButton("Everything", undefined, "level")}
      {[...indicesByLevel].map(([level, indices]) => [
        level !== null && renderButton(level, indices, "level"),
        indices.map((index) =>
          renderButton(groups[index]?.name ?? "", [index], level === null ? "" : "table"),
        ),
      ])}
    </nav>
  );
}

interface RowProperties {
  difference: Difference;
  previous?: Difference;
  group?: DifferenceGroup;
  /** Whether the value exists in the open save. */
  isLink: boolean;
}

function DifferenceRow({ difference, previous, group, isLink }: RowProperties) {
  const { objectId, field, path, kind, oldValue, newValue } = difference;
  const continuesObject =
    objectId !== null && previous?.objectId === objectId && previous.groupIndex === difference.groupIndex;
  const objectName = group?.level ? `${group.level} › ${group.name} › ${objectId}` : group?.name;
  const fieldName = field || (objectId === null ? "the whole save" : "the whole object");
  return (
    <div class={continuesObject ? "difference-row continued" : "difference-row"}>
      <span class="object" title={objectName}>
        <bdi>{continuesObject ? "" : objectName}</bdi>
      </span>
      <span class="field" title={path}>
        {isLink ? <a href={formatAddress("saves", "values", path)}>{fieldName}</a> : fieldName}
      </span>
      <span class="change monospace" title={`${oldValue ?? "nothing"} → ${newValue ?? "nothing"}`}>
        {kind !== "changed" && <span class="hint">{kind}</span>}
        {oldValue !== null && <del>{oldValue}</del>}
        {kind === "changed" && "→"}
        {newValue !== null && <ins>{newValue}</ins>}
      </span>
    </div>
  );
}

function DifferenceList({
  save,
  groups,
  isOtherOlder,
}: {
  save: OpenSave;
  groups: DifferenceGroup[];
  isOtherOlder: boolean;
}) {
  const [groupIndices, setGroupIndices] = useState<Selection>(undefined);
  const [kind, setKind] = useState("");
  const [text, setText] = useState("");
  const filter = { groupIndices, kind: (kind || undefined) as Difference["kind"] | undefined, text };
  const selection = useAsync(
    async () => ({ count: await save.remote.filterDifferences(filter) }),
    [groupIndices, kind, text],
    text ? TYPING_DELAY_MS : 0,
  );
  const fetchRows = useCallback(
    (start: number, count: number) => save.remote.listDifferences(start, count),
    [save],
  );
  const renderRow = (difference: Difference, previous?: Difference) => (
    <DifferenceRow
      difference={difference}
      previous={previous}
      group={groups[difference.groupIndex]}
      isLink={difference.kind !== (isOtherOlder ? "removed" : "added")}
    />
  );
  return (
    <div class="compare-layout">
      <GroupTree groups={groups} selection={groupIndices} onSelect={setGroupIndices} />
      <div class="stack">
        <div class="filters">
          <input
            type="search"
            aria-label="Filter by field, value or id"
            placeholder="Filter by field, value or id"
            value={text}
            onInput={(event) => setText(event.currentTarget.value)}
          />
          <select
            aria-label="Kind of difference"
            value={kind}
            onChange={(event) => setKind(event.currentTarget.value)}
          >
            <option value="">All kinds</option>
            <option value="changed">Changed</option>
            <option value="added">Added</option>
            <option value="removed">Removed</option>
          </select>
          <span role="status">
            {selection.isPending ? "Filtering…" : formatCount(selection.value?.count ?? 0, "difference")}
          </span>
        </div>
        {!selection.isPending && selection.value && selection.value.count > 0 && (
          <VirtualList
            key={selection.value}
            label="Differences"
            rowCount={selection.value.count}
            fetchRows={fetchRows}
            renderRow={renderRow}
          />
        )}
      </div>
    </div>
  );
}

export function CompareTab({ save, isVisible }: { save: OpenSave; isVisible: boolean }) {
  const other = otherFile.value;
  const [isOtherOlder, setIsOtherOlder] = useState(false);
  const [progress, setProgress] = useState(0);
  // An edit starts a new comparison only once this tab is shown again.
  const comparedEdits = useRef(edits.value);
  if (isVisible) comparedEdits.current = edits.value;
  async function compareFiles() {
    setProgress(0);
    return other && save.remote.compareFiles(isOtherOlder, proxy(setProgress));
  }
  const {
    value: comparison,
    error,
    isPending,
  } = useAsync(compareFiles, [other, isOtherOlder, comparedEdits.current]);
  const chooseFile = ([file]: File[]) => compareWithFile(file);
  if (!other) {
    return (
      <div class="card empty-state">
        <p>Choose a second save to see every value that differs from {save.file.name}.</p>
        <FileButton label="Choose a save to compare" isPrimary onFiles={chooseFile} />
      </div>
    );
  }
  const names = [save.file.name + (edits.value.length > 0 ? " with your edits" : ""), other.name];
  const [oldName, newName] = isOtherOlder ? names.toReversed() : names;
  return (
    <>
      <div class="heading-row">
        <p>
          From <del>{oldName}</del> to <ins>{newName}</ins>
        </p>
        <div class="buttons">
          <button type="button" onClick={() => setIsOtherOlder(!isOtherOlder)}>
            Swap
          </button>
          <FileButton label="Compare with another" onFiles={chooseFile} />
        </div>
      </div>
      {isPending && <Progress label="Comparing" fraction={progress || undefined} />}
      {!isPending && error !== undefined && (
        <p class="callout error">{formatSentence(getErrorMessage(error))}</p>
      )}
      {!isPending && comparison?.differenceCount === 0 && (
        <p class="callout success">The two saves have the same values.</p>
      )}
      {!isPending && comparison && comparison.differenceCount > 0 && (
        <DifferenceList save={save} groups={comparison.groups} isOtherOlder={isOtherOlder} />
      )}
    </>
  );
}
