// Bundles the page into one directory with relative addresses, so that any static host can serve it.

import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  worker: { format: "es" },
  build: { outDir: "../../target/web/site", emptyOutDir: true, assetsDir: "", chunkSizeWarningLimit: 700 },
});
