// Searches a save by field name, value or object id, and lists the matches as they are found.

import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import type { SaveNode } from "savestone/saves";
import { Progress } from "../components/progress.tsx";
import { VirtualList } from "../components/virtual-list.tsx";
import { showError } from "../shell/notifications.tsx";
import { formatCount } from "../shell/text.ts";
import { NodeRow } from "./node-row.tsx";
import { edits, type OpenSave } from "./session.ts";

const TYPING_DELAY_MS = 250;
/** A search pauses after this many matches, and after ten times as many each time that it is continued. */
const FIRST_MATCH_LIMIT = 10_000;

function SearchResults({ save, query }: { save: OpenSave; query: string }) {
  const [matchLimit, setMatchLimit] = useState(FIRST_MATCH_LIMIT);
  const [{ matchCount, progress }, setStatus] = useState({ matchCount: 0, progress: 0 });
  const isStarted = useRef(false);
  useEffect(() => {
    let isCurrent = true;
    async function runSearch() {
      if (!isStarted.current) await save.remote.startSearch(query);
      isStarted.current = true;
      while (isCurrent) {
        const status = await save.remote.continueSearch(matchLimit);
        if (isCurrent) setStatus(status);
        if (status.progress === 1 || status.matchCount >= matchLimit) return;
      }
    }
    const timer = setTimeout(() => runSearch().catch(showError), TYPING_DELAY_MS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [save, query, matchLimit]);
  const fetchRows = useCallback(
    (start: number, count: number) => save.remote.listMatches(start, count),
    [save],
  );
  const renderRow = (node: SaveNode) => <NodeRow save={save} node={node} name={node.path || "."} />;
  const matchesText = formatCount(matchCount, "match", "matches");
  return (
    <div class="stack search-results">
      {progress === 1 && <p role="status">{matchesText}</p>}
      {progress < 1 && matchCount < matchLimit && (
        <Progress label={`Searching: ${matchesText} so far`} fraction={progress} />
      )}
      {progress < 1 && matchCount >= matchLimit && (
        <div class="buttons">
          <p role="status">{matchesText} so far</p>
          <button type="button" onClick={() => setMatchLimit(10 * matchCount)}>
            Find more
          </button>
        </div>
      )}
      {matchCount > 0 && (
        <VirtualList label="Matches" rowCount={matchCount} fetchRows={fetchRows} renderRow={renderRow} />
      )}
    </div>
  );
}

export function SearchTab({ save, isVisible }: { save: OpenSave; isVisible: boolean }) {
  const [text, setText] = useState("");
  const inputRef = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (isVisible) inputRef.current?.focus();
  }, [isVisible]);
  const query = text.trim();
  return (
    <>
      <label for="search-input">Field name, value or object id</label>
      <input
        ref={inputRef}
        id="search-input"
        type="search"
        autocomplete="off"
        placeholder="such as gold"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <p class="hint">
        Type part of a name or a text, a number, an id, or a name and a value, as in health=100.
      </p>
      {query && <SearchResults key={`${edits.value.length} ${query}`} save={save} query={query} />}
    </>
  );
}
