// The projects in memory, which are written to the database after every change and shared with other tabs.
//
// A project is "unstored" from a change until its write commits. The database never replaces an unstored project,
// and if another tab has written the same one, this tab's version becomes a copy. So no tab's work is lost.

import { computed, signal } from "@preact/signals";
import { showError } from "../shell/notifications.tsx";
import { navigateTo, route } from "../shell/route.ts";
import {
  eraseProject,
  migrateLegacyProject,
  readLegacyProject,
  readProjects,
  writeProject,
} from "./database.ts";
import { chooseUniqueName, createProject, type Project } from "./project.ts";

export const allProjects = signal<readonly Project[]>([]);
export const areProjectsLoaded = signal(false);
/** The projects that are not deleted, with the most recently changed first. */
export const activeProjects = computed(() =>
  allProjects.value
    .filter((project) => !project.isDeleted)
    .sort((left, right) => right.updatedAt - left.updatedAt),
);
/** Why the last use of the database failed. It is cleared only when every project is stored. */
export const storageError = signal<unknown>(undefined);

const unstoredIds = new Set<string>();
const otherTabs = new BroadcastChannel("savestone-projects");
let lastOperation = Promise.resolve();

export function findProject(id: string | undefined): Project | undefined {
  return allProjects.value.find((project) => project.id === id);
}

export function hasUnstoredProjects(): boolean {
  return unstoredIds.size > 0;
}

export function listUnstoredProjects(): Project[] {
  return allProjects.value.filter((project) => unstoredIds.has(project.id));
}

function putInMemory(project: Project): void {
  allProjects.value = [...allProjects.value.filter((other) => other.id !== project.id), project];
}

/** Runs `operation` after all earlier ones, so that a read never overtakes a write of this tab. */
function enqueueOperation(operation: () => Promise<void>): Promise<void> {
  lastOperation = lastOperation.then(operation).catch((error) => {
    storageError.value = error ?? new Error("the browser gave no reason");
  });
  return lastOperation;
}

async function readStoredProjects(): Promise<void> {
  const stored = await readProjects();
  allProjects.value = [
    ...stored.filter((project) => !unstoredIds.has(project.id)),
    ...listUnstoredProjects(),
  ];
}

function keepAsCopy(project: Project): void {
  const copy = createProject({
    ...project,
    name: chooseUniqueName(`${project.name} copy`, allProjects.value),
  });
  unstoredIds.delete(project.id);
  unstoredIds.add(copy.id);
  putInMemory(copy);
  if (route.value[1] === project.id) navigateTo("codes", copy.id, ...route.value.slice(2));
  showError(
    `Another tab changed “${project.name}” at the same time. The work of this tab is in “${copy.name}”.`,
  );
}

async function writeUnstoredProjects(): Promise<void> {
  for (let [project] = listUnstoredProjects(); project; [project] = listUnstoredProjects()) {
    const isWritten = await writeProject(project);
    // The user may have changed it again in the meantime.
    const latest = findProject(project.id) ?? project;
    if (isWritten) {
      if (latest === project) unstoredIds.delete(project.id);
      putInMemory({ ...latest, revision: project.revision + 1 });
      otherTabs.postMessage(project.id);
    } else {
      keepAsCopy(latest);
      await readStoredProjects();
    }
  }
  storageError.value = undefined;
}

export function storeProjects(): Promise<void> {
  return enqueueOperation(writeUnstoredProjects);
}

function putProject(project: Project): void {
  unstoredIds.add(project.id);
  putInMemory(project);
  void storeProjects();
}

/** Adds a project, with a number after its name if that is taken. */
export function addProject(contents: Parameters<typeof createProject>[0]): Project {
  const project = createProject({ ...contents, name: chooseUniqueName(contents.name, allProjects.value) });
  putProject(project);
  return project;
}

export function updateProject(id: string, changes: Partial<Project>): void {
  const project = findProject(id);
  if (project) putProject({ ...project, ...changes, updatedAt: Date.now() });
}

/** Applies `changes`, which were computed from `base`. Throws if its schema or lock file has changed since. */
export function updateUnchangedProject(base: Project, changes: Partial<Project>): void {
  const current = findProject(base.id);
  if (current?.schema !== base.schema || current.lock !== base.lock) {
    throw new Error(`“${base.name}” has changed in the meantime, so nothing was done. Try again.`);
  }
  updateProject(base.id, changes);
}

export function eraseDeletedProject(id: string): Promise<void> {
  return enqueueOperation(async () => {
    await eraseProject(id);
    unstoredIds.delete(id);
    await readStoredProjects();
    otherTabs.postMessage(id);
  });
}

export async function initializeProjects(): Promise<void> {
  otherTabs.onmessage = () => enqueueOperation(readStoredProjects);
  // A tab that the browser has frozen misses messages.
  document.addEventListener("visibilitychange", () => enqueueOperation(readStoredProjects));
  const legacyProject = readLegacyProject();
  if (legacyProject) {
    await enqueueOperation(() => migrateLegacyProject(legacyProject));
    // If that failed, the user can still export it.
    if (storageError.value) {
      unstoredIds.add(legacyProject.id);
      putInMemory(legacyProject);
    }
  }
  await enqueueOperation(readStoredProjects);
  areProjectsLoaded.value = true;
}
