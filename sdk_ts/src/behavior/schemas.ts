/**
 * Rewrites OpenAPI schemas to the part of JSON Schema 2020-12 on which both validators agree.
 *
 * A rewritten schema is always an object. It has three keywords of its own: `at` (its location), `target`
 * (a `$ref`, as a key of `Schemas.targets`) and `never` (the schema `false`).
 */

import { isPattern } from "./patterns.js";
import { Place } from "./references.js";
import { byCodePoint, isObject, type Value } from "./values.js";

export const TYPES = ["string", "integer", "number", "boolean", "object", "array", "null"];
const ONE = [
  "additionalProperties",
  "contains",
  "else",
  "if",
  "items",
  "not",
  "propertyNames",
  "then",
] as const;
const LIST = ["allOf", "anyOf", "oneOf", "prefixItems"] as const;
const MAP = ["dependentSchemas", "patternProperties", "properties"] as const;
const BOUNDS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"] as const;
const COUNTS = [
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
  "minProperties",
  "maxProperties",
  "minContains",
  "maxContains",
] as const;
const UNSUPPORTED = [
  "$dynamicRef",
  "$recursiveRef",
  "additionalItems",
  "dependencies",
  "unevaluatedItems",
  "unevaluatedProperties",
];

export type Schema = {
  at: string;
  target?: string;
  never?: true;
  const?: Value;
  dependentRequired?: Record<string, string[]>;
  enum?: Value[];
  format?: string;
  pattern?: string;
  required?: string[];
  type?: string[];
  uniqueItems?: boolean;
} & { [K in (typeof ONE)[number]]?: Schema } & { [K in (typeof LIST)[number]]?: Schema[] } & {
  [K in (typeof MAP)[number]]?: Record<string, Schema>;
} & { [K in (typeof BOUNDS | typeof COUNTS)[number] | "multipleOf"]?: number };

type Shape = [wording: string, fits: (value: unknown) => boolean];

function isNames(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((name) => typeof name === "string");
}

function isTypes(value: unknown): boolean {
  const names = [value].flat();
  return isNames(names) && names.length > 0 && names.every((name) => TYPES.includes(name));
}

const NUMBER: Shape = ["a number", (value) => typeof value === "number"];
const COUNT: Shape = ["a whole number from 0 up", (value) => Number.isInteger(value) && Number(value) >= 0];
const PATTERN = "an ECMAScript regular expression that is valid with the u flag";
const PLAIN = new Map<string, Shape>([
  ["const", ["a value", () => true]],
  [
    "dependentRequired",
    ["an object of lists of names", (value) => isObject(value) && Object.values(value).every(isNames)],
  ],
  ["enum", ["a list", Array.isArray]],
  ["format", ["a string", (value) => typeof value === "string"]],
  ["multipleOf", ["a number above 0", (value) => typeof value === "number" && value > 0]],
  ["pattern", [PATTERN, isPattern]],
  ["required", ["a list of names", isNames]],
  ["type", ["a JSON Schema type, or a list of them", isTypes]],
  ["uniqueItems", ["true or false", (value) => typeof value === "boolean"]],
  ...BOUNDS.map((keyword): [string, Shape] => [keyword, NUMBER]),
  ...COUNTS.map((keyword): [string, Shape] => [keyword, COUNT]),
]);

function among(keywords: readonly string[], keyword: string): boolean {
  return keywords.includes(keyword);
}

/** The schemas of one direction. A `required` property that is marked `exempt` need not be there. */
export class Schemas {
  readonly targets = new Map<string, Schema>();
  readonly #exempt: string;

  constructor(exempt: "readOnly" | "writeOnly") {
    this.#exempt = exempt;
  }

