// The view that the address selects. It is in the fragment, which a browser never sends to the host.

import { signal } from "@preact/signals";

function parseFragment(): string[] {
  try {
    return location.hash.replace(/^#\/?/, "").split("/").map(decodeURIComponent);
  } catch {
    return [];
  }
}

/** The segments of the fragment, such as `["codes", projectId]`. */
export const route = signal(parseFragment());
addEventListener("hashchange", () => {
  route.value = parseFragment();
});

export function formatAddress(...segments: string[]): string {
  return `#/${segments.map(encodeURIComponent).join("/")}`;
}

export function navigateTo(...segments: string[]): void {
  location.hash = formatAddress(...segments);
  route.value = segments;
}
