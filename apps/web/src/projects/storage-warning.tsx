// The warning that projects exist only in memory. It cannot be dismissed, and stays until they are stored.

import { exportProject } from "./downloads.ts";
import { listUnstoredProjects, storageError, storeProjects } from "./store.ts";

export function StorageWarning() {
  const error = storageError.value;
  if (error === undefined) return null;
  const isFull = error instanceof Error && error.name === "QuotaExceededError";
  return (
    <div class="storage-warning" role="alert">
      <p>
        <strong>Your work is not being kept.</strong> This browser’s storage is{" "}
        {isFull ? "full" : "unavailable"}, so changes are lost when you close the tab. Export them first.
      </p>
      <div class="buttons">
        {listUnstoredProjects().map((project) => (
          <button key={project.id} type="button" onClick={() => exportProject(project)}>
            Export “{project.name}”
          </button>
        ))}
        <button type="button" onClick={storeProjects}>
          Try again
        </button>
      </div>
    </div>
  );
}