  /** Rewrites the schema and all that it refers to, so that nothing is refused in mid-run. */
  read(place: Place): Schema {
    const pending: Place[] = [];
    const schema = this.#rewrite(place, pending);
    for (let target = pending.pop(); target; target = pending.pop()) {
      if (!this.targets.has(target.at)) this.targets.set(target.at, this.#rewrite(target, pending));
    }
    const done = new Set<string>();
    for (const at of [...this.targets.keys()].sort(byCodePoint))
      this.#refuseLoops(place, this.at(at), [at], done);
    return schema;
  }

  at(target: string): Schema {
    return this.targets.get(target) as Schema;
  }

  #rewrite(place: Place, pending: Place[]): Schema {
    const schema: Schema = { at: place.at };
    if (typeof place.value === "boolean") return place.value ? schema : { ...schema, never: true };
    const is30 = isObject(place.document) && String(place.document.openapi).startsWith("3.0");
    const fields = place.mapping();
    if ("$ref" in fields) {
      if ("$id" in fields) throw place.child("$id").refusal("is not supported beside a $ref");
      const target = place.target();
      pending.push(target);
      schema.target = target.at;
      if (is30) return schema;
    }
    for (const [keyword, child] of place.entries()) {
      const value = this.#keyword(keyword, child, pending, is30);
      if (value !== undefined) Object.assign(schema, { [keyword]: value });
    }
    checkNames(place, schema);
    if (schema.type !== undefined) {
      const names = [schema.type, is30 && fields.nullable === true ? "null" : []].flat();
      schema.type = TYPES.filter((name) => names.includes(name));
    }
    for (const [bound, flag] of [
      ["minimum", "exclusiveMinimum"],
      ["maximum", "exclusiveMaximum"],
    ] as const) {
      const limit = schema[bound];
      if (fields[flag] === true && limit !== undefined) {
        schema[flag] = limit;
        delete schema[bound];
      }
    }
    if (schema.required) schema.required = schema.required.filter((name) => !this.#isExempt(place, name));
    return schema;
  }

  /** The keyword's rewritten value, or undefined if it says nothing about what is valid. */
  #keyword(keyword: string, child: Place, pending: Place[], is30: boolean): unknown {
    if (UNSUPPORTED.includes(keyword)) throw child.refusal("is not supported");
    if (among(ONE, keyword)) return this.#rewrite(child, pending);
    if (among(LIST, keyword)) {
      if (child.items().length === 0) throw child.refusal("must not be empty");
      return child.items().map((item) => this.#rewrite(item, pending));
    }
    if (among(MAP, keyword)) {
      return Object.fromEntries(child.entries().map(([name, item]) => [name, this.#rewrite(item, pending)]));
    }
    const shape = PLAIN.get(keyword);
    if (!shape || (is30 && keyword.startsWith("exclusive") && typeof child.value === "boolean"))
      return undefined;
    if (!shape[1](child.value)) throw child.refusal(`must be ${shape[0]}`);
    return child.value;
  }

  #isExempt(place: Place, name: string): boolean {
    const member = place.child("properties").child(name);
    return [member.value, member.followed().value].some(
      (value) => isObject(value) && value[this.#exempt] === true,
    );
  }

  /** A schema that applies itself to the very same value has no verdict. */
  #refuseLoops(root: Place, schema: Schema, trail: readonly string[], done: Set<string>): void {
    const { target } = schema;
    if (target !== undefined && trail.includes(target)) {
      throw new Place(root.document, target, null).refusal("refers to itself without end");
    }
    if (target !== undefined && !done.has(target)) {
      this.#refuseLoops(root, this.at(target), [...trail, target], done);
      done.add(target);
    }
    const { allOf, anyOf, oneOf, not, dependentSchemas = {} } = schema;
    const parts = [
      allOf,
      anyOf,
      oneOf,
      not,
      schema.if,
      schema.then,
      schema.else,
      Object.values(dependentSchemas),
    ];
    for (const part of parts.flat()) if (part) this.#refuseLoops(root, part, trail, done);
  }
}

function checkNames(place: Place, schema: Schema): void {
  if (!Object.keys(schema.patternProperties ?? {}).every(isPattern)) {
    throw place.child("patternProperties").refusal(`must have as each key ${PATTERN}`);
  }
  // Ajv passes over this name without a word.
  for (const keyword of ["dependentRequired", ...MAP] as const) {
    if (Object.hasOwn(schema[keyword] ?? {}, "__proto__")) {
      throw place.child(keyword).child("__proto__").refusal("is not supported");
    }
  }
}
