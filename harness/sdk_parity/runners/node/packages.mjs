// Whose code a file or a class is: the platform's, or which package's.
import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { fileOf } from "./inspector.mjs";

export const RUNNER = new URL(".", import.meta.url).href;

/** @type {Map<string, string>} */
const names = new Map();

/**
 * The runner's stand-ins count as what they stand for.
 * @param {string} file
 */
export const isPlatformFile = (file) => file === "" || file.startsWith("node:") || file.startsWith(RUNNER);

/** @param {any} prototype */
export function isPlatformClass(prototype) {
  const kind = Object.hasOwn(prototype, "constructor") ? prototype.constructor : undefined;
  // The language's generators and iterators have no class, only a tag. Nor has an SDK's `Object.create(methods)`.
  if (typeof kind !== "function")
    return (
      [Symbol.toStringTag, Symbol.iterator, Symbol.asyncIterator].some(
        (key) => Object.getOwnPropertyDescriptor(prototype, key)?.enumerable === false,
      ) || Reflect.ownKeys(prototype).length === 0
    );
  return isPlatformFile(fileOf(kind));
}

/**
 * @param {string} folder
 * @returns {string}
 */
function nameAt(folder) {
  const [parent, manifest] = [dirname(folder), join(folder, "package.json")];
  if (basename(parent) === "node_modules") return basename(folder);
  const name = existsSync(manifest)
    ? JSON.parse(readFileSync(manifest, "utf8").trim() || "{}").name
    : undefined;
  if (typeof name === "string" && !folder.includes("node_modules")) return name.replace(/\/.*/, "");
  return parent === folder ? "" : nameAt(parent);
}

/**
 * The name of the file's package, or its scope: an SDK may be published as several packages of one scope.
 * @param {string} file
 * @returns {string | undefined} Undefined for the platform, and "" for a file in no package.
 */
export function packageOf(file) {
  if (isPlatformFile(file)) return undefined;
  const path = file.startsWith("file:") ? fileURLToPath(file) : file;
  if (!names.has(path)) names.set(path, isAbsolute(path) ? nameAt(dirname(path)) : "");
  return names.get(path);
}
