/** One operation of a description: what it takes, the request for it, and what it may answer. */

import { percentEncoded } from "../urls.js";
import { Body, encodeBody } from "./bodies.js";
import { NotDataError, toValue } from "./documents.js";
import { ModelError } from "./errors.js";
import { findFault, sentence } from "./faults.js";
import { generate, PLAIN, type Variety } from "./generation.js";
import {
  checkHeaderValue,
  IGNORED_HEADERS,
  type Parameter,
  pairs,
  readParameters,
  undeclaredQuery,
} from "./parameters.js";
import { derive } from "./random.js";
import type { Place } from "./references.js";
import { type Checked, MAX_BODY_DEPTH, Responses } from "./responses.js";
import { type Schema, Schemas } from "./schemas.js";
import { type Slot, wantedSlots } from "./security.js";
import { Validator } from "./validation.js";
import { byCodePoint, MISSING, type Missing, same, type Value, type ValueObject } from "./values.js";

const VARIABLE = /\{([^{}]*)\}/;
const TEMPLATE = /^\/([^{}?#\\%]|%[0-9A-Fa-f]{2}|\{[^{}]*\})*$/;
const DOT_SEGMENT = /\/(\.|%2[eE]){1,2}(\/|$)/;
const WHOLE_NUMBER = /^(0|-?[1-9][0-9]{0,14})$/;

export interface Request {
  readonly method: string;
  readonly target: string;
  readonly headers: Record<string, string>;
  readonly body: Uint8Array | null;
  /** How long to wait before it is sent. */
  readonly delayMs?: number;
}

/** What a step gives beside its parameters and its body. */
export interface Extras {
  /** By lower-case name. Null leaves one out. */
  readonly headers: ReadonlyMap<string, string | null>;
  /** The parameters that are built text, which may spell a whole number. */
  readonly texts: readonly string[];
}

const NO_EXTRAS: Extras = { headers: new Map(), texts: [] };

export class Operation {
  readonly method: string;
  readonly place: Place;
  readonly parameters: Parameter[];
  readonly body: Body;
  readonly responses: Responses;
  readonly slots: Slot[];
  readonly #validator = new Validator(new Schemas("readOnly"));
  readonly #accept: string | null;

  constructor(
    readonly id: string,
    method: string,
    readonly path: string,
    item: Place,
  ) {
    this.method = method.toUpperCase();
    const place = item.child(method);
    this.place = place;
    if (this.method === "TRACE") throw place.refusal("is not supported");
    if (!TEMPLATE.test(path) || DOT_SEGMENT.test(path)) {
      throw place.refusal("must be under a path that starts with / and has no query or dot segment");
    }
    const declared = [item, place]
      .flatMap((owner) => owner.child("parameters").items())
      .map((each) => each.followed());
    const others = declared.filter((each) => !isInBody(each));
    this.parameters = readParameters(others, this.#validator.schemas);
    const named = new Set(path.split(VARIABLE).filter((_, index) => index % 2));
    const inPath = this.parameters.filter(({ where }) => where === "path").map(({ name }) => name);
    if (!same([...named].sort(), inPath.sort())) {
      throw place.refusal("must declare just the path parameters that its path names");
    }
    this.body = new Body(place, declared.filter(isInBody), this.#validator.schemas);
    this.responses = new Responses(place);
    this.slots = wantedSlots(place);
    this.#accept = this.responses.accept();
    this.#checkSupported([], false);
  }

  /** Refuses a step that could never pass. */
  checkInputs(
    parameterNames: Iterable<string>,
    hasBody: boolean,
    negative: boolean,
    contentType?: unknown,
  ): void {
    const names = [...parameterNames].sort(byCodePoint);
    for (const name of names) {
      const count = this.parameters.filter((parameter) => parameter.name === name).length;
      if (count > 1) throw this.#refusal(`has more than one parameter "${name}"`);
      if (count === 0) this.#checkUndeclared(name, names);
    }
    if (hasBody && this.body.place.value === MISSING) throw this.#refusal("takes no body");
    this.#checkSupported(names, hasBody);
    this.body.offer(contentType);
    if (negative && !hasBody) throw this.#refusal("needs a body in a negative step");
  }

  /** For a step that names no status, and so expects a declared one of the hundred from `first`. */
  checkDeclares(first: number): void {
    if (!Array.from({ length: 100 }, (_, index) => this.responses.declares(first + index)).includes(true)) {
      throw this.#refusal(`declares no ${first / 100}xx status`);
    }
  }

  /** The inputs, with a generated value for each required one that is left out. An API key is none. */
  complete(
    parameters: ValueObject,
    body: Value | Missing,
    seed: number,
    headers: ReadonlyMap<string, Value> = NO_EXTRAS.headers,
    variety = PLAIN,
  ): [ValueObject, Value | Missing] {
    const generated = this.parameters
      .filter(({ name, required }) => required && !Object.hasOwn(parameters, name))
      .filter((parameter) => !(isAmong(parameter, headers) || this.isKey(parameter)))
      .map((parameter) => [
        parameter.name,
        this.generate(parameter.schema, this.#label(parameter), seed, variety),
      ]);
    const offer = this.body.offer(headers.get("content-type"));
    const schema = this.body.required && body === MISSING && offer?.schema;
    return [
      { ...parameters, ...Object.fromEntries(generated) },
      schema ? this.generate(schema, this.#label(null), seed, variety) : body,
    ];
  }

  build(
    parameters: ValueObject,
    body: Value | Missing,
    negative: boolean,
    seed: number,
    extras = NO_EXTRAS,
  ): Request {
    const encoded = this.#pairs(parameters, seed, extras);
    const headers = new Map([
      ...(this.#accept ? [["accept", this.#accept] as const] : []),
      ...encoded.header,
    ]);
    for (const [name, value] of extras.headers) if (value !== null) headers.set(name, value);
    let content: Uint8Array | null = null;
    const offer = this.body.offer(headers.get("content-type"));
    if (offer && (body !== MISSING || this.body.required)) {
      const value = this.#value(body, offer.schema, this.#label(null), negative, seed);
      const [type, bytes] = encodeBody(
        offer,
        headers.get("content-type") ?? offer.contentType,
        value,
        this.#label(null),
      );
      headers.set("content-type", type);
      content = bytes;
    }
    for (const [name, text] of headers) checkHeaderValue(text, `The header "${name}"`);
    const segments = new Map(encoded.path);
    const path = this.path
      .split(VARIABLE)
      .map((piece, index) =>
        index % 2 ? segments.get(percentEncoded(piece)) : encodeURI(piece).replaceAll("%25", "%"),
      )
      .join("");
    const search = encoded.query.map((pair) => pair.join("=")).join("&");
    const target = search ? `${path}?${search}` : path;
    return { method: this.method, target, headers: Object.fromEntries(headers), body: content };
  }

  check(status: number, contentType: string | null, body: Uint8Array): Checked {
    return this.responses.check(status, contentType, body, this.method === "HEAD");
  }

  /** Whether a security scheme puts the token there. */
  isKey(parameter: Parameter): boolean {
    const name = parameter.where === "header" ? parameter.name.toLowerCase() : parameter.name;
    return this.slots.some((slot) => slot.where === parameter.where && slot.name === name);
  }

  generate(schema: Schema, label: string, seed: number, variety: Variety = PLAIN): Value {
    const value = generate(this.#validator, schema, derive(seed, label), variety);
    if (value === MISSING) {
      throw new ModelError(`${label} could not be generated from ${schema.at}. Give it in the step.`);
    }
    return value;
  }

  #pairs(parameters: ValueObject, seed: number, extras: Extras) {
    const encoded: Record<"path" | "query" | "header", [string, string][]> = {
      path: [],
      query: [],
      header: [],
    };
    const unknown = Object.keys(parameters).filter(
      (name) => !this.parameters.some((each) => each.name === name),
    );
    const undeclared = unknown.sort(byCodePoint).map((name) => undeclaredQuery(name, this.place));
    for (const parameter of [...this.parameters, ...undeclared]) {
      const { name, schema } = parameter;
      let given = Object.hasOwn(parameters, name) ? (parameters[name] as Value) : MISSING;
      if ((given === MISSING && !parameter.required) || isAmong(parameter, extras.headers)) continue;
      const isNumber = extras.texts.includes(name) && WHOLE_NUMBER.test(given as string);
      if (isNumber && this.#validator.accepts(schema, Number(given))) given = Number(given);
      const label = this.#label(parameter);
      const value = this.#value(given, schema, label, false, seed);
      encoded[parameter.where as keyof typeof encoded].push(...pairs(parameter, value, label));
    }
    return encoded;
  }

  /** It goes in the query, unless it looks like a slip, which would test something else in silence. */
  #checkUndeclared(name: string, names: string[]): void {
    const meant =
      this.parameters.find((each) => each.name.toLowerCase() === name.toLowerCase()) ??
      this.parameters.find((each) => each.where === "path" && !names.includes(each.name));
    if (meant) throw this.#refusal(`has no parameter "${name}". Give "${meant.name}"`);
    if (IGNORED_HEADERS.includes(name.toLowerCase())) {
      throw this.#refusal(`has no parameter "${name}". Put it in headers`);
    }
  }

  #checkSupported(names: readonly string[], hasBody: boolean): void {
    for (const parameter of this.parameters) {
      const isNeeded = parameter.required && !this.isKey(parameter);
      if (parameter.unsupported && (isNeeded || names.includes(parameter.name))) {
        throw parameter.place.refusal(`is not supported: it is ${parameter.unsupported}`);
      }
    }
    if (hasBody || this.body.required) {
      if (!this.body.offer())
        throw this.body.place.refusal("is not supported: only JSON bodies and forms can be sent");
      if (["GET", "HEAD"].includes(this.method)) {
        throw this.body.place.refusal(`is not supported: ${this.method} cannot carry a body`);
      }
    }
  }

  #label(parameter: Parameter | null): string {
    const what = parameter ? `${parameter.where} parameter "${parameter.name}"` : "body";
    return `The ${what} of "${this.id}"`;
  }

  #value(given: Value | Missing, schema: Schema, label: string, negative: boolean, seed: number): Value {
    const chosen = given === MISSING ? this.generate(schema, label, seed) : given;
    let value: Value;
    try {
      value = toValue(chosen, MAX_BODY_DEPTH);
    } catch (error) {
      throw error instanceof NotDataError ? new ModelError(`${label} ${error.message}.`) : error;
    }
    const fault = findFault(this.#validator, schema, value);
    if (negative && !fault) throw new ModelError(`${label} satisfies its schema, but the step is negative.`);
    if (!negative && fault)
      throw new ModelError(`${label} breaks its schema at ${fault.location}${sentence(fault)}.`);
    return value;
  }

  #refusal(problem: string): ModelError {
    return new ModelError(`The operation "${this.id}" ${problem}.`);
  }
}

function isInBody(parameter: Place): boolean {
  return parameter.version === "2.0" && ["body", "formData"].includes(parameter.mapping().in as string);
}

/** Whether a step's `headers` settle it. A cookie is only ever sent that way, or as the token. */
function isAmong({ where, name }: Parameter, headers: ReadonlyMap<string, unknown>): boolean {
  return where === "cookie" || (where === "header" && headers.has(name.toLowerCase()));
}
