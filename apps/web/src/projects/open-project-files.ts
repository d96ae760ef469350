// Opens the files of a project: an exported archive, a schema, a lock file, or a Warcraft III map.
//
// No file replaces a stored lock file that has a version which it lacks, and every replaced schema can be restored.

import { signal } from "@preact/signals";
import { unzipSync } from "fflate";
import { askChoice } from "../shell/dialog.tsx";
import { decodeText, MAX_TEXT_FILE_BYTES, readText } from "../shell/files.ts";
import { runAndShowError, showError, showMessage } from "../shell/notifications.tsx";
import { navigateTo, route } from "../shell/route.ts";
import { formatCount, getErrorMessage } from "../shell/text.ts";
import { codesWorker } from "../workers/clients.ts";
import { replaceSchema } from "./actions.ts";
import {
  chooseUniqueName,
  continuesLock,
  countVersions,
  findLaterProject,
  formatFileStem,
  type Project,
} from "./project.ts";
import { activeProjects, addProject, allProjects, findProject, updateUnchangedProject } from "./store.ts";

/** The notes of the last import of a map, and the project that it went into. */
export const importNotes = signal<{ projectId: string; notes: string[] } | undefined>(undefined);

export function isProjectFile(file: File): boolean {
  return /\.(toml|lock|lock\.bak|zip|w3x|w3m)$/i.test(file.name);
}

