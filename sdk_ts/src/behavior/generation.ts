/** Values for inputs. Each is a guess that the validator has accepted. */

import { commonMultiple } from "./decimals.js";
import { toValue } from "./documents.js";
import { MAX_LENGTH, proposeText } from "./patterns.js";
import { Random } from "./random.js";
import { type Schema, TYPES } from "./schemas.js";
import { itemSchemas, memberSchemas, type Validator } from "./validation.js";
import { byCodePoint, MISSING, type Missing, same, type Value, type ValueObject } from "./values.js";

const TRIES = 24;
const BUDGET = 4000;
const MAX_DEPTH = 12;
const HINTS: Record<string, (keyof Schema)[]> = {
  object: ["properties", "required", "additionalProperties", "minProperties"],
  array: ["items", "prefixItems", "minItems", "contains"],
  number: ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"],
};
// Formats are never checked, but a service is likely to parse them.
const DATE = "20[12][0-9]-0[1-9]-1[0-9]";
const TIME = "1[0-9]:[0-5][0-9]:00Z";
const FORMATS = new Map(
  Object.entries({
    byte: "[A-Za-z0-9]{8}",
    date: DATE,
    "date-time": `${DATE}T${TIME}`,
    duration: "P[1-9]D",
    email: String.raw`[a-z]{6}@example\.test`,
    hostname: String.raw`[a-z]{6}\.test`,
    ipv4: String.raw`192\.0\.2\.[1-9]`,
    ipv6: "2001:db8::[1-9]",
    time: TIME,
    uri: String.raw`https://example\.test/[a-z]{6}`,
    uuid: "[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-8[0-9a-f]{3}-[0-9a-f]{12}",
  }),
);

const EDGES: Value[] = [
  null,
  "",
  " ",
  "é中😀",
  "a'b\"c<d>&%/\\",
  "a".repeat(300),
  0,
  -1,
  0.5,
  2 ** 31,
  Number.MAX_SAFE_INTEGER,
  [],
  {},
];
const MAX_EDGE_LENGTH = 4096;
const OPTIONAL_DEPTH = 4;

/** How far a value strays from the least that its schema asks for. */
export interface Variety {
  /** How many optional properties in four it has. */
  readonly optional: number;
  /** Whether one value in three is an edge, such as a bound, `""` or null. */
  readonly edges: boolean;
}

export const PLAIN: Variety = { optional: 0, edges: false };

/** A value that satisfies the schema, or `MISSING` if none was found. */
export function generate(
  validator: Validator,
  schema: Schema,
  seed: number,
  variety = PLAIN,
): Value | Missing {
  return new Generator(validator, new Random(seed), variety).find([schema], 0, []);
}

function all<K extends keyof Schema>(parts: Schema[], keyword: K): Exclude<Schema[K], undefined>[] {
  return parts
    .filter((part) => keyword in part)
    .map((part) => part[keyword] as Exclude<Schema[K], undefined>);
}

function sorted(names: Iterable<string>): string[] {
  return [...names].sort(byCodePoint);
}

class Generator {
  readonly #validator: Validator;
  readonly #random: Random;
  readonly #variety: Variety;
  #budget = BUDGET;

  constructor(validator: Validator, random: Random, variety: Variety) {
    this.#variety = variety;
    this.#validator = validator;
    this.#random = random;
  }

  find(schemas: Schema[], depth: number, taken: Value[]): Value | Missing {
    // Few tries deep down, so that a branch without end cannot use up the budget.
    for (let attempt = 0; attempt < TRIES && this.#budget > 0 && depth <= MAX_DEPTH; attempt++) {
      this.#budget--;
      const value = this.#propose(
        schemas.flatMap((schema) => this.#flatten(schema)),
        depth,
        attempt,
      );
      if (value === MISSING) {
        if (depth > 0 && attempt > 0) break;
      } else if (this.#fits(schemas, value) && !taken.some((other) => same(value, other))) {
        return value;
      }
    }
    return MISSING;
  }

  #fits(schemas: Schema[], value: Value): boolean {
    return schemas.every((schema) => this.#validator.accepts(schema, value));
  }

  #pick<T>(options: T[]): T {
    return options[this.#random.below(options.length)] as T;
  }

