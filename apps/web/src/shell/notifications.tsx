// Messages about what has just happened. An error stays until it is dismissed, and no message replaces another.

import { signal } from "@preact/signals";
import { formatSentence, getErrorMessage } from "./text.ts";

const LIFETIME_MS = 8000;
const LIFETIME_WITH_UNDO_MS = 30_000;

interface Notification {
  id: number;
  text: string;
  isError: boolean;
  onUndo?: () => void;
}

const notifications = signal<Notification[]>([]);
let nextId = 0;

function dismissNotification(id: number): void {
  notifications.value = notifications.value.filter((notification) => notification.id !== id);
}

function addNotification(notification: Omit<Notification, "id">): number {
  const others = notifications.value.filter((other) => other.text !== notification.text);
  notifications.value = [...others, { ...notification, id: nextId }];
  return nextId++;
}

export function showMessage(text: string, onUndo?: () => void): void {
  const id = addNotification({ text, isError: false, onUndo });
  setTimeout(() => dismissNotification(id), onUndo ? LIFETIME_WITH_UNDO_MS : LIFETIME_MS);
}

export function showError(error: unknown): void {
  addNotification({ text: formatSentence(getErrorMessage(error)), isError: true });
}

/** Runs `action`, and shows the error if it throws. */
export async function runAndShowError(action: () => Promise<void>): Promise<void> {
  await action().catch(showError);
}

export function Notifications() {
  return (
    <div class="notifications" aria-live="polite">
      {notifications.value.map(({ id, text, isError, onUndo }) => (
        <div
          key={id}
          class={isError ? "notification error" : "notification"}
          role={isError ? "alert" : undefined}
        >
          <span>{text}</span>
          {onUndo && (
            <button
              type="button"
              onClick={() => {
                dismissNotification(id);
                onUndo();
              }}
            >
              Undo
            </button>
          )}
          <button type="button" class="quiet" aria-label="Dismiss" onClick={() => dismissNotification(id)}>
            ✕
          </button>
        </div>
      ))}
    </div>
  );
}
