// Checks a project's schema as it is typed, and words its problem for a person who does not use the command.

import { useEffect, useRef } from "preact/hooks";
import { ErrorCode, isSavestoneError, type Release } from "savestone/schemas";
import { useAsync } from "../components/use-async.ts";
import type { Project } from "../projects/project.ts";
import { updateProject } from "../projects/store.ts";
import { formatSentence, getErrorMessage } from "../shell/text.ts";
import { codesWorker } from "../workers/clients.ts";

const TYPING_DELAY_MS = 150;
const BIND_HINT = "A field of your own goes under [fields], and needs no line under [warcraft.bind].";

export interface SchemaProblem {
  message: string;
  /** 1-based. */
  line?: number;
  column?: number;
}

export interface SchemaCheck {
  /** What a release would give, for the last schema that had no problem. */
  release?: Release;
  problem?: SchemaProblem;
  /** Whether `release` describes the schema as it is now. */
  isValid: boolean;
}

/** Returns the 1-based number of the first line of `schema` that defines the key `name`. */
function findKeyLine(schema: string, name: string): number | undefined {
  const lineIndex = schema
    .split("\n")
    .findIndex((line) => line.replace(/^\s*["']?/, "").split(/["']?\s*[=.]/)[0] === name);
  return lineIndex < 0 ? undefined : lineIndex + 1;
}

function describeProblem(error: unknown, schema: string): SchemaProblem {
  const message = formatSentence(getErrorMessage(error).replace(/^line \d+: /, ""));
  if (!isSavestoneError(error)) return { message };
  switch (error.code) {
    case ErrorCode.Breaking: {
      // A field that was removed has no line, so the search moves outwards.
      const names = (error.path ?? "")
        .split(/[.[\]]+/)
        .filter(Boolean)
        .toReversed();
      return { message, line: names.map((name) => findKeyLine(schema, name)).find(Boolean) };
    }
    case ErrorCode.NoSecret:
      return {
        message: 'This schema needs a line secret = "…" with at least 16 random characters.',
        line: findKeyLine(schema, "secret"),
      };
    case ErrorCode.MissingSecret:
      return {
        message: `The secret is not the one that was released, so players’ codes would stop loading. If that is a mistake, choose Discard changes. ${message}`,
        line: findKeyLine(schema, "secret"),
      };
    case ErrorCode.MissingRelease:
      return {
        message:
          "This schema was released before, and this project lacks that version. Open its newest .lock file: players’ codes cannot be read without it.",
        line: findKeyLine(schema, "last_release"),
      };
    case ErrorCode.InvalidLock:
      return {
        message: message.replace(
          "restore it from version control",
          "open a good copy of it together with the schema",
        ),
      };
    default: {
      const sectionHeaders = schema
        .split("\n", error.line ?? 0)
        .filter((line) => /^\s*\[[\w.]+\]/.test(line));
      const hint = sectionHeaders.at(-1)?.includes("[warcraft.bind]") ? ` ${BIND_HINT}` : "";
      return { message: message + hint, line: error.line, column: error.column };
    }
  }
}

export function useSchemaCheck({ id, schema, lock, releasedSchema }: Project): SchemaCheck {
  const checkSchema = () =>
    codesWorker.releaseSchema(schema, lock).then(
      (release): Omit<SchemaCheck, "isValid"> => ({ release }),
      (error): Omit<SchemaCheck, "isValid"> => ({ problem: describeProblem(error, schema) }),
    );
  const { value, isPending } = useAsync(checkSchema, [schema, lock], TYPING_DELAY_MS);
  const lastRelease = useRef<Release>(undefined);
  lastRelease.current = value?.release ?? lastRelease.current;
  const isValid = !isPending && value?.release !== undefined;
  // A project that was released elsewhere has no record of its released schema yet.
  const needsRecord = isValid && !value?.release?.isNew && !releasedSchema;
  useEffect(() => {
    if (needsRecord) updateProject(id, { releasedSchema: schema });
  }, [needsRecord, id, schema]);
  return { release: lastRelease.current, problem: value?.problem, isValid };
}
