// Keeps the projects in IndexedDB. Each write is one transaction, which is atomic across tabs.

import { type DBSchema, type IDBPDatabase, openDB } from "idb";
import { chooseUniqueName, createProject, type Project } from "./project.ts";

/** Savestone 0.1.0 kept its one project here, as the JSON `{schema, lock, player, name}`. */
const LEGACY_STORAGE_KEY = "savestone:page";

interface Layout extends DBSchema {
  projects: { key: string; value: Project };
}

let connection: IDBPDatabase<Layout> | undefined;

async function getDatabase(): Promise<IDBPDatabase<Layout>> {
  connection ??= await openDB<Layout>("savestone-page", 1, {
    upgrade: (database) => database.createObjectStore("projects", { keyPath: "id" }),
    terminated: () => {
      connection = undefined;
    },
  });
  return connection;
}

export async function readProjects(): Promise<Project[]> {
  return (await getDatabase()).getAll("projects");
}

/** Stores `project` with the next revision. Returns false, and stores nothing, if another tab has changed it. */
export async function writeProject(project: Project): Promise<boolean> {
  const transaction = (await getDatabase()).transaction("projects", "readwrite", { durability: "strict" });
  async function compareAndWrite(): Promise<boolean> {
    const stored = await transaction.store.get(project.id);
    if (stored && stored.revision !== project.revision) return false;
    await transaction.store.put({ ...project, revision: project.revision + 1 });
    return true;
  }
  const [isWritten] = await Promise.all([compareAndWrite(), transaction.done]);
  return isWritten;
}

/** Erases the project `id` if it is still marked as deleted. */
export async function eraseProject(id: string): Promise<void> {
  const transaction = (await getDatabase()).transaction("projects", "readwrite");
  if ((await transaction.store.get(id))?.isDeleted) await transaction.store.delete(id);
  await transaction.done;
}

/** Returns the project that the page of Savestone 0.1.0 stored, if there is one. */
export function readLegacyProject(): Project | undefined {
  try {
    const {
      schema,
      lock = "",
      player = "",
      name = "hero",
    } = JSON.parse(localStorage.getItem(LEGACY_STORAGE_KEY) ?? "{}");
    return typeof schema === "string" ? createProject({ name, schema, lock, player }) : undefined;
  } catch {
    return undefined;
  }
}

/** Stores the result of `readLegacyProject`, unless another tab has, and only then removes the original. */
export async function migrateLegacyProject(project: Project): Promise<void> {
  const transaction = (await getDatabase()).transaction("projects", "readwrite", { durability: "strict" });
  async function addIfMissing(): Promise<void> {
    const stored = await transaction.store.getAll();
    if (stored.some((other) => other.schema === project.schema && other.lock === project.lock)) return;
    await transaction.store.add({ ...project, name: chooseUniqueName(project.name, stored), revision: 1 });
  }
  await Promise.all([addIfMissing(), transaction.done]);
  localStorage.removeItem(LEGACY_STORAGE_KEY);
}
