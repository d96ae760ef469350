// A text input that searches a long list of names, and selects one.

import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { formatCount } from "../shell/text.ts";

const MAX_SHOWN_COUNT = 100;

interface Properties {
  id: string;
  options: string[];
  value: string;
  onChange: (value: string) => void;
}

export function Combobox({ id, options, value, onChange }: Properties) {
  const listId = useId();
  const listRef = useRef<HTMLDivElement>(null);
  /** The text that is being searched for, or null while the list is closed. */
  const [query, setQuery] = useState<string | null>(null);
  const [activeIndex, setActiveIndex] = useState(0);
  const lowercaseQuery = query?.trim().toLowerCase() ?? "";
  const matches =
    query === null ? [] : options.filter((option) => option.toLowerCase().includes(lowercaseQuery));
  const shownMatches = matches.slice(0, MAX_SHOWN_COUNT);
  useLayoutEffect(
    () => listRef.current?.children[activeIndex]?.scrollIntoView({ block: "nearest" }),
    [activeIndex],
  );

  function searchFor(text: string) {
    setQuery(text);
    setActiveIndex(0);
  }
  function selectOption(option: string | undefined) {
    if (option !== undefined) onChange(option);
    setQuery(null);
  }
  function handleKey(event: KeyboardEvent) {
    if (event.key === "Enter") selectOption(shownMatches[activeIndex]);
    else if (event.key === "Escape") setQuery(null);
    else if (event.key === "ArrowDown" && query === null) searchFor("");
    else if (event.key === "ArrowDown") setActiveIndex(Math.min(activeIndex + 1, shownMatches.length - 1));
    else if (event.key === "ArrowUp") setActiveIndex(Math.max(activeIndex - 1, 0));
    else return;
    event.preventDefault();
  }
  return (
    <div class="combobox">
      <input
        id={id}
        role="combobox"
        autocomplete="off"
        aria-expanded={query !== null}
        aria-controls={listId}
        aria-activedescendant={query === null ? undefined : `${listId}-${activeIndex}`}
        value={query ?? value}
        placeholder={`Search ${formatCount(options.length, "name")}`}
        onFocus={(event) => event.currentTarget.select()}
        onClick={() => query === null && searchFor("")}
        onInput={(event) => searchFor(event.currentTarget.value)}
        onKeyDown={handleKey}
        onBlur={() => selectOption(matches.find((option) => option.toLowerCase() === lowercaseQuery))}
      />
      {query !== null && (
        <div
          ref={listRef}
          id={listId}
          role="listbox"
          tabIndex={-1}
          onMouseDown={(event) => event.preventDefault()}
        >
          {shownMatches.map((option, index) => (
            // biome-ignore lint/a11y/useKeyWithClickEvents: the input keeps the focus, and handles the keys.
            <div
              key={option}
              id={`${listId}-${index}`}
              role="option"
              tabIndex={-1}
              aria-selected={index === activeIndex}
              onClick={() => selectOption(option)}
            >
              {option}
            </div>
          ))}
          {matches.length === 0 && <p class="hint">No name matches.</p>}
          {matches.length > MAX_SHOWN_COUNT && (
            <p class="hint">Type to narrow {formatCount(matches.length, "match", "matches")}.</p>
          )}
        </div>
      )}
    </div>
  );
}
