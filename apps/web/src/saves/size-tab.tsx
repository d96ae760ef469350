// A treemap of what takes the space of a save, one level at a time.

import { hierarchy, treemap } from "d3-hierarchy";
import { useState } from "preact/hooks";
import type { FieldSize } from "savestone/saves";
import { Progress } from "../components/progress.tsx";
import { useAsync } from "../components/use-async.ts";
import { formatBytes, formatCount, formatSentence, getErrorMessage } from "../shell/text.ts";
import type { OpenSave } from "./session.ts";

/** The smaller fields of one level are shown as one entry, which contains them. */
const MAX_SHOWN_COUNT = 60;
/** The proportions of the map, which `saves.css` also has. */
const [MAP_WIDTH, MAP_HEIGHT] = [5, 3];
const COLOR_COUNT = 6;

interface SizeNode {
  name: string;
  bytes: number;
  description: string;
  children: SizeNode[];
}

function buildSizeTree(fileName: string, fields: FieldSize[]): SizeNode {
  const root: SizeNode = { name: fileName, bytes: fields[0]?.bytes ?? 0, description: "", children: [] };
  const nodeByPath = new Map([["[]", root]]);
  for (const { steps, kinds, count, bytes } of fields.slice(1)) {
    const parent = nodeByPath.get(JSON.stringify(steps.slice(0, -1))) ?? root;
    const name = steps.at(-1) ?? "";
    const noun = ["level", "table"].some((kind) => kinds.includes(kind)) ? "row" : "value";
    const description = `${kinds.join(", ")}; ${formatCount(count, noun)}`;
    const node = {
      name: { "[]": "each element", "[key]": "keys" }[name] ?? name,
      bytes,
      description,
      children: [],
    };
    parent.children.push(node);
    nodeByPath.set(JSON.stringify(steps), node);
  }
  return root;
}

/** Returns the children of `node`, largest first. A lone child would fill the map, so its own are returned. */
function listShownChildren(node: SizeNode): SizeNode[] {
  const [firstChild] = node.children;
  if (node.children.length === 1 && firstChild && firstChild.children.length > 0)
    return listShownChildren(firstChild);
  const children = node.children.toSorted((left, right) => right.bytes - left.bytes);
  if (children.length <= MAX_SHOWN_COUNT) return children;
  const others = children.splice(MAX_SHOWN_COUNT - 1);
  const bytes = others.reduce((sum, other) => sum + other.bytes, 0);
  return [
    ...children,
    { name: formatCount(others.length, "smaller field"), bytes, description: "", children: others },
  ];
}

function Treemap({ nodes, onSelect }: { nodes: SizeNode[]; onSelect: (node: SizeNode) => void }) {
  const parent: SizeNode = { name: "", bytes: 0, description: "", children: nodes };
  const root = hierarchy(parent, (node) => (node === parent ? nodes : undefined)).sum((node) => node.bytes);
  const tiles = treemap<SizeNode>().size([MAP_WIDTH, MAP_HEIGHT])(root).children ?? [];
  const formatShare = (length: number, total: number) => `${(100 * length) / total}%`;
  return (
    <figure class="treemap" aria-label="Treemap">
      {tiles.map(({ data: node, x0, x1, y0, y1 }, index) => (
        <button
          key={node}
          type="button"
          class={`color-${index % COLOR_COUNT}`}
          style={{
            left: formatShare(x0, MAP_WIDTH),
            top: formatShare(y0, MAP_HEIGHT),
            width: formatShare(x1 - x0, MAP_WIDTH),
            height: formatShare(y1 - y0, MAP_HEIGHT),
          }}
          title={`${node.name}: ${formatBytes(node.bytes)}`}
          // The list beside the map has the same buttons, none of them too small to see.
          tabIndex={-1}
          disabled={node.children.length === 0}
          onClick={() => onSelect(node)}
        >
          <strong>{node.name}</strong>
          <span>{formatBytes(node.bytes)}</span>
        </button>
      ))}
    </figure>
  );
}

export function SizeTab({ save }: { save: OpenSave }) {
  const { value: root, error } = useAsync(
    async () => buildSizeTree(save.file.name, await save.remote.listFieldSizes()),
    [save],
  );
  const [selectedNodes, setSelectedNodes] = useState<SizeNode[]>([]);
  if (error !== undefined) return <p class="callout error">{formatSentence(getErrorMessage(error))}</p>;
  if (!root) return <Progress label="Measuring each field" />;
  const nodes = listShownChildren(selectedNodes.at(-1) ?? root);
  const selectNode = (node: SizeNode) => setSelectedNodes([...selectedNodes, node]);
  return (
    <>
      <nav class="breadcrumbs" aria-label="Field">
        {[root, ...selectedNodes].map((node, depth) => (
          <button
            key={node}
            type="button"
            class="link"
            aria-current={depth === selectedNodes.length ? "location" : undefined}
            onClick={() => setSelectedNodes(selectedNodes.slice(0, depth))}
          >
            {node.name}
          </button>
        ))}
      </nav>
      <div class="size-layout">
        <Treemap nodes={nodes} onSelect={selectNode} />
        <ul class="card size-list" aria-label="Sizes">
          {nodes.map((node, index) => (
            <li key={node}>
              <span class={`swatch color-${index % COLOR_COUNT}`} />
              <div>
                {node.children.length > 0 ? (
                  <button type="button" class="link" onClick={() => selectNode(node)}>
                    {node.name}
                  </button>
                ) : (
                  node.name
                )}
                <div class="hint">{node.description}</div>
              </div>
              <span>{formatBytes(node.bytes)}</span>
            </li>
          ))}
        </ul>
      </div>
      <p class="hint">
        These are estimates of the compressed size, before any edit. Of the file’s{" "}
        {formatBytes(save.file.size)}, the values take {formatBytes(root.bytes)}; the rest is the header, the
        index and the metadata, with any thumbnail.
      </p>
    </>
  );
}
