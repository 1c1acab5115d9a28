/** Checks values against rewritten schemas. The library only ever says yes or no. */

import { createRequire } from "node:module";
import type { Ajv2020 } from "ajv/dist/2020.js";
import { isMultiple } from "./decimals.js";
import { Incomplete } from "./errors.js";
import { matches } from "./patterns.js";
import type { Schema, Schemas } from "./schemas.js";
import { isObject, same, sortedEntries, type Value } from "./values.js";

export class Validator {
  // Loaded ahead of any check: a module that a deadline stopped halfway would stay broken.
  readonly #module = createRequire(import.meta.url)("ajv/dist/2020.js") as { Ajv2020: typeof Ajv2020 };
  #ajv: Ajv2020 | undefined;
  /** Verdicts by value and `$ref`. Without them, each level of a recursive `oneOf` would multiply the work. */
  readonly #known = new WeakMap<object, Map<string, boolean>>();

  constructor(readonly schemas: Schemas) {}

  accepts(schema: Schema, value: Value): boolean {
    const ajv = this.#ajv ?? this.#library();
    // An Ajv that a deadline stopped while it compiled is not used again.
    this.#ajv = undefined;
    const validate = ajv.compile(schema);
    this.#ajv = ajv;
    try {
      return validate(value);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      throw new Incomplete("check_too_deep", "Checking a value against its schema overflowed the stack.");
    }
  }

  #acceptsAt(at: string, value: Value): boolean {
    if (typeof value !== "object" || value === null) return this.accepts(this.schemas.at(at), value);
    const known = this.#known.get(value) ?? new Map<string, boolean>();
    this.#known.set(value, known);
    const verdict = known.get(at) ?? this.accepts(this.schemas.at(at), value);
    known.set(at, verdict);
    return verdict;
  }

  #library(): Ajv2020 {
    const ajv = new this.#module.Ajv2020({
      meta: false,
      messages: false,
      ownProperties: true,
      strict: false,
      validateFormats: false,
      validateSchema: false,
      code: { optimize: false },
    });
    const target = (at: string, value: Value) => this.#acceptsAt(at, value);
    for (const [keyword, validate] of Object.entries({ ...KEYWORDS, target })) {
      ajv.removeKeyword(keyword).addKeyword({ keyword, validate, errors: false });
    }
    return ajv;
  }
}

/** The schemas that apply to an object's member. */
export function memberSchemas(schema: Schema, key: string): Schema[] {
  const { properties = {}, patternProperties = {}, additionalProperties } = schema;
  const found = Object.hasOwn(properties, key) ? [properties[key] as Schema] : [];
  for (const [pattern, part] of sortedEntries(patternProperties)) if (matches(pattern, key)) found.push(part);
  return found.length === 0 && additionalProperties ? [additionalProperties] : found;
}

/** The schemas that apply to a list's item. */
export function itemSchemas(schema: Schema, index: number): Schema[] {
  const part = schema.prefixItems?.[index] ?? schema.items;
  return part ? [part] : [];
}

/** Equal just when `same` says so, so that a long list is not compared pair by pair. */
function identity(value: Value): string {
  if (isObject(value))
    return `{${sortedEntries(value).map(([key, item]) => `${JSON.stringify(key)}:${identity(item)}`)}}`;
  return Array.isArray(value) ? `[${value.map(identity)}]` : JSON.stringify(value);
}

function hasAll(value: object, names: string[]): boolean {
  return names.every((name) => Object.hasOwn(value, name));
}

const KEYWORDS = {
  never: () => false,
  const: same,
  enum: (given: Value[], value: Value) => given.some((option) => same(option, value)),
  uniqueItems: (given: boolean, value: Value) =>
    !(given && Array.isArray(value)) || new Set(value.map(identity)).size === value.length,
  multipleOf: (given: number, value: Value) => typeof value !== "number" || isMultiple(value, given),
  // Ajv's own miss a name that is empty.
  required: (given: string[], value: Value) => !isObject(value) || hasAll(value, given),
  dependentRequired: (given: Record<string, string[]>, value: Value) =>
    !isObject(value) ||
    Object.entries(given).every(([key, names]) => !hasAll(value, [key]) || hasAll(value, names)),
  pattern: (given: string, value: Value) => typeof value !== "string" || matches(given, value),
};
