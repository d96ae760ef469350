// A project: the schema and the lock file of one game's save codes.
//
// The schema declares the fields of a code and contains the secret. A release appends a version to the lock file.
// Players' codes cannot be read without both, so a project tracks whether they have been downloaded.

/** It is stored in IndexedDB, so its keys must not be renamed. */
export interface Project {
  id: string;
  /** Unique among all projects, also as a file name. */
  name: string;
  schema: string;
  /** Empty before the first release. */
  lock: string;
  /** The schema at the latest release, from which a deleted secret can be restored. */
  releasedSchema: string;
  /** The player's name in the form for trying codes. */
  player: string;
  /** The file name of the map that was imported last, or empty. */
  mapName: string;
  /** The value of `lock` when the lock file was last downloaded. */
  lockAtLockDownload: string;
  /** The value of `lock` when the schema was last downloaded. */
  lockAtSchemaDownload: string;
  /** Milliseconds since 1970. */
  updatedAt: number;
  isDeleted: boolean;
  /** Counts the writes to IndexedDB, which detects a write by another tab. */
  revision: number;
}

export type DownloadStatus = "unreleased" | "missing" | "stale" | "downloaded";

export const MAX_NAME_LENGTH = 80;

export function createProject(contents: Pick<Project, "name" | "schema"> & Partial<Project>): Project {
  return {
    lock: "",
    releasedSchema: "",
    player: "",
    mapName: "",
    lockAtLockDownload: "",
    lockAtSchemaDownload: "",
    ...contents,
    // `randomUUID` is missing on a page that is served over plain HTTP.
    id: Array.from(crypto.getRandomValues(new Uint32Array(2)), (word) => word.toString(36)).join(""),
    updatedAt: Date.now(),
    isDeleted: false,
    revision: 0,
  };
}

export function countVersions(lock: string): number {
  return lock.match(/^\[\[version\]\]/gm)?.length ?? 0;
}

function normalizeLock(lock: string): string {
  return lock.replaceAll("\r\n", "\n").trim();
}

/** Returns whether `lock` has every version of `olderLock`, and perhaps more. */
export function continuesLock(lock: string, olderLock: string): boolean {
  return normalizeLock(lock).startsWith(normalizeLock(olderLock));
}

/** Returns one of `projects` that has released the versions of `lock`, and later ones. */
export function findLaterProject(lock: string, projects: readonly Project[]): Project | undefined {
  const isLater = (project: Project) =>
    continuesLock(project.lock, lock) && !continuesLock(lock, project.lock);
  return lock.trim() ? projects.find(isLater) : undefined;
}

export function getDownloadStatus({
  lock,
  lockAtLockDownload,
  lockAtSchemaDownload,
}: Project): DownloadStatus {
  if (!lock) return "unreleased";
  if (lockAtLockDownload === lock && lockAtSchemaDownload === lock) return "downloaded";
  return lockAtLockDownload && lockAtLockDownload !== lock ? "stale" : "missing";
}

/** Returns `name` as the start of a file name that is valid on every system. */
export function formatFileStem(name: string): string {
  const stem = name.replace(/[\p{C}<>:"/\\|?*]/gu, "_").replace(/^[. ]+|[. ]+$/g, "");
  return /^(con|prn|aux|nul|com\d|lpt\d|)$/i.test(stem) ? `${stem}_` : stem;
}

export function isNameTaken(name: string, projects: readonly Project[]): boolean {
  const normalizeName = (text: string) => formatFileStem(text).normalize().toLowerCase();
  return projects.some((project) => normalizeName(project.name) === normalizeName(name));
}

/** Returns `name`, with a number after it if the downloads of one of `projects` have that name. */
export function chooseUniqueName(name: string, projects: readonly Project[]): string {
  const baseName = name.trim().slice(0, MAX_NAME_LENGTH) || "Project";
  let candidate = baseName;
  for (let number = 2; isNameTaken(candidate, projects); number++) candidate = `${baseName} ${number}`;
  return candidate;
}
