// A list of any length that fetches and renders only the rows in view.
//
// Browsers limit the height of an element to less than a million rows take. Beyond MAX_CONTENT_HEIGHT, the scroll
// position therefore selects a fraction of the list instead of a distance.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { getErrorMessage } from "../shell/text.ts";
import { useAsync } from "./use-async.ts";

const MAX_CONTENT_HEIGHT = 8_000_000;
const WIDE_ROW_HEIGHT = 40;
const NARROW_ROW_HEIGHT = 62;
/** Below this width, a row has two lines. `saves.css` has the same number. */
const MIN_WIDE_WIDTH = 560;
const PAGE_SIZE = 100;
/** Rows beyond the visible ones, so that the Tab key can reach the next row. */
const EXTRA_ROW_COUNT = 2;

interface Properties<Row> {
  label: string;
  rowCount: number;
  /** The rows are fetched again whenever this function is another one. */
  fetchRows: (start: number, count: number) => Promise<Row[]>;
  /** `previous` is the row above, unless `row` is the first in view. */
  renderRow: (row: Row, previous: Row | undefined) => ComponentChildren;
}

export function VirtualList<Row>({ label, rowCount, fetchRows, renderRow }: Properties<Row>) {
  const viewportRef = useRef<HTMLDivElement>(null);
  const [{ width, height }, setSize] = useState({ width: MIN_WIDE_WIDTH, height: 0 });
  const [scrollTop, setScrollTop] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => entry && setSize(entry.contentRect));
    if (viewportRef.current) observer.observe(viewportRef.current);
    // The link or button that led here may have been removed with the previous list.
    if (document.activeElement === document.body) viewportRef.current?.focus({ preventScroll: true });
    return () => observer.disconnect();
  }, []);

  const rowHeight = width < MIN_WIDE_WIDTH ? NARROW_ROW_HEIGHT : WIDE_ROW_HEIGHT;
  const fullHeight = rowCount * rowHeight;
  const contentHeight = Math.min(fullHeight, MAX_CONTENT_HEIGHT);
  const scrolledFraction = contentHeight > height ? Math.min(1, scrollTop / (contentHeight - height)) : 0;
  const offset = scrolledFraction * (fullHeight - height);
  const firstVisibleIndex = Math.max(0, Math.floor(offset / rowHeight));
  const firstIndex = Math.max(0, firstVisibleIndex - EXTRA_ROW_COUNT);
  const endIndex = Math.min(rowCount, Math.ceil((offset + height) / rowHeight) + EXTRA_ROW_COUNT);

  const start = firstIndex - (firstIndex % PAGE_SIZE);
  const count = Math.min(rowCount - start, 2 * PAGE_SIZE);
  const page = useAsync(
    async () => ({ start, rows: await fetchRows(start, count) }),
    [fetchRows, start, count],
    10,
  );
  const getRow = (index: number) => page.value?.rows[index - page.value.start];
  const indices = Array.from(
    { length: Math.max(0, endIndex - firstIndex) },
    (_, index) => firstIndex + index,
  );
  return (
    <>
      {page.error !== undefined && <p class="error-text">{getErrorMessage(page.error)}</p>}
      <section
        ref={viewportRef}
        class="virtual-list"
        aria-label={label}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll the list.
        tabIndex={0}
        onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}
      >
        <ul style={{ height: `${contentHeight}px` }} aria-busy={page.isPending}>
          {indices.map((index) => {
            const row = getRow(index);
            const top = Math.round(
              Math.min(scrollTop, Math.max(0, contentHeight - height)) + index * rowHeight - offset,
            );
            return (
              <li
                key={index}
                style={{ top: `${top}px`, height: `${rowHeight}px` }}
                aria-posinset={index + 1}
                aria-setsize={rowCount}
              >
                {row ? (
                  renderRow(row, index > firstVisibleIndex ? getRow(index - 1) : undefined)
                ) : (
                  <span class="placeholder" />
                )}
              </li>
            );
          })}
        </ul>
      </section>
    </>
  );
}