  /** The schemas that apply to one value, with a branch picked at each choice. */
  #flatten(schema: Schema): Schema[] {
    const inner = schema.target === undefined ? [] : [this.#validator.schemas.at(schema.target)];
    inner.push(...(schema.allOf ?? []));
    for (const branches of [schema.anyOf, schema.oneOf]) if (branches) inner.push(this.#pick(branches));
    if (schema.if)
      inner.push(...this.#pick([[schema.if, schema.then], [schema.else]]).flatMap((part) => part ?? []));
    return [schema, ...inner.flatMap((other) => this.#flatten(other))];
  }

  #propose(parts: Schema[], depth: number, attempt: number): Value | Missing {
    const [listed] = [...all(parts, "const").map((value) => [value]), ...all(parts, "enum")];
    if (listed) {
      const options = listed.filter((value) => this.#fits(parts, value));
      const values = options.filter((value) => value !== null);
      return options.length > 0 ? this.#pick(values.length > 0 ? values : options) : MISSING;
    }
    const edge = this.#variety.edges && attempt === 0 ? this.#edge(parts, depth) : MISSING;
    if (edge !== MISSING) return edge;
    const type = this.#type(parts, attempt);
    switch (type) {
      case "object":
        return this.#object(parts, depth, attempt);
      case "array":
        return this.#array(parts, depth, attempt);
      case "string":
        return this.#string(parts, attempt);
      case "integer":
      case "number":
        return this.#number(parts, type === "integer", attempt);
      case "boolean":
        return this.#random.below(2) === 1;
      case "null":
        return null;
    }
    return MISSING;
  }

  /** Text with a format is left alone: formats are not checked, so an edge would break it unseen. */
  #edge(parts: Schema[], depth: number): Value | Missing {
    if (this.#random.below(3)) return MISSING;
    const sizes = all(parts, "maxLength").filter((size) => size <= MAX_EDGE_LENGTH);
    const edges = [
      ...EDGES,
      ...all(parts, "minimum"),
      ...all(parts, "maximum"),
      ...sizes.map((size) => "a".repeat(size)),
    ];
    const options = all(parts, "format").some((name) => FORMATS.has(name)) ? [null] : edges;
    const fitting = options.filter((value) => (depth > 0 || value !== null) && this.#fits(parts, value));
    return fitting.length > 0 ? this.#pick(fitting) : MISSING;
  }

  #type(parts: Schema[], attempt: number): string | undefined {
    const declared = all(parts, "type");
    let allowed = TYPES.filter((name) =>
      declared.every((names) => names.includes(name) || (name === "integer" && names.includes("number"))),
    );
    if (allowed.includes("number")) allowed = allowed.filter((name) => name !== "integer");
    const hinted = allowed.filter((name) => HINTS[name]?.some((key) => all(parts, key).length > 0));
    const order = [...new Set([...hinted, ...allowed])];
    return order[declared.length > 0 || attempt >= TRIES / 2 ? attempt % order.length : 0];
  }

  #object(parts: Schema[], depth: number, attempt: number): Value | Missing {
    const names = new Set(all(parts, "required").flat());
    const exempt = all(parts, "exempt").flat();
    let optional = sorted(new Set(all(parts, "properties").flatMap(Object.keys))).filter(
      (name) => !names.has(name) && !exempt.includes(name),
    );
    // An optional member may be all that tells the branches of a `oneOf` apart.
    const size = Math.max(names.size + (attempt > 3 ? attempt % 2 : 0), ...all(parts, "minProperties"));
    while (names.size < size) {
      const name = optional.length > 0 ? this.#pick(optional) : this.#name(parts, depth, sorted(names));
      if (typeof name !== "string") return MISSING;
      optional = optional.filter((other) => other !== name);
      names.add(name);
    }
    // A set's iterator also visits what is added on the way.
    for (const name of names) {
      for (const needs of all(parts, "dependentRequired")) {
        for (const needed of Object.hasOwn(needs, name) ? (needs[name] as string[]) : []) names.add(needed);
      }
    }
    const members: [string, Value][] = [];
    for (const name of sorted(names)) {
      const value = this.find(
        parts.flatMap((part) => memberSchemas(part, name)),
        depth + 1,
        [],
      );
      if (value === MISSING) return MISSING;
      members.push([name, value]);
    }
    const least = Object.fromEntries(members);
    if (this.#variety.optional === 0 || depth >= OPTIONAL_DEPTH) return least;
    return this.#widened(
      least,
      parts,
      optional.filter((name) => !names.has(name)),
      depth,
    );
  }

  /** With some optional members. One that cannot be made, or does not go with the rest, is left out. */
  #widened(least: ValueObject, parts: Schema[], names: string[], depth: number): Value {
    let value = least;
    for (const name of names) {
      if (this.#budget <= BUDGET / 2 || this.#random.below(4) >= this.#variety.optional) continue;
      const member = this.find(
        parts.flatMap((part) => memberSchemas(part, name)),
        depth + 1,
        [],
      );
      if (member === MISSING) continue;
      const wider = { ...value, [name]: member };
      if (this.#fits(parts, wider)) value = wider;
    }
    return value;
  }

  #name(parts: Schema[], depth: number, taken: string[]): Value | Missing {
    const patterns = sorted(all(parts, "patternProperties").flatMap(Object.keys));
    const shape: Schema = {
      at: "",
      type: ["string"],
      ...(patterns.length > 0 && { pattern: this.#pick(patterns) }),
    };
    return this.find([shape, ...all(parts, "propertyNames")], depth + 1, taken);
  }

  #array(parts: Schema[], depth: number, attempt: number): Value | Missing {
    const wanted = parts.filter((part) => part.contains);
    const least = Math.max(0, ...all(parts, "minItems"), ...wanted.map((part) => part.minContains ?? 1));
    const size = Math.min(Math.max(least, attempt === 0 && depth < 3 ? 1 : 0), ...all(parts, "maxItems"));
    const items: Value[] = [];
    while (items.length < size) {
      const schemas = parts.flatMap((part) => itemSchemas(part, items.length));
      schemas.push(
        ...all(
          wanted.filter((part) => size - items.length <= (part.minContains ?? 1)),
          "contains",
        ),
      );
      const item = this.find(schemas, depth + 1, all(parts, "uniqueItems").includes(true) ? items : []);
      if (item === MISSING) return MISSING;
      items.push(item);
    }
    return items;
  }

  #string(parts: Schema[], attempt: number): Value | Missing {
    const least = Math.max(0, ...all(parts, "minLength"));
    if (least > MAX_LENGTH) return MISSING;
    const length = Math.min(Math.max(least, 4 + this.#random.below(8)), ...all(parts, "maxLength"));
    const formats = attempt < 2 ? all(parts, "format").flatMap((name) => FORMATS.get(name) ?? []) : [];
    const patterns = [...formats, ...all(parts, "pattern")];
    const text = proposeText(patterns[attempt % patterns.length] ?? "[a-z]*", length, this.#random);
    const padding = "a".repeat(Math.max(least - [...text].length, 0));
    return attempt % 2 ? padding + text : text + padding;
  }

  #number(parts: Schema[], isInteger: boolean, attempt: number): Value | Missing {
    const [above, below] = [all(parts, "exclusiveMinimum"), all(parts, "exclusiveMaximum")];
    const low = Math.max(...all(parts, "minimum"), ...above);
    const high = Math.min(...all(parts, "maximum"), ...below);
    const steps = all(parts, "multipleOf");
    const [digits, exponent] = commonMultiple(isInteger || steps.length === 0 ? [...steps, 1] : steps);
    const step = Number(`${digits}e${exponent}`);
    if (step === Infinity) return 0;
    const last = Math.ceil(clamp(high / step));
    const first = Math.max(
      Math.floor(clamp(low / step)),
      last > 1 && attempt < TRIES / 2 ? 1 : Math.min(last - 99, 0),
    );
    const counts = Array.from(
      { length: Math.min(first + 99, last) + 1 - first },
      (_, index) => first + index,
    );
    const values = counts
      .map((count) => Number(`${BigInt(count) * digits}e${exponent}`))
      .filter((value) => low <= value && value <= high && !above.includes(value) && !below.includes(value))
      .map((value) => (!isInteger && steps.length === 0 && attempt % 2 ? value + 0.5 : value));
    const value = this.#pick(values.length > 0 ? values : [low / 2 + high / 2, low, high]);
    return Number.isFinite(value) ? toValue(value) : MISSING;
  }
}

function clamp(count: number): number {
  const limit = Number.MAX_SAFE_INTEGER - 99;
  return Math.max(-limit, Math.min(count, limit));
}
