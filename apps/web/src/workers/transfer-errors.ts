// Makes a thrown error keep its properties, such as `code`, when it passes from a worker to the page.

import { transferHandlers } from "comlink";

const defaultHandler = transferHandlers.get("throw");
if (!defaultHandler) throw new Error("comlink has no handler for exceptions");

transferHandlers.set("throw", {
  canHandle: defaultHandler.canHandle,
  serialize(thrown) {
    const { value } = thrown as { value: unknown };
    // WebAssembly traps when it cannot allocate.
    const isTrap = value instanceof WebAssembly.RuntimeError;
    const error = value instanceof Error ? value : new Error(String(value));
    const message = isTrap
      ? `this is too large for the browser's memory; use the savestone command (${error.message})`
      : error.message;
    return [{ ...error, name: error.name, message }, []];
  },
  deserialize(properties) {
    throw Object.assign(new Error(), properties);
  },
});
