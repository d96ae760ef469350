// Says whether the latest release of a project has been downloaded.

import { countVersions, getDownloadStatus, type Project } from "../projects/project.ts";

export function DownloadBadge({ project }: { project: Project }) {
  const version = countVersions(project.lock);
  const [tone, text] = {
    unreleased: ["", "Not released"],
    missing: ["warning", `Backup of version ${version} not downloaded`],
    stale: ["warning", `Backup is stale: it lacks version ${version}`],
    downloaded: ["success", `Backup of version ${version} downloaded`],
  }[getDownloadStatus(project)];
  return <span class={`badge ${tone}`}>{text}</span>;
}
