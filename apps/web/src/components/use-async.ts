// A hook that keeps the outcome of the latest of a series of asynchronous calls.

import { useEffect, useState } from "preact/hooks";

export interface Outcome<T> {
  value?: T;
  error?: unknown;
  /** True while `value` and `error` are those of earlier dependencies. */
  isPending: boolean;
}

/** Calls `compute` once `dependencies` have been unchanged for `delayMs`. */
export function useAsync<T>(compute: () => Promise<T>, dependencies: unknown[], delayMs = 0): Outcome<T> {
  const [settled, setSettled] = useState<{ value?: T; error?: unknown; dependencies?: unknown[] }>({});
  useEffect(() => {
    let isCurrent = true;
    const timer = setTimeout(async () => {
      const outcome = await compute().then(
        (value) => ({ value }),
        (error) => ({ error }),
      );
      if (isCurrent) setSettled({ ...outcome, dependencies });
    }, delayMs);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, dependencies);
  const isPending = !settled.dependencies?.every((dependency, index) =>
    Object.is(dependency, dependencies[index]),
  );
  return { value: settled.value, error: settled.error, isPending };
}
