/** JSON values as the engine sees them: missing is not null, and `true` is not `1`. */

/** Every number is a double. */
export type Value = null | boolean | number | string | Value[] | ValueObject;
export type ValueObject = { [key: string]: Value };

const POINTER = /^(\/([^/~]|~[01])*)*$/;
const INDEX = /^(0|[1-9][0-9]{0,14})$/;

export const MISSING: unique symbol = Symbol("missing");
export type Missing = typeof MISSING;

export function isObject(value: unknown): value is ValueObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Whether it is free of numbers so large that reading them as doubles may have changed them. */
export function isExact(value: unknown): boolean {
  if (isObject(value) || Array.isArray(value)) return Object.values(value).every(isExact);
  return typeof value !== "number" || Math.abs(value) <= Number.MAX_SAFE_INTEGER;
}

/** Python's order of strings. The default sort goes by UTF-16 unit. */
export function byCodePoint(left: string, right: string): number {
  let index = 0;
  while (index < left.length && left[index] === right[index]) index++;
  return (left.codePointAt(index) ?? -1) - (right.codePointAt(index) ?? -1);
}

export function sortedEntries<T>(object: Readonly<Record<string, T>>): [string, T][] {
  return Object.entries(object).sort(([left], [right]) => byCodePoint(left, right));
}

/** Strict JSON equality: the order of keys does not count. */
export function same(left: unknown, right: unknown): boolean {
  if (isObject(left) && isObject(right)) {
    const keys = Object.keys(left);
    return (
      keys.length === Object.keys(right).length &&
      keys.every((key) => Object.hasOwn(right, key) && same(left[key], right[key]))
    );
  }
  if (Array.isArray(left) && Array.isArray(right)) {
    return left.length === right.length && left.every((item, index) => same(item, right[index]));
  }
  return left === right;
}

export function isPointer(text: string): boolean {
  return POINTER.test(text);
}

export function joinPointer(pointer: string, ...keys: (string | number)[]): string {
  return pointer + keys.map((key) => `/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
}

export function pointerKeys(pointer: string): string[] {
  return pointer
    .split("/")
    .slice(1)
    .map((token) => token.replaceAll("~1", "/").replaceAll("~0", "~"));
}

/** What a valid JSON Pointer names in `value`, or `MISSING`. */
export function resolvePointer(value: Value | Missing, pointer: string): Value | Missing {
  return pointerKeys(pointer).reduce(member, value);
}

export function member(value: Value | Missing, key: string): Value | Missing {
  const canHold = Array.isArray(value) ? INDEX.test(key) : isObject(value);
  return canHold && Object.hasOwn(value as object, key) ? ((value as ValueObject)[key] as Value) : MISSING;
}
