// Explains how a map's triggers save and load the fields that are not bound to a property of the game.

import type { ScriptLanguage } from "savestone/schemas";
import { useAsync } from "../components/use-async.ts";
import type { Project } from "../projects/project.ts";
import { codesWorker } from "../workers/clients.ts";

export function HookInstructions({
  project: { schema, lock },
  language,
}: {
  project: Project;
  language: ScriptLanguage;
}) {
  // Only plain JASS limits its variables to those that the schema needs.
  const { value: script } = useAsync(() => codesWorker.buildScript(schema, lock, "jass"), [schema, lock]);
  const saveHook = script?.variables.find(({ name }) => name.endsWith("OnSave"))?.name;
  if (!script || !saveHook) return null;
  const namespace = saveHook.slice(0, -"OnSave".length);
  return (
    <details class="callout warning" open>
      <summary>Fields of your own need two triggers</summary>
      {language === "lua" ? (
        <p>
          After the script, define <code>{namespace}.onSave(player, value)</code>, which sets each such field
          in <code>value</code>, and <code>{namespace}.onLoad(player, value)</code>, which reads it.
        </p>
      ) : (
        <>
          <p>
            At map initialization, set <code>{saveHook}</code> to a trigger that copies the values of{" "}
            <code>{namespace}Player</code> into the variables of your fields, and{" "}
            <code>{namespace}OnLoad</code> to one that copies them back.
            {language === "jass" && " To need fewer variables, add gui = [] under [warcraft]."}
          </p>
          <ul class="bullets variable-list" aria-label="Variables">
            {script.variables.map(({ name, type, isArray, purpose }) => (
              <li key={name}>
                <code>{name}</code>{" "}
                <span class="hint">{`${type}${isArray ? " array" : ""}: ${purpose}`}</span>
              </li>
            ))}
          </ul>
        </>
      )}
    </details>
  );
}
