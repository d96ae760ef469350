// What a save file records about itself, and the list of the user's edits.

import { useEffect, useState } from "preact/hooks";
import { FileButton } from "../components/file-button.tsx";
import { formatAddress } from "../shell/route.ts";
import { formatBytes, formatCount, formatDate } from "../shell/text.ts";
import {
  downloadSave,
  edits,
  getSlotFileName,
  hasUndownloadedEdits,
  type OpenSave,
  openSaveFiles,
  undoLastEdit,
} from "./session.ts";

const MAX_FIELDS_LENGTH = 500;

function Thumbnail({ bytes }: { bytes: Uint8Array<ArrayBuffer> }) {
  const [url, setUrl] = useState("");
  useEffect(() => {
    // With this type, a browser finds the format of an image itself, but never runs the bytes as a page.
    const objectUrl = URL.createObjectURL(new Blob([bytes], { type: "image/png" }));
    setUrl(objectUrl);
    return () => URL.revokeObjectURL(objectUrl);
  }, [bytes]);
  return url ? (
    <img class="thumbnail" src={url} alt="The save’s thumbnail" onError={() => setUrl("")} />
  ) : null;
}

function formatPlayTime(seconds: number): string {
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${Math.floor(seconds)} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

function formatFields(fields: unknown): string {
  const convertValue = (_: string, value: unknown) => {
    if (typeof value === "bigint") return value.toString();
    return value instanceof Map || value instanceof Set ? [...value] : value;
  };
  const text = JSON.stringify(fields, convertValue);
  return text.length > MAX_FIELDS_LENGTH ? `${text.slice(0, MAX_FIELDS_LENGTH)}…` : text;
}

export function SaveSummary({ save: { file, metadata, isEncrypted } }: { save: OpenSave }) {
  const facts = Object.entries({
    Title: metadata.title,
    Saved: metadata.savedAt && formatDate(metadata.savedAt),
    "Play time": metadata.playSeconds > 0 && formatPlayTime(metadata.playSeconds),
    Level: metadata.level,
    "Game version": metadata.gameVersion,
    Size: formatBytes(file.size),
    "Game’s fields": metadata.fields !== null && formatFields(metadata.fields),
  }).filter(([, text]) => text);
  return (
    <section class="card save-summary" aria-label="Summary">
      {metadata.thumbnail && <Thumbnail bytes={metadata.thumbnail} />}
      <div class="stack">
        <div class="heading-row">
          <div class="title-row">
            <h1>{file.name}</h1>
            {isEncrypted && <span class="badge">Encrypted</span>}
          </div>
          <FileButton label="Open another save" onFiles={openSaveFiles} />
        </div>
        <dl class="facts">
          {facts.map(([name, text]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{text}</dd>
            </div>
          ))}
        </dl>
      </div>
    </section>
  );
}

export function EditList({ save }: { save: OpenSave }) {
  const slotFileName = getSlotFileName(save.file);
  if (edits.value.length === 0) {
    return slotFileName === save.file.name ? null : (
      <div class="callout warning heading-row">
        <p>
          This is a backup. To restore it, the player closes the game and puts it in place of {slotFileName}.
        </p>
        <button type="button" onClick={() => downloadSave(save)}>
          Download as {slotFileName}
        </button>
      </div>
    );
  }
  return (
    <section
      class={hasUndownloadedEdits.value ? "callout warning stack" : "callout success stack"}
      aria-label="Edits"
    >
      <div class="heading-row">
        <strong>
          {formatCount(edits.value.length, "edit")},{" "}
          {hasUndownloadedEdits.value ? "not downloaded yet" : "downloaded"}
        </strong>
        <div class="buttons">
          <button type="button" class="primary" onClick={() => downloadSave(save)}>
            Download edited save
          </button>
          <button type="button" onClick={() => undoLastEdit(save)}>
            Undo last edit
          </button>
        </div>
      </div>
      <ul class="monospace edit-list">
        {edits.value.map(({ path, oldPreview, newPreview }, index) => (
          <li key={index}>
            <a href={formatAddress("saves", "values", path)}>{path || "."}</a>: {oldPreview} → {newPreview}
          </li>
        ))}
      </ul>
      {!hasUndownloadedEdits.value && (
        <p>
          With the game closed, the player puts it in place of {getSlotFileName(save.file)}, under that exact
          name.
        </p>
      )}
    </section>
  );
}
