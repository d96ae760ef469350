// Modal questions, as promises. If several are asked at once, they appear in turn.

import { signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { formatSentence, getErrorMessage } from "./text.ts";

interface Question {
  title: string;
  description: string;
}

export interface Choice<T> {
  label: string;
  value: T;
  isDestructive?: boolean;
}

interface TextQuestion extends Question {
  label: string;
  submitLabel: string;
  initialText?: string;
  isMultiline?: boolean;
  isCode?: boolean;
  /** Uses the answer. If it throws, the dialog shows the error and stays open. */
  onSubmit: (text: string) => Promise<void> | void;
}

const pendingDialogs = signal<ComponentChildren[]>([]);
let nextKey = 0;

function showDialog<T>(
  question: Question,
  renderBody: (close: (answer?: T) => void) => ComponentChildren,
): Promise<T | undefined> {
  return new Promise((resolve) => {
    const close = (answer?: T) => {
      pendingDialogs.value = pendingDialogs.value.filter((other) => other !== dialog);
      resolve(answer);
    };
    const dialog = (
      <Modal key={nextKey++} {...question} onCancel={close}>
        {renderBody(close)}
      </Modal>
    );
    pendingDialogs.value = [...pendingDialogs.value, dialog];
  });
}

function Modal({
  title,
  description,
  onCancel,
  children,
}: Question & { onCancel: () => void; children: ComponentChildren }) {
  const dialogRef = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = dialogRef.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("[data-default]")?.focus();
    dialog?.querySelector("input")?.select();
    // Closing, unlike removal, returns the focus to the element that had it.
    return () => dialog?.close();
  }, []);
  return (
    <dialog ref={dialogRef} aria-label={title} onClose={() => onCancel()}>
      <h2>{title}</h2>
      <p>{description}</p>
      {children}
    </dialog>
  );
}

/** Resolves to the value of the chosen button, or to `undefined` if the user cancels. The first is the default, unless it is destructive. */
export function askChoice<T>(
  question: Question & { choices: Choice<T>[]; cancelLabel?: string },
): Promise<T | undefined> {
  return showDialog<T>(question, (close) => (
    <div class="buttons">
      {question.choices.map(({ label, value, isDestructive }, index) => (
        <button
          key={label}
          type="button"
          class={isDestructive ? "danger" : index === 0 ? "primary" : ""}
          onClick={() => close(value)}
        >
          {label}
        </button>
      ))}
      <button type="button" data-default={question.choices[0]?.isDestructive} onClick={() => close()}>
        {question.cancelLabel ?? "Cancel"}
      </button>
    </div>
  ));
}

function TextForm({ question, close }: { question: TextQuestion; close: (isSubmitted?: true) => void }) {
  const [error, setError] = useState("");
  const [isBusy, setIsBusy] = useState(false);
  const inputRef = useRef<HTMLInputElement & HTMLTextAreaElement>(null);
  async function submitText(event: Event) {
    event.preventDefault();
    setIsBusy(true);
    try {
      await question.onSubmit(inputRef.current?.value ?? "");
      close(true);
    } catch (error) {
      setError(formatSentence(getErrorMessage(error)));
      setIsBusy(false);
    }
  }
  const inputProperties = {
    id: "dialog-input",
    ref: inputRef,
    defaultValue: question.initialText,
    class: question.isCode ? "monospace" : "",
    spellcheck: false,
    autocomplete: "off",
    "aria-invalid": Boolean(error),
  };
  return (
    <form onSubmit={submitText}>
      <label for="dialog-input">{question.label}</label>
      {question.isMultiline ? <textarea rows={10} {...inputProperties} /> : <input {...inputProperties} />}
      <p class="error-text" role="alert">
        {error}
      </p>
      <div class="buttons">
        <button type="submit" class="primary" disabled={isBusy}>
          {question.submitLabel}
        </button>
        <button type="button" onClick={() => close()}>
          Cancel
        </button>
      </div>
    </form>
  );
}

/** Resolves to whether `question.onSubmit` has accepted an answer. */
export async function askText(question: TextQuestion): Promise<boolean> {
  return (
    (await showDialog<true>(question, (close) => <TextForm question={question} close={close} />)) ?? false
  );
}

export function DialogHost() {
  return <>{pendingDialogs.value[0]}</>;
}
