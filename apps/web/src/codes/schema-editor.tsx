// The editor of a schema, with line numbers, highlighting, completion, and its problem marked on its line.

import { autocompletion } from "@codemirror/autocomplete";
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { toml } from "@codemirror/legacy-modes/mode/toml";
import { type Diagnostic, lintGutter, setDiagnostics } from "@codemirror/lint";
import { type Text, Transaction } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { basicSetup } from "codemirror";
import { useLayoutEffect, useRef } from "preact/hooks";
import { completeKey } from "./completion.ts";
import type { SchemaProblem } from "./schema-check.ts";

const HIGHLIGHT_STYLE = HighlightStyle.define([
  { tag: tags.comment, class: "token-comment" },
  { tag: tags.string, class: "token-string" },
  { tag: tags.number, class: "token-number" },
  { tag: tags.atom, class: "token-atom" },
  { tag: tags.propertyName, class: "token-key" },
]);

/** Returns the smallest single replacement that turns `oldText` into `newText`, so that the cursor stays. */
function computeChange(oldText: string, newText: string) {
  const maxCommonLength = Math.min(oldText.length, newText.length);
  let prefixLength = 0;
  while (prefixLength < maxCommonLength && oldText[prefixLength] === newText[prefixLength]) prefixLength++;
  let suffixLength = 0;
  while (
    prefixLength + suffixLength < maxCommonLength &&
    oldText.at(-1 - suffixLength) === newText.at(-1 - suffixLength)
  )
    suffixLength++;
  return {
    from: prefixLength,
    to: oldText.length - suffixLength,
    insert: newText.slice(prefixLength, newText.length - suffixLength),
  };
}

function createDiagnostic(document: Text, problem: SchemaProblem | undefined): Diagnostic | undefined {
  if (!problem?.line) return undefined;
  const line = document.line(Math.min(problem.line, document.lines));
  const skippedLength = [...line.text].slice(0, (problem.column ?? 1) - 1).join("").length;
  const from = skippedLength < line.length ? line.from + skippedLength : line.from;
  return { from, to: line.to, severity: "error", message: problem.message };
}

interface Properties {
  text: string;
  problem?: SchemaProblem;
  onChange: (text: string) => void;
}

export function SchemaEditor({ text, problem, onChange }: Properties) {
  const containerRef = useRef<HTMLDivElement>(null);
  const viewRef = useRef<EditorView>(undefined);
  const onChangeRef = useRef(onChange);
  onChangeRef.current = onChange;

  useLayoutEffect(() => {
    const reportChange = EditorView.updateListener.of(({ docChanged, transactions, state }) => {
      const isTyped =
        docChanged && !transactions.some((transaction) => transaction.annotation(Transaction.remote));
      if (isTyped) onChangeRef.current(state.doc.toString());
    });
    viewRef.current = new EditorView({
      parent: containerRef.current ?? undefined,
      extensions: [
        basicSetup,
        StreamLanguage.define(toml),
        syntaxHighlighting(HIGHLIGHT_STYLE),
        autocompletion({ override: [completeKey], icons: false }),
        lintGutter(),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": "Schema" }),
        reportChange,
      ],
    });
    return () => viewRef.current?.destroy();
  }, []);

  useLayoutEffect(() => {
    const view = viewRef.current;
    const normalizedText = text.replace(/\r\n?/g, "\n");
    if (!view || view.state.doc.toString() === normalizedText) return;
    // It joins the undo history, because undoing an earlier change around it could produce text that never existed.
    const changes = computeChange(view.state.doc.toString(), normalizedText);
    view.dispatch({
      changes,
      annotations: [Transaction.remote.of(true), Transaction.addToHistory.of(view.state.doc.length > 0)],
    });
  }, [text]);

  useLayoutEffect(() => {
    const view = viewRef.current;
    const diagnostic = view && createDiagnostic(view.state.doc, problem);
    view?.dispatch(setDiagnostics(view.state, diagnostic ? [diagnostic] : []));
  }, [problem]);

  function goToProblem() {
    const view = viewRef.current;
    const diagnostic = view && createDiagnostic(view.state.doc, problem);
    if (diagnostic) view?.dispatch({ selection: { anchor: diagnostic.from }, scrollIntoView: true });
    view?.focus();
  }
  return (
    <div class="card editor">
      <div ref={containerRef} />
      <div class={problem ? "editor-status error" : "editor-status"} role="status">
        {problem?.line && (
          <button type="button" onClick={goToProblem}>
            Line {problem.line}
          </button>
        )}
        <span>
          {problem?.message ??
            "The schema says what a code holds. Ctrl+Space lists the keys that fit at the cursor."}
        </span>
      </div>
    </div>
  );
}
