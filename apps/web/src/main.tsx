// The entry point of the page.

import { render } from "preact";
import { App } from "./app.tsx";
import { hasUnstoredProjects, initializeProjects } from "./projects/store.ts";
import { hasUndownloadedEdits } from "./saves/session.ts";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/codes.css";
import "./styles/saves.css";

addEventListener("beforeunload", (event) => {
  if (hasUnstoredProjects() || hasUndownloadedEdits.value) event.preventDefault();
});
void initializeProjects();
render(<App />, document.getElementById("app") ?? document.body);
