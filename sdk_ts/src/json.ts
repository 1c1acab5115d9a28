/** Strict JSON in both directions, with the same limits as the Python SDK. */

import { createHash } from "node:crypto";
import canonicalize from "canonicalize";
import * as lossless from "lossless-json";
import * as check from "./arguments.js";
import { InvalidArgumentError } from "./errors.js";

/** An integer past 2^53-1 is a `bigint`. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

const MAX_DEPTH = 200;
// CPython converts no integer of more than 4300 digits to or from text.
const MAX_DIGITS = 4300;
const INTEGER_LIMIT = 10n ** BigInt(MAX_DIGITS);
// Only a text that matches can hold a number that `JSON.parse` would round or overflow.
const LONG_NUMBER = /\d{16}|\d[eE]\+?\d{3}/;
const UTF8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** A copy of the caller's data, made only of what JSON can hold. An undefined property is absent. */
export function plain(value: unknown, name: string): Json {
  return copy(value, name, 0, false);
}

export function plainObject(value: unknown, name: string): JsonObject {
  return plain(check.mapping(value, name), name) as JsonObject;
}

/** Like `plain`, but held to what RFC 8785 can represent. */
export function hashable(value: unknown, name: string): Json {
  return copy(value, name, 0, true);
}

/** The fields that have a value. `0`, `false`, `""` and `[]` are values. */
export function present<T>(fields: Record<string, check.Maybe<T>>): Record<string, T> {
  return Object.fromEntries(
    Object.entries(fields).filter((entry): entry is [string, T] => !check.isAbsent(entry[1])),
  );
}

/** The RFC 8785 form of a value that has been through `hashable`. */
export function canonical(value: Json): string {
  return canonicalize(value) as string;
}

export function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

export function encode(value: JsonObject): string {
  return lossless.stringify(value) as string;
}

/** Throws for anything but strict JSON in UTF-8. */
export function decode(content: Uint8Array): Json {
  const text = UTF8.decode(content);
  const value = LONG_NUMBER.test(text)
    ? lossless.parse(text, null, { parseNumber, onDuplicateKey: ({ newValue }) => newValue })
    : JSON.parse(text);
  if (tooDeep(value, 0)) throw new RangeError("nested too deeply");
  return value;
}

function copy(value: unknown, name: string, depth: number, hashed: boolean): Json {
  if (typeof value === "string") return check.string(value, name);
  if (value === null || typeof value === "boolean") return value;
  if (typeof value === "number" || typeof value === "bigint") return number(value, name, hashed);
  if (!Array.isArray(value) && !isPlainObject(value))
    throw check.refusal(name, "JSON data throughout", value);
  if (depth === MAX_DEPTH) {
    throw new InvalidArgumentError(`${name} contains itself, or is more than ${MAX_DEPTH} levels deep.`);
  }
  if (Array.isArray(value)) return Array.from(value, (item) => copy(item, name, depth + 1, hashed));
  return Object.fromEntries(
    Object.entries(value)
      .filter(([, item]) => item !== undefined)
      .map(([key, item]) => [check.string(key, `Each key in ${name}`), copy(item, name, depth + 1, hashed)]),
  );
}

/** An object literal, from this realm or another. A class instance may keep its state anywhere. */
function isPlainObject(value: unknown): value is Record<string, unknown> {
  return check.isRecord(value) && Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value) === null;
}

function number(value: number | bigint, name: string, hashed: boolean): number | bigint {
  const size = value < 0 ? -value : value;
  if (!(size < INTEGER_LIMIT)) throw check.refusal(name, "JSON data throughout", value);
  if (size <= Number.MAX_SAFE_INTEGER) return Number(value);
  // Numbers are held to this too: 1e16 cannot be told from an integer that was rounded to it.
  if (hashed) {
    throw new InvalidArgumentError(
      `${name} holds ${check.describe(value)}, which is past 2^53-1 and cannot be hashed. Use a string.`,
    );
  }
  return value;
}

function parseNumber(text: string): number | bigint {
  const value = Number(text);
  const isInteger = lossless.isInteger(text);
  if (isInteger ? text.replace("-", "").length > MAX_DIGITS : !Number.isFinite(value)) {
    throw new RangeError("a number is out of range");
  }
  return isInteger && !Number.isSafeInteger(value) ? BigInt(text) : value;
}

function tooDeep(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === MAX_DEPTH || Object.values(value).some((item) => tooDeep(item, depth + 1));
}
