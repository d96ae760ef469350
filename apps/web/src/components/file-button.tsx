// A button that opens the browser's file chooser.

import { useRef } from "preact/hooks";

interface Properties {
  label: string;
  accept?: string;
  isPrimary?: boolean;
  onFiles: (files: File[]) => void;
}

export function FileButton({ label, accept, isPrimary, onFiles }: Properties) {
  const inputRef = useRef<HTMLInputElement>(null);
  function passFiles(input: HTMLInputElement) {
    const files = [...(input.files ?? [])];
    // Without this, choosing the same file again would fire no event.
    input.value = "";
    if (files.length > 0) onFiles(files);
  }
  return (
    <>
      <button type="button" class={isPrimary ? "primary" : ""} onClick={() => inputRef.current?.click()}>
        {label}
      </button>
      <input
        ref={inputRef}
        type="file"
        accept={accept}
        multiple
        hidden
        onChange={(event) => passFiles(event.currentTarget)}
      />
    </>
  );
}
