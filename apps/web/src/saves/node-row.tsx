// One value of a save in a list, with a link to its contents, to the object that it refers to, and to edit it.

import type { SaveNode } from "savestone/saves";
import { runAndShowError } from "../shell/notifications.tsx";
import { formatAddress, navigateTo } from "../shell/route.ts";
import { formatCount } from "../shell/text.ts";
import { askForNewValue, canEditNode, type OpenSave } from "./session.ts";

function followReference({ remote }: OpenSave, id: string): Promise<void> {
  return runAndShowError(async () => {
    const [path = ""] = await remote.findObject(id);
    navigateTo("saves", "values", path);
  });
}

function isGlobal({ isWorld }: OpenSave, { steps }: SaveNode): boolean {
  return isWorld && steps.length === 2 && steps[0] === "globals";
}

/** A link to a table leads to its objects, and one to a global leads to its only row, which has the id 0. */
function getLinkTarget(save: OpenSave, node: SaveNode): string {
  if (isGlobal(save, node)) return `${node.path}.objects[0]`;
  return save.isWorld && node.steps.length === 4 && node.steps[2] === "tables"
    ? `${node.path}.objects`
    : node.path;
}

function editNode(save: OpenSave, node: SaveNode): Promise<void> {
  return runAndShowError(async () =>
    askForNewValue(save, (await save.remote.describePath(getLinkTarget(save, node))).node),
  );
}

export function NodeRow({ save, node, name }: { save: OpenSave; node: SaveNode; name: string }) {
  const { path, kind, preview, childCount, referencedId } = node;
  // A path leads to its context, so it is a link even if its value has no children.
  const isLink = childCount > 0 || name !== node.steps.at(-1);
  const label = <bdi>{name}</bdi>;
  return (
    <div class="node-row">
      {isLink ? (
        <a class="name" href={formatAddress("saves", "values", getLinkTarget(save, node))} title={path}>
          {label}
        </a>
      ) : (
        <span class="name" title={path}>
          {label}
        </span>
      )}
      <span class="preview monospace" title={preview}>
        {preview || formatCount(childCount, "object")}
      </span>
      <span class="kind hint">{isGlobal(save, node) ? "global" : kind}</span>
      <span class="actions">
        {referencedId !== null && (
          <button
            type="button"
            aria-label={`Follow ${name}`}
            title={`Go to the object ${referencedId}`}
            onClick={() => followReference(save, referencedId)}
          >
            Follow
          </button>
        )}
        {(canEditNode(node) || isGlobal(save, node)) && (
          <button type="button" aria-label={`Edit ${name}`} onClick={() => editNode(save, node)}>
            Edit
          </button>
        )}
      </span>
    </div>
  );
}
