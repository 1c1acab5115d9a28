// The parts of an object that is no plain data, found by looking at it and asking it.
import { EventEmitter } from "node:events";
import { PassThrough } from "node:stream";
import { types } from "node:util";
import { hashFields } from "./inspector.mjs";
import { isAwaitable, isObject, isPlain, prototypes } from "./objects.mjs";
import { isPlatformClass } from "./packages.mjs";
import { synchronously } from "./run.mjs";

/** @typedef {[unknown, unknown][]} Pairs */

/** What Node's emitters and streams store on an object of a class that extends them. */
const NODES_OWN = new Set(Object.keys(new PassThrough()));

/** @param {object} value */
export const isPlatformObject = (value) => !isPlain(value) && prototypes(value).every(isPlatformClass);

/** @param {any} value */
function storedNames(value) {
  const isIndexed = Array.isArray(value) || types.isStringObject(value);
  return Object.keys(value).filter(
    (name) => !(isIndexed && /^\d+$/.test(name)) && !(value instanceof EventEmitter && NODES_OWN.has(name)),
  );
}

/**
 * Its own enumerable names, and the defaults that its classes hold.
 * @param {any} value
 */
export function attributeNames(value) {
  const defaults = prototypes(value)
    .filter((holder) => !isPlatformClass(holder))
    .flatMap((holder) => Object.entries(Object.getOwnPropertyDescriptors(holder)))
    .flatMap(([name, member]) => ("value" in member && typeof member.value !== "function" ? [name] : []));
  return [...new Set([...storedNames(value), ...defaults])].filter((name) => !name.startsWith("_"));
}

/**
 * Its getters, without the platform's.
 * @param {any} value
 */
export function propertyNames(value) {
  const names = [value, ...prototypes(value).filter((holder) => !isPlatformClass(holder))]
    .flatMap((holder) => Object.entries(Object.getOwnPropertyDescriptors(holder)))
    .flatMap(([name, { get }]) => (get && !name.startsWith("_") ? [name] : []));
  return [...new Set(names)].filter((name) => !Object.prototype.propertyIsEnumerable.call(value, name));
}

/**
 * What it stores under `_name` or a symbol.
 * @param {any} value
 * @returns {Pairs}
 */
export function privateFields(value) {
  const symbols = prototypes(value).some(isPlatformClass) ? [] : Object.getOwnPropertySymbols(value);
  return [...storedNames(value).filter((name) => name.startsWith("_")), ...symbols].map((name) => [
    String(name),
    Object.getOwnPropertyDescriptor(value, name)?.value,
  ]);
}

/**
 * The answer to a question, or undefined if it throws, has to be awaited, or would send a request.
 * @param {() => any} question
 */
export function ask(question) {
  try {
    const answer = synchronously(question);
    if (answer instanceof Promise) Promise.prototype.then.call(answer, undefined, () => {});
    return isAwaitable(answer) ? undefined : answer;
  } catch {
    return undefined;
  }
}

/**
 * What it gives by key, and the private mapping that this comes from.
 * @param {any} value
 * @returns {{ entries: Pairs, source?: unknown } | undefined}
 */
export function lookUp(value) {
  if (types.isMap(value)) return { entries: [...value] };
  const hasGet = typeof value.get === "function";
  if (!hasGet && !types.isProxy(value)) return undefined;
  const answer = (/** @type {any} */ key) =>
    ask(() => (hasGet ? value.get(key) : undefined)) ?? ask(() => value[key]);
  for (const [, source] of [...privateFields(value), ...hashFields(value)]) {
    const held = types.isMap(source)
      ? [...source]
      : isObject(source) && isPlain(source)
        ? Object.entries(source)
        : [];
    const entries = /** @type {Pairs} */ (held.map(([key]) => [key, answer(key)]));
    // A wrapper may wrap a nested value in turn.
    const fits = held.every(([, item], at) =>
      isObject(item) ? isObject(entries[at]?.[1]) : (item ?? null) === (entries[at]?.[1] ?? null),
    );
    if (fits && held.some(([, item]) => item != null)) return { entries, source };
  }
  const keys = hasGet ? ask(() => value.keys?.()) : undefined;
  return keys?.[Symbol.iterator] && { entries: Array.from(keys, (key) => [key, answer(key)]) };
}
