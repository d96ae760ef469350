// Switches between the light and the dark colors. Until it is used, the page follows the system.

import { useLayoutEffect, useState } from "preact/hooks";

const STORAGE_KEY = "savestone:theme";

function readStoredTheme(): string {
  try {
    return localStorage.getItem(STORAGE_KEY) ?? "";
  } catch {
    return "";
  }
}

export function ThemeButton() {
  const [theme, setTheme] = useState(readStoredTheme);
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);
  function switchTheme() {
    const isDark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    const newTheme = isDark ? "light" : "dark";
    setTheme(newTheme);
    try {
      localStorage.setItem(STORAGE_KEY, newTheme);
    } catch {
      // The choice then lasts until the page is closed.
    }
  }
  return (
    <button
      type="button"
      class="quiet"
      aria-label="Switch between light and dark"
      title="Light or dark"
      onClick={switchTheme}
    >
      <svg viewBox="0 0 20 20" width="18" height="18" aria-hidden="true">
        <circle cx="10" cy="10" r="8" fill="none" stroke="currentColor" stroke-width="2" />
        <path d="M10 2a8 8 0 0 1 0 16z" fill="currentColor" />
      </svg>
    </button>
  );
}
