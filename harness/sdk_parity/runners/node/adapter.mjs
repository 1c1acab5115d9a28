// Loads the user's adapter.
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { Failure } from "./run.mjs";

/**
 * @typedef {object} Adapter
 * @property {(config: unknown) => unknown} client
 * @property {Map<string, (client: unknown, input: unknown, ...args: unknown[]) => unknown>} handlers
 */

/**
 * Readies Node for a TypeScript adapter: through the project's own tsx, else natively.
 * @param {string} path
 */
export async function loadTypeScript(path) {
  if (!/\.[cm]?ts$/.test(path)) return;
  let tsx;
  try {
    tsx = createRequire(path).resolve("tsx");
  } catch {
    if (
      Reflect.get(process.features, "typescript") ||
      process.execArgv.some((flag) => /^--(import|loader)/.test(flag))
    )
      return;
    throw new Failure(
      "missing",
      `Node ${process.version} cannot run TypeScript. Run \`npm install --save-dev tsx\`.`,
    );
  }
  await import(pathToFileURL(tsx).href);
}

/**
 * @param {string} path
 * @returns {Promise<Adapter>}
 */
export async function loadAdapter(path) {
  const module = await import(pathToFileURL(path).href);
  const { client, handlers = {} } = { ...module.default, ...module };
  if (typeof client !== "function") throw new Failure("missing", "it must export a function client(config)");
  if (
    typeof handlers !== "object" ||
    Object.values(handlers ?? [0]).some((each) => typeof each !== "function")
  ) {
    throw new Failure("missing", "its `handlers` must be an object of functions");
  }
  return { client, handlers: new Map(Object.entries(handlers)) };
}
