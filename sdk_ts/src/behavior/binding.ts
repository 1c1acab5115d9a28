/** `{"$from": name}` and `{"$text": "a {name}"}`: finding references and putting values in their place. */

import { canonical } from "../json.js";
import { ModelError } from "./errors.js";
import { byCodePoint, isObject, type Value, type ValueObject } from "./values.js";

export type Variables = ReadonlyMap<string, Value>;

const PIECE = /\{\{|\}\}|\{([^{}]+)\}/g;

/** The names in a `$text`. An object that names none is data, as in a MongoDB query. */
export function textNames(value: unknown): string[] {
  if (!isObject(value) || Object.keys(value).length !== 1 || typeof value.$text !== "string") return [];
  return [...value.$text.matchAll(PIECE)].flatMap(([, name]) => name ?? []);
}

export function isReference(value: unknown): value is { $from: Value } {
  return isObject(value) && Object.hasOwn(value, "$from");
}

export function sortedNames(names: readonly string[]): string[] {
  return [...new Set(names)].sort(byCodePoint);
}

/** The names that `value` refers to, sorted. */
export function references(value: unknown, place: string): string[] {
  if (isReference(value)) {
    if (Object.keys(value).length !== 1 || typeof value.$from !== "string") {
      throw new ModelError(`${place}: $from must be a name, alone in its object.`);
    }
    return [value.$from];
  }
  if (typeof value !== "object" || value === null) return [];
  return sortedNames([
    ...textNames(value),
    ...Object.values(value).flatMap((item) => references(item, place)),
  ]);
}

/** A bound value is data: a `$from` that a service sent is not followed. */
export function bind(value: Value, variables: Variables): Value {
  if (Array.isArray(value)) return value.map((item) => bind(item, variables));
  if (!isObject(value)) return value;
  if (Object.hasOwn(value, "$from")) return variables.get(value.$from as string) as Value;
  if (textNames(value).length === 0) return bindEach(value, variables);
  return (value.$text as string).replace(PIECE, (piece, name?: string) =>
    name === undefined ? piece.slice(1) : asText(variables.get(name) as Value, `"${name}"`),
  );
}

export function asText(value: Value, label: string): string {
  if (typeof value === "object") {
    throw new ModelError(`${label} is null, a list or an object, so it cannot be put in text.`);
  }
  return typeof value === "string" ? value : canonical(value);
}

export function bindEach(values: ValueObject, variables: Variables): ValueObject {
  return Object.fromEntries(Object.entries(values).map(([key, item]) => [key, bind(item, variables)]));
}
