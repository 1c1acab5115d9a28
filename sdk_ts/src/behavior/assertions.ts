/** The assertion ops. A missing value is not null, and `true` is not `1`. */

import { asCount } from "../arguments.js";
import { MISSING, type Missing, same, type Value } from "./values.js";

export const OPS = ["eq", "ne", "exists", "absent", "length", "gte", "lte"] as const;
export type Op = (typeof OPS)[number];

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
    default:
      return op === "exists";
  }
}
