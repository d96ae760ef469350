// What the user can do to a project: create, rename, release, delete and restore it.

import type { TemplateKind } from "savestone/schemas";
import { askChoice, askText } from "../shell/dialog.tsx";
import { runAndShowError, showMessage } from "../shell/notifications.tsx";
import { navigateTo } from "../shell/route.ts";
import { codesWorker } from "../workers/clients.ts";
import {
  chooseUniqueName,
  findLaterProject,
  formatFileStem,
  getDownloadStatus,
  isNameTaken,
  MAX_NAME_LENGTH,
  type Project,
} from "./project.ts";
import {
  activeProjects,
  addProject,
  allProjects,
  eraseDeletedProject,
  findProject,
  updateProject,
  updateUnchangedProject,
} from "./store.ts";

/** Returns `text` without surrounding spaces. Throws unless a project other than `ownId` could have it as its name. */
function validateName(text: string, ownId?: string): string {
  const name = text.trim();
  if (!name || name.length > MAX_NAME_LENGTH)
    throw new Error(`a name has 1 to ${MAX_NAME_LENGTH} characters`);
  const others = allProjects.value.filter((project) => project.id !== ownId);
  if (isNameTaken(name, others))
    throw new Error("Another project has this name, so their downloads would overwrite each other.");
  return name;
}

export function createFromTemplate(kind: TemplateKind, preferredName: string): Promise<void> {
  return runAndShowError(async () => {
    const name = chooseUniqueName(preferredName, allProjects.value);
    navigateTo(
      "codes",
      addProject({ name, schema: await codesWorker.createSchema(kind, formatFileStem(name)) }).id,
    );
  });
}

export async function askForNewProject(kind: TemplateKind): Promise<void> {
  await askText({
    title: "New project",
    description: "Name it after your map or game. Its downloads get this name.",
    label: "Name",
    submitLabel: "Create",
    onSubmit: (text) => createFromTemplate(kind, validateName(text)),
  });
}

export async function askForNewName({ id, name }: Project): Promise<void> {
  await askText({
    title: "Rename project",
    description: "This changes the names of its downloads. Players’ codes are not affected.",
    label: "Name",
    submitLabel: "Rename",
    initialText: name,
    onSubmit: (text) => updateProject(id, { name: validateName(text, id) }),
  });
}

export function releaseProject(project: Project): Promise<void> {
  return runAndShowError(async () => {
    const laterProject = findLaterProject(project.lock, activeProjects.value);
    if (laterProject) {
      throw new Error(
        `“${laterProject.name}” has later versions of the same codes, which this release would break. Make the change there.`,
      );
    }
    const { schema, lock } = await codesWorker.releaseSchema(project.schema, project.lock);
    updateUnchangedProject(project, { schema, lock, releasedSchema: schema });
    // Without this, a browser may clear the database when the disk is low.
    void navigator.storage?.persist?.();
  });
}

/** Replaces the schema of `project`, and shows `message` with a button that undoes it. */
export function replaceSchema(
  project: Project,
  changes: Partial<Project> & { schema: string },
  message: string,
): void {
  updateUnchangedProject(project, changes);
  const changed = findProject(project.id) ?? project;
  const { schema, mapName } = project;
  showMessage(message, () =>
    runAndShowError(async () => updateUnchangedProject(changed, { schema, mapName })),
  );
}

export function restoreProject({ id }: Project): void {
  updateProject(id, { isDeleted: false });
  navigateTo("codes", id);
}

export function deleteProject(project: Project): void {
  updateProject(project.id, { isDeleted: true });
  navigateTo("codes");
  showMessage(`Deleted “${project.name}”.`, () => restoreProject(project));
}

export async function askToErase(project: Project): Promise<void> {
  const { id, name } = project;
  const hasBackup = ["unreleased", "downloaded"].includes(getDownloadStatus(project));
  const consequence = hasBackup
    ? "Only a backup can bring it back."
    : "Its latest release has no backup, so those codes can never be read again.";
  const isConfirmed = await askChoice({
    title: `Erase “${name}” for good?`,
    description: `This cannot be undone. ${consequence}`,
    choices: [{ label: "Erase", value: true, isDestructive: true }],
    cancelLabel: "Keep it",
  });
  if (isConfirmed) await eraseDeletedProject(id);
}
