// Starts the workers. A method of a client runs the function of that name in its worker.

import { type Remote, wrap } from "comlink";
import { showError } from "../shell/notifications.tsx";
import type { CodesWorker } from "./codes-worker.ts";
import type { SavesWorker } from "./saves-worker.ts";
import "./transfer-errors.ts";

export interface SavesClient {
  remote: Remote<SavesWorker>;
  /** Stops the worker, which frees all of its memory. */
  terminate: () => void;
}

function connectWorker<Functions>(worker: Worker): Remote<Functions> {
  worker.addEventListener("error", () => showError("A part of this page could not be loaded. Reload it."));
  return wrap<Functions>(worker);
}

export const codesWorker = connectWorker<CodesWorker>(
  new Worker(new URL("./codes-worker.ts", import.meta.url), { type: "module" }),
);

export function startSavesWorker(): SavesClient {
  const worker = new Worker(new URL("./saves-worker.ts", import.meta.url), { type: "module" });
  return { remote: connectWorker<SavesWorker>(worker), terminate: () => worker.terminate() };
}
