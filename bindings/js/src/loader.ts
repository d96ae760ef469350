// Loads each WebAssembly module once, on first use.

/** The part of the package that a WebAssembly module implements. */
export type ModuleName = "codes" | "schemas" | "saves";
/** The address, the bytes or the compiled form of a module. */
export type ModuleSource = string | URL | BufferSource | WebAssembly.Module;

const sourceOverrides = new Map<ModuleName, ModuleSource>();

/**
 * Says where the module `name` is, for a bundler that does not copy the files which `new URL` refers to.
 * Call it before the first use. The file is `savestone/wasm/<name>_bg.wasm`.
 */
export function setModuleSource(name: ModuleName, source: ModuleSource): void {
  sourceOverrides.set(name, source);
}

async function resolveSource(source: ModuleSource): Promise<ModuleSource> {
  // Node's `fetch` cannot read a file. Unlike an import, `getBuiltinModule` is ignored by bundlers.
  const isFile = source instanceof URL && source.protocol === "file:" && globalThis.process?.getBuiltinModule;
  return isFile ? await process.getBuiltinModule("node:fs/promises").readFile(source) : source;
}

/** Returns a function that loads a module and waits for it. After a failure, the next call tries again. */
export function createLoader(
  name: ModuleName,
  getDefaultUrl: () => URL,
  instantiate: (options: { module_or_path: ModuleSource }) => Promise<unknown>,
): () => Promise<void> {
  let loading: Promise<void> | undefined;
  async function loadModule(): Promise<void> {
    await instantiate({ module_or_path: await resolveSource(sourceOverrides.get(name) ?? getDefaultUrl()) });
  }
  return () => {
    loading ??= loadModule().catch((error) => {
      loading = undefined;
      throw new Error(
        `could not load ${name}_bg.wasm; if your bundler did not copy it, see setModuleSource`,
        { cause: error },
      );
    });
    return loading;
  };
}
