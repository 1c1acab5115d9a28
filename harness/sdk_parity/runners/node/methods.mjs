// Finds the public method at a dotted path.
import { Failure } from "./run.mjs";

/** @param {string} name */
export const fold = (name) => name.replaceAll("_", "").toLowerCase();

/** @param {string} name */
const isPublic = (name) => !name.startsWith("_") && name !== "constructor";

/**
 * The public names on an object and its classes.
 * @param {any} value
 */
export function publicNames(value) {
  /** @type {Set<string>} */
  const names = new Set();
  const builtIn = [Object.prototype, Function.prototype, null];
  for (let holder = Object(value); !builtIn.includes(holder); holder = Object.getPrototypeOf(holder)) {
    for (const name of Object.getOwnPropertyNames(holder)) if (isPublic(name)) names.add(name);
  }
  return [...names];
}

/**
 * @param {any} holder
 * @param {string} segment
 * @param {string} path
 */
function member(holder, segment, path) {
  // Asked for directly, because a client built on a Proxy lists no names.
  for (const name of [segment, segment.replace(/_(.)/g, (_, letter) => letter.toUpperCase())]) {
    const found = isPublic(segment) && isPublic(name) ? holder?.[name] : undefined;
    if (found != null && found !== Reflect.get(Object.prototype, name)) return found;
  }
  const fitting = publicNames(holder).filter((name) => fold(name) === fold(segment));
  if (fitting.length > 1) throw new Failure("missing", `"${segment}" could be any of ${fitting.join(", ")}`);
  if (fitting[0] === undefined) throw new Failure("missing", `no handler and no public method "${path}"`);
  return holder[fitting[0]];
}

/**
 * @param {unknown} client
 * @param {string} path
 * @returns {(...args: unknown[]) => unknown}
 */
export function findMethod(client, path) {
  /** @type {any} */
  let holder;
  /** @type {any} */
  let found = client;
  for (const segment of path.split(".")) [holder, found] = [found, member(found, segment, path)];
  if (typeof found !== "function")
    throw new Failure("missing", `"${path}" is not a method: it holds a ${typeof found}`);
  return (...args) => Reflect.apply(found, holder, args);
}
