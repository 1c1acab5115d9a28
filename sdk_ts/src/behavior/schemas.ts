/**
 * Rewrites OpenAPI schemas to the part of JSON Schema 2020-12 on which both validators agree.
 *
 * A rewritten schema is always an object. It has keywords of its own: `at` (its location), `target` (a `$ref`,
 * as a key of `Schemas.targets`), `never` (the schema `false`) and `exempt` (the properties that do not travel
 * in this direction).
 */

import { isPattern, modernized } from "./patterns.js";
import { Place } from "./references.js";
import { byCodePoint, isObject, sortedEntries, type Value } from "./values.js";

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
// These apply to the value itself, so what is exempt in their schema is exempt in them.
const IN_PLACE = ["allOf", "anyOf", "oneOf", "then", "else", "dependentSchemas"];
const NULLABLE: Record<string, string[]> = { "2.0": ["nullable", "x-nullable"], "3.0": ["nullable"] };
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
  exempt?: string[];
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

function isUsablePattern(value: unknown): boolean {
  return typeof value === "string" && isPattern(modernized(value));
}

const NUMBER: Shape = ["a number", (value) => typeof value === "number"];
const COUNT: Shape = ["a whole number from 0 up", (value) => Number.isInteger(value) && Number(value) >= 0];
const PATTERN = "an ECMAScript regular expression";
const PLAIN = new Map<string, Shape>([
  ["const", ["a value", () => true]],
  [
    "dependentRequired",
    ["an object of lists of names", (value) => isObject(value) && Object.values(value).every(isNames)],
  ],
  ["enum", ["a list", Array.isArray]],
  ["format", ["a string", (value) => typeof value === "string"]],
  ["multipleOf", ["a number above 0", (value) => typeof value === "number" && value > 0]],
  ["pattern", [PATTERN, isUsablePattern]],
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
  #pending: [key: string, target: Place, inherited: string[]][] = [];

  constructor(exempt: "readOnly" | "writeOnly") {
    this.#exempt = exempt;
  }

  /** Rewrites the schema and all that it refers to, so that nothing is refused in mid-run. */
  read(place: Place): Schema {
    this.#pending = [];
    const schema = this.#rewrite(place, []);
    for (let next = this.#pending.pop(); next; next = this.#pending.pop()) {
      const [key, target, inherited] = next;
      if (!this.targets.has(key)) this.targets.set(key, this.#rewrite(target, inherited));
    }
    const done = new Set<string>();
    for (const at of [...this.targets.keys()].sort(byCodePoint))
      this.#refuseLoops(place, this.at(at), [at], done);
    return schema;
  }

  at(target: string): Schema {
    return this.targets.get(target) as Schema;
  }

  #rewrite(place: Place, inherited: string[]): Schema {
    const schema: Schema = { at: place.at };
    if (typeof place.value === "boolean") return place.value ? schema : { ...schema, never: true };
    const exempt = [...new Set([...inherited, ...this.#marked(place)])].sort(byCodePoint);
    if ("$ref" in place.mapping()) {
      schema.target = this.#refer(place, exempt);
      if (place.version !== "3.1") return schema;
    }
    for (const [keyword, child] of place.entries()) {
      Object.assign(schema, this.#keyword(keyword, child, IN_PLACE.includes(keyword) ? exempt : []));
    }
    checkNames(place, schema);
    respell(place, schema);
    if (schema.required) schema.required = schema.required.filter((name) => !exempt.includes(name));
    return exempt.length > 0 ? { ...schema, exempt } : schema;
  }

  /** A schema whose neighbours exempt more than it does itself gets a copy of its own. */
  #refer(place: Place, exempt: string[]): string {
    if ("$id" in place.mapping()) throw place.child("$id").refusal("is not supported beside a $ref");
    const target = place.target();
    const own = exempt.length > 0 ? this.#marked(target) : [];
    const added = exempt.filter((name) => !own.includes(name));
    const key = added.length > 0 ? `${target.at} ${JSON.stringify(added)}` : target.at;
    this.#pending.push([key, target, added]);
    return key;
  }

  /** The keyword with its rewritten value, or nothing if it says nothing about what is valid. */
  #keyword(keyword: string, child: Place, exempt: string[]): object {
    if (UNSUPPORTED.includes(keyword)) throw child.refusal("is not supported");
    if (among(ONE, keyword)) return { [keyword]: this.#rewrite(child, exempt) };
    if (among(LIST, keyword)) {
      if (child.items().length === 0) throw child.refusal("must not be empty");
      return { [keyword]: child.items().map((item) => this.#rewrite(item, exempt)) };
    }
    if (among(MAP, keyword)) {
      const members = child.entries().map(([name, item]) => [name, this.#rewrite(item, exempt)]);
      return { [keyword]: Object.fromEntries(members) };
    }
    const shape = PLAIN.get(keyword);
    const isExclusiveFlag = keyword.startsWith("exclusive") && typeof child.value === "boolean";
    if (!shape || (child.version !== "3.1" && isExclusiveFlag)) return {};
    if (child.version === "2.0" && keyword === "type" && child.value === "file") {
      return { type: "string", format: "binary" };
    }
    if (!shape[1](child.value)) throw child.refusal(`must be ${shape[0]}`);
    return { [keyword]: child.value };
  }

  #marked(place: Place): string[] {
    return conjuncts(place)
      .flatMap((part) => part.child("properties").entries())
      .filter(([, member]) => conjuncts(member).some((each) => each.mapping()[this.#exempt] === true))
      .map(([name]) => name);
  }

  /** A schema that applies itself to the very same value has no verdict. */
  #refuseLoops(root: Place, schema: Schema, trail: readonly string[], done: Set<string>): void {
    const { target } = schema;
    if (target !== undefined && trail.includes(target)) {
      throw new Place(root.document, this.at(target).at, null).refusal("refers to itself without end");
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

/** A schema as it was written, and all that `$ref` and `allOf` add to it. */
export function conjuncts(place: Place, seen = new Set<string>()): Place[] {
  if (!isObject(place.value) || seen.has(place.at)) return [];
  seen.add(place.at);
  const parts = [...("$ref" in place.value ? [place.target()] : []), ...place.child("allOf").items()];
  return [place, ...parts.flatMap((part) => conjuncts(part, seen))];
}

/** Says in JSON Schema 2020-12 what the older versions say in their own way. */
function respell(place: Place, schema: Schema): void {
  const fields = place.mapping();
  if (schema.type !== undefined) {
    const nullable = NULLABLE[place.version]?.some((flag) => fields[flag] === true);
    const names = [schema.type, nullable ? "null" : []].flat();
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
  if (schema.pattern !== undefined) schema.pattern = modernized(schema.pattern);
  if (schema.patternProperties) {
    const parts = sortedEntries(schema.patternProperties).map(([key, part]) => [modernized(key), part]);
    schema.patternProperties = Object.fromEntries(parts);
  }
}

function checkNames(place: Place, schema: Schema): void {
  if (!Object.keys(schema.patternProperties ?? {}).every(isUsablePattern)) {
    throw place.child("patternProperties").refusal(`must have as each key ${PATTERN}`);
  }
  // Ajv passes over this name without a word.
  for (const keyword of ["dependentRequired", ...MAP] as const) {
    if (Object.hasOwn(schema[keyword] ?? {}, "__proto__")) {
      throw place.child(keyword).child("__proto__").refusal("is not supported");
    }
  }
}
