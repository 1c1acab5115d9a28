/** The assertion ops. A missing value is not null, and `true` is not `1`. */

import { asCount } from "../arguments.js";
import {
  isObject,
  MISSING,
  type Missing,
  member,
  pointerKeys,
  same,
  sortedEntries,
  type Value,
} from "./values.js";

export const OPS = [
  "eq",
  "ne",
  "exists",
  "absent",
  "length",
  "gte",
  "lte",
  "contains",
  "not_contains",
] as const;
export type Op = (typeof OPS)[number];

export interface Selection {
  /** `MISSING` for each place that holds nothing. */
  readonly values: (Value | Missing)[];
  /** Whether a `*` stood for every item. */
  readonly isMany: boolean;
}

export function select(body: Value | Missing, pointer: string): Selection {
  let [values, isMany]: [Selection["values"], boolean] = [[body], false];
  const keys = pointerKeys(pointer);
  for (const [position, key] of keys.entries()) {
    const spreads = values.map((value) => (key === "*" ? every(value, position === keys.length - 1) : null));
    isMany ||= spreads.some((items) => items !== null);
    values = values.flatMap((value, index): Selection["values"] => spreads[index] ?? [member(value, key)]);
  }
  return { values, isMany };
}

/** In an object `*` is a name like any other, if it is there or ends the pointer. */
function every(value: Value | Missing, isLast: boolean): Value[] | null {
  if (isObject(value) && !Object.hasOwn(value, "*") && !isLast)
    return sortedEntries(value).map(([, item]) => item);
  return Array.isArray(value) ? value : null;
}

export function holdsFor(op: Op, { values, isMany }: Selection, expected: Value): boolean {
  if (isMany && op === "contains") {
    const isAmong = values.some((value) => matches(value, expected));
    return isAmong || (values.length > 0 && values.every((value) => contains(value, expected)));
  }
  if (isMany && op === "not_contains") {
    return !values.some(
      (value) => value === MISSING || matches(value, expected) || contains(value, expected),
    );
  }
  return values.every((value) => holds(op, value, expected));
}

export function operandFault(op: Op, expected: unknown): string | null {
  if (op === "length" && asCount(expected) === null)
    return "length needs a whole number that is not negative.";
  if ((op === "gte" || op === "lte") && typeof expected !== "number") return `${op} needs a number.`;
  return null;
}

export function holds(op: Op, actual: Value | Missing, expected: Value): boolean {
  if (actual === MISSING) return op === "absent";
  switch (op) {
    case "eq":
      return same(actual, expected);
    case "ne":
      return !same(actual, expected);
    case "length":
      return (typeof actual === "string" || Array.isArray(actual)) && [...actual].length === expected;
    case "gte":
      return typeof actual === "number" && actual >= (expected as number);
    case "lte":
      return typeof actual === "number" && actual <= (expected as number);
    case "contains":
    case "not_contains":
      return contains(actual, expected) === (op === "contains");
    default:
      return op === "exists";
  }
}

/** Null if it is not the kind of value that could, so that neither the op nor its negation holds. */
function contains(actual: Value | Missing, expected: Value): boolean | null {
  if (Array.isArray(actual)) return actual.some((item) => matches(item, expected));
  if (isObject(actual) && isObject(expected)) return matches(actual, expected);
  return typeof actual === "string" && typeof expected === "string" ? actual.includes(expected) : null;
}

/** An object may have more members than are expected, at any depth. */
function matches(actual: Value | Missing, expected: Value): boolean {
  if (isObject(actual) && isObject(expected)) {
    return Object.entries(expected).every(([key, item]) => matches(member(actual, key), item));
  }
  return same(actual, expected);
}
