// Downloads a project's files, and records that its latest release has been downloaded.

import { strToU8, zipSync } from "fflate";
import { downloadFile } from "../shell/files.ts";
import { formatFileStem, type Project } from "./project.ts";
import { updateProject } from "./store.ts";

/** Downloads a ZIP archive of the schema and the lock file, which the `savestone` command can use. */
export function exportProject({ id, name, schema, lock }: Project): void {
  const stem = formatFileStem(name);
  const files = { [`${stem}.toml`]: strToU8(schema), ...(lock && { [`${stem}.lock`]: strToU8(lock) }) };
  downloadFile(`${stem}.savestone.zip`, zipSync(files) as Uint8Array<ArrayBuffer>);
  updateProject(id, { lockAtLockDownload: lock, lockAtSchemaDownload: lock });
}

export function downloadSchema({ id, name, schema, lock }: Project): void {
  downloadFile(`${formatFileStem(name)}.toml`, schema);
  updateProject(id, { lockAtSchemaDownload: lock });
}

export function downloadLock({ id, name, lock }: Project): void {
  downloadFile(`${formatFileStem(name)}.lock`, lock);
  updateProject(id, { lockAtLockDownload: lock });
}