function removeExtension(fileName: string): string {
  return fileName.replace(/^.*\//, "").replace(/\.[^.]*$/, "");
}

function getOpenProject(): Project | undefined {
  const project = findProject(route.value[1]);
  return project?.isDeleted ? undefined : project;
}

/** If a project has later versions than `lock`, opens it instead, and returns true. */
function redirectToLaterProject(lock: string): boolean {
  const project = findLaterProject(lock, activeProjects.value);
  if (!project) return false;
  navigateTo("codes", project.id);
  showError(
    `This is an old backup of “${project.name}”, which has version ${countVersions(project.lock)}. It was not opened.`,
  );
  return true;
}

/** Opens a schema with its lock file. Both came from the user's disk, so they count as downloaded. */
function openSchemaWithLock(name: string, schema: string, lock: string): void {
  if (redirectToLaterProject(lock)) return;
  const equalProject = activeProjects.value.find(
    (project) => project.schema === schema && project.lock === lock,
  );
  const project =
    equalProject ?? addProject({ name, schema, lock, lockAtLockDownload: lock, lockAtSchemaDownload: lock });
  navigateTo("codes", project.id);
  showMessage(
    equalProject ? `You already have this project, as “${project.name}”.` : `Opened “${project.name}”.`,
  );
}

async function openSchemaAlone(fileName: string, schema: string): Promise<void> {
  let target = getOpenProject();
  const candidates = target ? [target, ...activeProjects.value] : activeProjects.value;
  for (const project of candidates) {
    if (await codesWorker.ownsLock(schema, project.lock)) {
      target = project;
      break;
    }
  }
  const choice =
    target &&
    (await askChoice({
      title: `Where does ${fileName} belong?`,
      description: `It can replace the schema of “${target.name}”, which keeps its lock file and its released versions.`,
      choices: [
        { label: `Update “${target.name}”`, value: "update" },
        { label: "Open as a new project", value: "new" },
      ],
    }));
  if (target && choice === "update") {
    replaceSchema(target, { schema }, `Replaced the schema of “${target.name}”. Its lock file is unchanged.`);
    navigateTo("codes", target.id);
  } else if (!target || choice === "new") {
    navigateTo("codes", addProject({ name: removeExtension(fileName), schema }).id);
    showMessage(
      "Opened. If this schema was ever released, open its lock file too, or old codes will not load.",
    );
  }
}

async function openLockAlone(fileName: string, lock: string): Promise<void> {
  const project = getOpenProject();
  if (!project)
    throw new Error(`${fileName} is a lock file. Open it together with its schema, the .toml file.`);
  if (!(await codesWorker.ownsLock(project.schema, lock))) {
    throw new Error(
      `${fileName} was not opened: it is damaged, or does not match the schema of “${project.name}”.`,
    );
  }
  if (redirectToLaterProject(lock)) return;
  if (continuesLock(lock, project.lock)) {
    updateUnchangedProject(project, { lock, lockAtLockDownload: lock });
    showMessage(`Opened ${fileName}, with ${formatCount(countVersions(lock), "version")}.`);
  } else {
    const copy = addProject({
      name: `${project.name} copy`,
      schema: project.schema,
      lock,
      lockAtLockDownload: lock,
    });
    navigateTo("codes", copy.id);
    showMessage(
      `${fileName} lacks versions that “${project.name}” has, so it was opened in a copy of the project.`,
    );
  }
}

async function openMap(map: File): Promise<void> {
  const mapProjects = activeProjects.value.filter((project) => project.mapName);
  const likelyProject =
    getOpenProject() ?? mapProjects.find((project) => project.mapName === map.name) ?? mapProjects[0];
  const name = chooseUniqueName(removeExtension(map.name), allProjects.value);
  const importInto = (schema: string) =>
    codesWorker.importMap(schema, map).catch((error) => {
      throw new Error(`${map.name} was not imported: ${getErrorMessage(error)}`);
    });
  // This also rejects a file that is no map, before any question.
  let imported = await importInto(await codesWorker.createSchema("warcraft", formatFileStem(name)));
  let target: Project | undefined;
  if (likelyProject) {
    const choices = [
      { label: "Start a new project", value: "new" },
      { label: `Add to “${likelyProject.name}”`, value: "add" },
    ];
    const choice = await askChoice({
      title: `Is ${map.name} a version of the same map?`,
      description: `If it is, add its new heroes and items to “${likelyProject.name}”, so that players keep their codes. Another map needs a project of its own.`,
      choices: likelyProject.mapName === map.name ? choices.toReversed() : choices,
    });
    if (!choice) return;
    if (choice === "add") target = likelyProject;
  }
  if (target) imported = await importInto(target.schema);
  const { schema, addedHeroCount, addedItemCount, notes } = imported;
  const message = `Added ${formatCount(addedHeroCount, "hero", "heroes")} and ${formatCount(addedItemCount, "item")} from ${map.name}.`;
  if (target) {
    replaceSchema(target, { schema, mapName: map.name }, message);
  } else {
    target = addProject({ name, schema, mapName: map.name });
    showMessage(message);
  }
  importNotes.value = { projectId: target.id, notes };
  navigateTo("codes", target.id);
}

/** Returns the name and the text of each schema and lock file in a ZIP archive. */
async function readArchive(archive: File): Promise<[string, string][]> {
  let entries: Record<string, Uint8Array>;
  let remainingBytes = 2 * MAX_TEXT_FILE_BYTES;
  try {
    entries = unzipSync(new Uint8Array(await archive.arrayBuffer()), {
      filter({ name, originalSize }) {
        if (!/\.(toml|lock)$/i.test(name) || name.startsWith("__MACOSX/")) return false;
        remainingBytes -= originalSize;
        if (remainingBytes < 0) throw new Error("its files are larger than 128 MiB");
        return true;
      },
    });
  } catch (error) {
    throw new Error(`${archive.name} cannot be read as a ZIP archive: ${getErrorMessage(error)}`);
  }
  if (!Object.keys(entries).some((name) => /\.toml$/i.test(name)))
    throw new Error(`${archive.name} contains no schema, so it is not an exported project.`);
  return Object.entries(entries).map(([name, bytes]) => [name, decodeText(name, bytes)]);
}

async function openTextFiles(files: [name: string, text: string][], isExport: boolean): Promise<void> {
  const schemas = files.filter(([name]) => /\.toml$/i.test(name));
  const locks = files.filter(([name]) => !/\.toml$/i.test(name));
  if (schemas.length > 1 || locks.length > 1) throw new Error("Open one schema and one lock file at a time.");
  const [[schema], [lock]] = [schemas, locks];
  if (schema && (lock || isExport))
    openSchemaWithLock(removeExtension(schema[0]), schema[1], lock?.[1] ?? "");
  else if (schema) await openSchemaAlone(...schema);
  else if (lock) await openLockAlone(...lock);
}

export function openProjectFiles(files: File[]): Promise<void> {
  return runAndShowError(async () => {
    const textFiles = files.filter((file) => /\.(toml|lock|lock\.bak)$/i.test(file.name));
    await openTextFiles(
      await Promise.all(textFiles.map(async (file) => [file.name, await readText(file)])),
      false,
    );
    for (const file of files.filter((other) => !textFiles.includes(other))) {
      if (/\.zip$/i.test(file.name)) await openTextFiles(await readArchive(file), true);
      else await openMap(file);
    }
  });
}
