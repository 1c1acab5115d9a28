/** `{"$from": name}`: finding references and putting values in their place. */

import { ModelError } from "./errors.js";
import { byCodePoint, isObject, type Value, type ValueObject } from "./values.js";

export type Variables = ReadonlyMap<string, Value>;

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
  return sortedNames(Object.values(value).flatMap((item) => references(item, place)));
}

/** A bound value is data: a `$from` that a service sent is not followed. */
export function bind(value: Value, variables: Variables): Value {
  if (Array.isArray(value)) return value.map((item) => bind(item, variables));
  if (!isObject(value)) return value;
  return Object.hasOwn(value, "$from")
    ? (variables.get(value.$from as string) as Value)
    : bindEach(value, variables);
}

export function bindEach(values: ValueObject, variables: Variables): ValueObject {
  return Object.fromEntries(Object.entries(values).map(([key, item]) => [key, bind(item, variables)]));
}
