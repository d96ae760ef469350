// Decides whether dropped files belong to a project of save codes, or are save files.

import { isProjectFile, openProjectFiles } from "./projects/open-project-files.ts";
import { openSaveFiles } from "./saves/session.ts";

export async function openFiles(files: File[]): Promise<void> {
  const projectFiles = files.filter(isProjectFile);
  const saveFiles = files.filter((file) => !isProjectFile(file));
  if (projectFiles.length > 0) await openProjectFiles(projectFiles);
  if (saveFiles.length > 0) await openSaveFiles(saveFiles);
}
