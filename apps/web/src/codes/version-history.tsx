// The versions of a schema, newest first, with what changed in each.

import { countVersions, type Project } from "../projects/project.ts";
import type { SchemaCheck } from "./schema-check.ts";

export function VersionHistory({ project, check }: { project: Project; check: SchemaCheck }) {
  const releasedCount = countVersions(project.lock);
  const versions = check.release?.history.filter(({ number }) => !check.problem || number <= releasedCount);
  if (!versions?.length)
    return <p class="card empty-state">The versions appear here once the schema has no problem.</p>;
  return (
    <div class="stack">
      {versions.toReversed().map(({ number, changes }) => (
        <section key={number} class="card" aria-label={`Version ${number}`}>
          <div class="title-row">
            <h2>Version {number}</h2>
            {number > releasedCount ? (
              <span class="badge">Not released yet</span>
            ) : (
              <span class="badge success">Released</span>
            )}
          </div>
          <ul class="bullets">
            {changes.map((change) => (
              <li key={change}>{change}</li>
            ))}
          </ul>
        </section>
      ))}
    </div>
  );
}
