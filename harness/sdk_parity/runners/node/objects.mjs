// Plain questions about any JavaScript value.

/**
 * @param {unknown} value
 * @returns {value is Record<PropertyKey, any>}
 */
export const isObject = (value) => typeof value === "object" && value !== null;

/** @param {object} value */
export const isPlain = (value) => [null, Object.prototype].includes(Object.getPrototypeOf(value));

/** @param {any} value */
export const isAwaitable = (value) => typeof value?.then === "function";

/** @param {unknown} value */
export const isIterable = (value) =>
  isObject(value) && (Symbol.asyncIterator in value || Symbol.iterator in value);

/**
 * Its prototypes, nearest first, without those that every object or function has.
 * @param {unknown} value
 * @returns {any[]}
 */
export function prototypes(value) {
  const next = Object.getPrototypeOf(Object(value));
  return [null, Object.prototype, Function.prototype].includes(next) ? [] : [next, ...prototypes(next)];
}

/**
 * The public names on an object and its classes.
 * @param {unknown} value
 */
export function publicNames(value) {
  const names = [Object(value), ...prototypes(value)].flatMap(Object.getOwnPropertyNames);
  return [...new Set(names)].filter((name) => !name.startsWith("_") && name !== "constructor");
}
