// The save file that is open, its edits, and the save that it is compared with. Nothing here is stored.

import { computed, signal } from "@preact/signals";
import { ErrorCode, isSavestoneError, type Metadata, type SaveNode } from "savestone/saves";
import { askChoice, askText } from "../shell/dialog.tsx";
import { downloadFile } from "../shell/files.ts";
import { runAndShowError } from "../shell/notifications.tsx";
import { navigateTo } from "../shell/route.ts";
import { formatCount, getErrorMessage } from "../shell/text.ts";
import { type SavesClient, startSavesWorker } from "../workers/clients.ts";
import type { Edit } from "../workers/saves-worker.ts";

/** A larger value is edited one part at a time. */
const MAX_EDITED_CHILD_COUNT = 1000;

export interface OpenSave extends SavesClient {
  file: File;
  metadata: Metadata;
  isWorld: boolean;
  isEncrypted: boolean;
}

export const openSave = signal<OpenSave | undefined>(undefined);
/** The file that the open save is compared with. */
export const otherFile = signal<File | undefined>(undefined);
/** The name of the file that is being read. */
export const loadingName = signal("");
/** Why the last file could not be opened. */
export const openError = signal("");
export const edits = signal<Edit[]>([]);
const downloadedEdits = signal<Edit[] | undefined>(undefined);
export const hasUndownloadedEdits = computed(
  () => edits.value.length > 0 && edits.value !== downloadedEdits.value,
);

function hasErrorCode(error: unknown, ...codes: number[]): boolean {
  return isSavestoneError(error) && codes.includes(error.code);
}

function describeOpenError(fileName: string, error: unknown): string {
  const message = getErrorMessage(error);
  if (hasErrorCode(error, ErrorCode.NotASave))
    return `${fileName} is not a save file of Savestone. It may be from a game that uses another format.`;
  if (!hasErrorCode(error, ErrorCode.Damaged)) return `${fileName} could not be opened: ${message}.`;
  return `${fileName} is damaged: ${message.replace(/^the save is damaged: /, "")}. Ask the player for the files beside it whose names end in .backup.`;
}

/** Calls `open`, and asks for a key if `file` needs one. Returns whether it was opened. */
async function openWithKey(file: File, open: (key?: string) => Promise<void>): Promise<boolean> {
  try {
    await open();
    return true;
  } catch (error) {
    if (!hasErrorCode(error, ErrorCode.NeedsKey, ErrorCode.WrongKey)) throw error;
  }
  return askText({
    title: `${file.name} is encrypted`,
    description: "Enter the game’s key, which its developers have. It stays in this tab, and is not stored.",
    label: "Key, as 64 hexadecimal digits",
    submitLabel: "Open",
    isCode: true,
    onSubmit: (key) =>
      open(key).catch((error) => {
        if (!hasErrorCode(error, ErrorCode.WrongKey)) throw error;
        throw new Error(
          "This is the wrong key. The file’s checksums are intact, so it was not damaged by accident.",
        );
      }),
  });
}

/** Like `openWithKey`, and shows the progress and any error. */
async function readFile(file: File, open: (key?: string) => Promise<void>): Promise<boolean> {
  openError.value = "";
  loadingName.value = file.name;
  try {
    return await openWithKey(file, open);
  } catch (error) {
    openError.value = describeOpenError(file.name, error);
    return false;
  } finally {
    loadingName.value = "";
  }
}

async function confirmDiscardingEdits(): Promise<boolean> {
  if (!hasUndownloadedEdits.value) return true;
  const isConfirmed = await askChoice({
    title: `Discard ${formatCount(edits.value.length, "edit")}?`,
    description: `You have not downloaded the edited ${openSave.value?.file.name}.`,
    choices: [{ label: "Discard", value: true, isDestructive: true }],
    cancelLabel: "Keep editing",
  });
  return isConfirmed ?? false;
}

export async function compareWithFile(file: File | undefined): Promise<void> {
  const save = openSave.value;
  if (!file || !save || !(await readFile(file, (key) => save.remote.openOtherFile(file, key)))) return;
  otherFile.value = file;
  navigateTo("saves", "compare");
}

/** Opens the first of `files`, and compares it with the second. If that fails, the open save stays open. */
export async function openSaveFiles([file, secondFile]: File[]): Promise<void> {
  if (!file || !(await confirmDiscardingEdits())) return;
  navigateTo("saves");
  const client = startSavesWorker();
  const isOpened = await readFile(file, async (key) => {
    const summary = await client.remote.openFile(file, key);
    openSave.value?.terminate();
    openSave.value = { ...client, ...summary, file };
    otherFile.value = undefined;
    edits.value = [];
  });
  if (isOpened) await compareWithFile(secondFile);
  else client.terminate();
}

export function openSampleSaves(fileCount: 1 | 2): Promise<void> {
  return runAndShowError(async () => {
    const { remote, terminate } = startSavesWorker();
    const names = ["before.save", "after.save"].slice(0, fileCount);
    const files = await Promise.all(
      names.map(async (name, index) => new File([await remote.createSampleSave(index > 0)], name)),
    ).finally(terminate);
    await openSaveFiles(files);
  });
}

export function canEditNode(node: SaveNode): boolean {
  return node.isEditable && node.childCount <= MAX_EDITED_CHILD_COUNT;
}

export function askForNewValue({ remote }: OpenSave, node: SaveNode): Promise<void> {
  return runAndShowError(async () => {
    const json = await remote.getJson(node.path);
    // A string is edited as its text. Any other value, and a string with control characters, is edited as JSON.
    const isPlainText =
      node.kind === "string" && !node.typeDescription.startsWith("null") && !/\\[^"\\]/.test(json);
    await askText({
      title: `Edit ${node.path || "the whole save"}`,
      description: `It must be ${node.typeDescription}.`,
      label: "New value",
      submitLabel: "Change",
      initialText: isPlainText ? JSON.parse(json) : json,
      isMultiline: json.includes("\n") || json === "null",
      isCode: true,
      async onSubmit(text) {
        edits.value = await remote.setJson(node.path, isPlainText ? JSON.stringify(text) : text);
      },
    });
  });
}

export function undoLastEdit({ remote }: OpenSave): Promise<void> {
  return runAndShowError(async () => {
    edits.value = await remote.undoEdit();
  });
}

/** Returns the name under which the game reads `file`, which may be a backup, such as `quick.save.7-ab12.backup`. */
export function getSlotFileName({ name }: File): string {
  return name.replace(/(?<=\.save)\.(.+\.)?(backup|bak|kept)$/i, "");
}

export function downloadSave({ remote, file }: OpenSave): Promise<void> {
  return runAndShowError(async () => {
    const includedEdits = edits.value;
    downloadFile(getSlotFileName(file), await remote.toBytes());
    downloadedEdits.value = includedEdits;
  });
}
