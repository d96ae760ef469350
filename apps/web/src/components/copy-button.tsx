// A button that copies text to the clipboard, and confirms it.

import { useState } from "preact/hooks";
import { showError } from "../shell/notifications.tsx";

const CONFIRMATION_MS = 1500;

export function CopyButton({
  label,
  getText,
  isDisabled,
}: {
  label: string;
  getText: () => string | Promise<string>;
  isDisabled?: boolean;
}) {
  const [isCopied, setIsCopied] = useState(false);
  async function copyText() {
    if (!navigator.clipboard)
      throw new Error("this browser allows copying only on a page that is served over HTTPS");
    await navigator.clipboard.writeText(await getText());
    setIsCopied(true);
    setTimeout(() => setIsCopied(false), CONFIRMATION_MS);
  }
  return (
    <button
      type="button"
      disabled={isDisabled}
      aria-live="polite"
      onClick={() => copyText().catch(showError)}
    >
      {isCopied ? "Copied" : label}
    </button>
  );
}
