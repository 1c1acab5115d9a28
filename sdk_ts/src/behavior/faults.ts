/** Where a value breaks its schema. It is found here, because jsonschema and Ajv report different places. */

import type { Schema } from "./schemas.js";
import { itemSchemas, memberSchemas, type Validator } from "./validation.js";
import { isObject, joinPointer, sortedEntries, type Value, type ValueObject } from "./values.js";

// Keywords that mean nothing without the one that they are listed under.
const COMPANIONS: Record<string, string[]> = {
  contains: ["minContains", "maxContains"],
  if: ["then", "else"],
};
const DESCENDING = ["target", "allOf", "properties", "patternProperties", "additionalProperties"];
const PASSED_OVER = [
  "at",
  "exempt",
  "format",
  "prefixItems",
  "items",
  "then",
  "else",
  "minContains",
  "maxContains",
];
const BRANCHING = ["anyOf", "oneOf", "if", "dependentSchemas"];
const FIELD_NAME = /^[A-Za-z_][A-Za-z0-9_]{0,39}$/;
/** Each level of a recursive `oneOf` would multiply the work. */
const MAX_BRANCHES = 200;
const ALONE = new WeakMap<Schema, [string, Schema][]>();

export interface Fault {
  /** In the description. */
  readonly location: string;
  /** In the value. */
  readonly pointer: string;
  /** The pointer with `*` for each key of a map, since such a key is data. */
  readonly property: string;
  /** The keyword that is broken, with its value unless that is a schema. */
  readonly rule: ValueObject;
}

/** The end of a message. It is empty if the value as a whole is at fault. */
export function sentence(fault: Fault | undefined): string {
  if (!fault?.property) return "";
  return `: the property ${fault.property} ${"required" in fault.rule ? "is missing" : "does not fit"}`;
}

/** The first keyword that `value` breaks, if it breaks any. */
export function findFault(validator: Validator, schema: Schema, value: Value): Fault | undefined {
  return new Finder(validator).find(schema, value, "", "");
}

class Finder {
  readonly #validator: Validator;
  #branches = MAX_BRANCHES;

  constructor(validator: Validator) {
    this.#validator = validator;
  }

  find(schema: Schema, value: Value, pointer: string, shown: string): Fault | undefined {
    if (this.#validator.accepts(schema, value)) return undefined;
    for (const [keyword, alone] of keywords(schema)) {
      if (!this.#validator.accepts(alone, value)) return this.#broken(schema, keyword, value, pointer, shown);
    }
    for (const [part, item, step, shownStep] of this.#parts(schema, value)) {
      const fault = this.find(part, item, pointer + step, shown + shownStep);
      if (fault) return fault;
    }
    return { location: schema.at, pointer, property: shown, rule: {} };
  }

  #broken(schema: Schema, keyword: string, value: Value, pointer: string, shown: string): Fault {
    if (keyword === "never") return { location: schema.at, pointer, property: shown, rule: { not: {} } };
    const location = `${schema.at}/${keyword}`;
    if (keyword === "required" || keyword === "dependentRequired") {
      const members = value as ValueObject;
      const name = required(schema, keyword, members).find((each) => !Object.hasOwn(members, each)) as string;
      const step = joinPointer("", name);
      return { location, pointer: pointer + step, property: shown + step, rule: { required: [name] } };
    }
    if (BRANCHING.includes(keyword)) {
      const inner = this.#deepest(this.#options(schema, keyword, value), value, pointer, shown);
      if (inner) return { ...inner, location };
    }
    const isPlain = ![...BRANCHING, "not", "contains", "propertyNames"].includes(keyword);
    const rule = { [keyword]: isPlain ? (schema[keyword as keyof Schema] as Value) : location };
    return { location, pointer, property: shown, rule };
  }

  /** The branches that the value fails, unless a `oneOf` is broken by fitting too many. */
  #options(schema: Schema, keyword: string, value: Value): Schema[] {
    if (keyword === "if") {
      return [schema[this.#validator.accepts(schema.if as Schema, value) ? "then" : "else"] as Schema];
    }
    if (keyword === "dependentSchemas") {
      const parts = sortedEntries(schema.dependentSchemas ?? {});
      return parts.filter(([name]) => Object.hasOwn(value as object, name)).map(([, part]) => part);
    }
    const branches = schema[keyword as "anyOf" | "oneOf"] ?? [];
    return branches.some((branch) => this.#validator.accepts(branch, value)) ? [] : branches;
  }

  /** The branch that got furthest into the value is likely the one that was meant. */
  #deepest(branches: Schema[], value: Value, pointer: string, shown: string): Fault | undefined {
    const depthOf = (text: string) => text.split("/").length;
    let best: Fault | undefined;
    for (const branch of branches) {
      if (this.#branches === 0) break;
      this.#branches--;
      const fault = this.find(branch, value, pointer, shown);
      if (fault && depthOf(fault.pointer) > depthOf(best?.pointer ?? pointer)) best = fault;
    }
    return best;
  }

  *#parts(schema: Schema, value: Value): Generator<[Schema, Value, string, string]> {
    if (schema.target !== undefined) yield [this.#validator.schemas.at(schema.target), value, "", ""];
    for (const part of schema.allOf ?? []) yield [part, value, "", ""];
    for (const [key, item] of isObject(value) ? sortedEntries(value) : []) {
      const step = joinPointer("", key);
      for (const part of memberSchemas(schema, key))
        yield [part, item, step, isField(schema, key) ? step : "/*"];
    }
    for (const [index, item] of Array.isArray(value) ? value.entries() : []) {
      for (const part of itemSchemas(schema, index)) yield [part, item, `/${index}`, `/${index}`];
    }
  }
}

/** A schema for each keyword by itself, kept because Ajv compiles each new object anew. */
function keywords(schema: Schema): [string, Schema][] {
  const own = Object.keys(schema).filter((key) => !DESCENDING.includes(key) && !PASSED_OVER.includes(key));
  const ordered = own.sort().sort((left, right) => Number(right === "type") - Number(left === "type"));
  const found =
    ALONE.get(schema) ??
    ordered.map((keyword): [string, Schema] => {
      const kept = ["at", keyword, ...(COMPANIONS[keyword] ?? [])];
      return [
        keyword,
        Object.fromEntries(Object.entries(schema).filter(([key]) => kept.includes(key))) as Schema,
      ];
    });
  ALONE.set(schema, found);
  return found;
}

function required(schema: Schema, keyword: string, value: ValueObject): string[] {
  if (keyword === "required") return schema.required ?? [];
  return sortedEntries(schema.dependentRequired ?? {}).flatMap(([key, names]) =>
    Object.hasOwn(value, key) ? names : [],
  );
}

/** Whether the key is declared, or is a plain name in an object that has fixed fields only. */
function isField(schema: Schema, key: string): boolean {
  if (Object.hasOwn(schema.properties ?? {}, key)) return true;
  const isClosed = schema.additionalProperties?.never === true && !schema.patternProperties;
  return isClosed && FIELD_NAME.test(key);
}
