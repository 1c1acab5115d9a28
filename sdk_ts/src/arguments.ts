/** Run-time checks of arguments. Each returns the value in its normal form, or throws. */

import { InvalidArgumentError } from "./errors.js";

/** An optional value: null and undefined both mean that it was not given. */
export type Maybe<T> = T | null | undefined;

// The longest delay that a timer can hold.
const MAX_TIMEOUT_MS = 2 ** 31 - 1;
const WHITE_SPACE = " \t\n\v\f\r";
const PRINTABLE_ASCII = /^[ -~]*$/;

export function refusal(name: string, wanted: string, value: unknown): InvalidArgumentError {
  return new InvalidArgumentError(`${name} must be ${wanted}, not ${describe(value)}.`);
}

export function describe(value: unknown): string {
  if (typeof value === "string")
    return JSON.stringify(value.length <= 60 ? value : `${value.slice(0, 60)}...`);
  if (typeof value === "bigint" && BigInt.asIntN(129, value) !== value) return "a huge integer";
  if (isAbsent(value) || ["number", "bigint", "boolean"].includes(typeof value)) return String(value);
  return `a value of type ${Object(value).constructor?.name ?? "Object"}`;
}

/** Unlike `String.prototype.trim`, this leaves Unicode spaces alone. */
export function trim(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && WHITE_SPACE.includes(text.charAt(start))) start++;
  while (start < end && WHITE_SPACE.includes(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

export function isAbsent(value: unknown): value is null | undefined {
  return value === null || value === undefined;
}

export function isNonBlank(value: unknown): value is string {
  return typeof value === "string" && trim(value) !== "";
}

/** Objects and class instances, but not arrays, dates, maps and other built-ins. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === "[object Object]";
}

export function asInteger(value: unknown): bigint | null {
  if (typeof value === "bigint") return value;
  return typeof value === "number" && Number.isInteger(value) ? BigInt(value) : null;
}

export function asCount(value: unknown): number | null {
  const whole = asInteger(value);
  return whole !== null && whole >= 0 && whole <= Number.MAX_SAFE_INTEGER ? Number(whole) : null;
}

export function optional<T>(
  check: (value: unknown, name: string) => T,
  value: unknown,
  name: string,
): T | null {
  return isAbsent(value) ? null : check(value, name);
}

export function string(value: unknown, name: string): string {
  if (typeof value !== "string") throw refusal(name, "a string", value);
  if (!value.isWellFormed()) {
    throw new InvalidArgumentError(`${name} holds a lone surrogate, which UTF-8 cannot encode.`);
  }
  return value;
}

export function nonBlank(value: unknown, name: string): string {
  if (!isNonBlank(value)) throw refusal(name, "a non-blank string", value);
  return string(value, name);
}

/** The message never shows the value, which may be a key. */
export function headerValue(value: unknown, name: string): string {
  if (typeof value !== "string" || !PRINTABLE_ASCII.test(value)) {
    throw new InvalidArgumentError(`${name} must be a string of printable ASCII: it is sent as a header.`);
  }
  return value;
}

export function nonBlankHeaderValue(value: unknown, name: string): string {
  return nonBlank(headerValue(value, name), name);
}

export function boolean(value: unknown, name: string): boolean {
  if (typeof value !== "boolean") throw refusal(name, "a boolean", value);
  return value;
}

export function number(value: unknown, name: string): number {
  if (typeof value === "number" && Number.isFinite(value)) return value;
  if (typeof value === "bigint" && Number.isSafeInteger(Number(value))) return Number(value);
  throw refusal(name, "a finite number", value);
}

export function integer(value: unknown, name: string, low: number, high: number | bigint): bigint {
  const whole = asInteger(value);
  if (whole === null || whole < low || whole > high) {
    throw refusal(name, `a whole number from ${low} to ${high}`, value);
  }
  return whole;
}

export function count(value: unknown, name: string): number {
  return Number(integer(value, name, 0, Number.MAX_SAFE_INTEGER));
}

export function positiveCount(value: unknown, name: string): number {
  return Number(integer(value, name, 1, Number.MAX_SAFE_INTEGER));
}

export function timeout(value: unknown): number | null {
  return isAbsent(value) ? null : Number(integer(value, "timeoutMs", 1, MAX_TIMEOUT_MS));
}

export function signal(value: unknown): AbortSignal | null {
  if (isAbsent(value) || value instanceof AbortSignal) return value ?? null;
  throw refusal("signal", "an AbortSignal", value);
}

export function choice<S extends string>(value: unknown, name: string, choices: readonly S[]): S {
  const chosen = choices.find((candidate) => candidate === value);
  if (chosen === undefined)
    throw refusal(name, `${choices.slice(0, -1).join(", ")} or ${choices.at(-1)}`, value);
  return chosen;
}

export function sequence<T>(value: Maybe<readonly T[]>, name: string): T[] {
  if (!Array.isArray(value)) throw refusal(name, "an array", value);
  return [...value];
}

export function mapping(value: unknown, name: string): Record<string, unknown> {
  if (!isRecord(value)) throw refusal(name, "an object", value);
  return value;
}

/** Refuses a stray name in an options object: a misspelt option must not be ignored in silence. */
export function keywords<T extends object>(given: Maybe<T>, known: readonly (keyof T)[]): Partial<T> {
  if (isAbsent(given)) return {};
  if (!isRecord(given)) throw new InvalidArgumentError("The options must be an object.");
  const unknown = Object.keys(given).find((key) => !known.includes(key as keyof T));
  if (unknown !== undefined) {
    throw new InvalidArgumentError(`${describe(unknown)} is not an option here. Use ${known.join(", ")}.`);
  }
  return given;
}

export function callable(value: unknown, name: string): void {
  if (typeof value !== "function") throw refusal(name, "a function", value);
}

export function distinct(values: readonly string[], name: string): void {
  const seen = new Set<string>();
  for (const value of values) {
    if (seen.has(value)) {
      throw new InvalidArgumentError(`${name} must be distinct, but ${describe(value)} is repeated.`);
    }
    seen.add(value);
  }
}
