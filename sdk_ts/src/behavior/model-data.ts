/** Copies a model as strict JSON data, without running any code that came with it. */

import { types } from "node:util";
import { canonical } from "../json.js";
import { ModelError } from "./errors.js";
import { byCodePoint, type Value } from "./values.js";

const MAX_BYTES = 64 * 1024;
const MAX_DEPTH = 64;
const TOO_LARGE = "model is larger than 64 KiB as compact JSON.";

export function modelData(data: unknown): Value {
  // Values are counted on the way, because a few shared lists can stand for billions.
  let room = MAX_BYTES;

  function copy(value: unknown, place: string, depth: number): Value {
    room -= 1 + (typeof value === "string" ? value.length : 0);
    if (room < 0) throw new ModelError(TOO_LARGE);
    if (typeof value !== "object" || value === null) return scalar(value, place);
    const keys = dataKeys(value, place);
    if (depth === MAX_DEPTH) {
      throw new ModelError(`model contains itself, or is more than ${MAX_DEPTH} levels deep.`);
    }
    if (Array.isArray(value)) return keys.map((i) => copy(value[Number(i)], `${place}[${i}]`, depth + 1));
    return Object.fromEntries(
      keys.sort(byCodePoint).map((key) => [key, copy(Reflect.get(value, key), `${place}.${key}`, depth + 1)]),
    );
  }

  const copied = copy(data, "model", 0);
  if (Buffer.byteLength(canonical(copied)) > MAX_BYTES) throw new ModelError(TOO_LARGE);
  return copied;
}

function scalar(value: unknown, place: string): Value {
  if (value === null || typeof value === "boolean" || isText(value)) return value;
  if (typeof value !== "number" || !Number.isFinite(value)) throw notJson(place);
  if (Math.abs(value) > Number.MAX_SAFE_INTEGER)
    throw new ModelError(`${place} is past 2^53-1. Use a string.`);
  return value === 0 ? 0 : value;
}

/** The keys of a literal, from this realm or another, with no hole, getter or hidden property. */
function dataKeys(value: object, place: string): string[] {
  if (types.isProxy(value) || !isLiteral(value)) throw notJson(place);
  const isList = Array.isArray(value);
  const keys = Reflect.ownKeys(value).filter((key) => !(isList && key === "length"));
  const isData = keys.every((key, position) => {
    const property = Object.getOwnPropertyDescriptor(value, key);
    return isText(key) && property?.enumerable && "value" in property && (!isList || key === `${position}`);
  });
  if (!isData || (isList && keys.length !== value.length)) throw notJson(place);
  return keys as string[];
}

function isLiteral(value: object): boolean {
  const prototype = Object.getPrototypeOf(value);
  if (Array.isArray(value)) return Array.isArray(prototype);
  return prototype === null || (Object.getPrototypeOf(prototype) === null && !("toJSON" in prototype));
}

function isText(value: unknown): value is string {
  return typeof value === "string" && value.isWellFormed();
}

function notJson(place: string): ModelError {
  return new ModelError(`${place} is not strict JSON data.`);
}
