/** One operation of a description: what it takes, the request for it, and what it may answer. */

import { canonical } from "../json.js";
import { NotDataError, toValue } from "./documents.js";
import { ModelError } from "./errors.js";
import { generate } from "./generation.js";
import { type Parameter, pairs, readParameters } from "./parameters.js";
import { derive } from "./random.js";
import type { Place } from "./references.js";
import { type Checked, isJson, MAX_BODY_DEPTH, mediaType, Responses } from "./responses.js";
import { type Schema, Schemas } from "./schemas.js";
import { Validator } from "./validation.js";
import { byCodePoint, MISSING, type Missing, same, type Value, type ValueObject } from "./values.js";

const VARIABLE = /\{([^{}]*)\}/;
const TEMPLATE = /^\/([^{}?#\\%]|%[0-9A-Fa-f]{2}|\{[^{}]*\})*$/;
const DOT_SEGMENT = /\/(\.|%2[eE]){1,2}(\/|$)/;

export interface Request {
  readonly method: string;
  readonly target: string;
  readonly headers: Record<string, string>;
  readonly body: Uint8Array | null;
}

export class Operation {
  readonly method: string;
  readonly #validator = new Validator(new Schemas("readOnly"));
  readonly #parameters: Parameter[];
  readonly #body: Place;
  readonly #needsBody: boolean;
  readonly #content: [string, Schema] | null;
  readonly #responses: Responses;

  constructor(
    readonly id: string,
    method: string,
    readonly path: string,
    item: Place,
  ) {
    this.method = method.toUpperCase();
    const place = item.child(method);
    if (this.method === "TRACE") throw place.refusal("is not supported");
    if (!TEMPLATE.test(path) || DOT_SEGMENT.test(path)) {
      throw place.refusal("must be under a path that starts with / and has no query or dot segment");
    }
    this.#parameters = readParameters(
      [item.child("parameters"), place.child("parameters")],
      this.#validator.schemas,
    );
    const named = new Set(path.split(VARIABLE).filter((_, index) => index % 2));
    const declared = this.#parameters.filter(({ where }) => where === "path").map(({ name }) => name);
    if (!same([...named].sort(), declared.sort())) {
      throw place.refusal("must declare just the path parameters that its path names");
    }
    this.#body = place.child("requestBody").followed();
    this.#needsBody = this.#body.mapping().required === true;
    this.#content = this.#readContent();
    this.#responses = new Responses(place.child("responses"));
    this.#checkSupported([], false);
  }

  /** Refuses a step that could never pass. */
  checkInputs(
    parameterNames: Iterable<string>,
    hasBody: boolean,
    status: number | null,
    negative = false,
  ): void {
    const names = [...parameterNames].sort(byCodePoint);
    for (const name of names) {
      const count = this.#parameters.filter((parameter) => parameter.name === name).length;
      if (count !== 1) throw this.#refusal(`has ${count ? "more than one" : "no"} parameter "${name}"`);
    }
    if (hasBody && this.#body.value === MISSING) throw this.#refusal("takes no body");
    this.#checkSupported(names, hasBody);
    if (negative && !hasBody) throw this.#refusal("needs a body in a negative step");
    if (negative && status !== null && Math.floor(status / 100) !== 4) {
      throw this.#refusal("must be expected to answer 4xx in a negative step");
    }
    if (status !== null && !this.declares(status))
      throw this.#refusal(`does not declare the status ${status}`);
    const first = negative ? 400 : 200;
    if (
      status === null &&
      !Array.from({ length: 100 }, (_, index) => this.declares(first + index)).includes(true)
    ) {
      throw this.#refusal(`declares no ${first / 100}xx status`);
    }
  }

  /** The inputs, with a generated value for each required one that is left out. */
  complete(parameters: ValueObject, body: Value | Missing, seed: number): [ValueObject, Value | Missing] {
    const generated = this.#parameters
      .filter(({ name, required }) => required && !Object.hasOwn(parameters, name))
      .map((parameter) => [parameter.name, this.#generate(parameter.schema, this.#label(parameter), seed)]);
    const schema = this.#needsBody && body === MISSING && this.#content?.[1];
    return [
      { ...parameters, ...Object.fromEntries(generated) },
      schema ? this.#generate(schema, this.#label(null), seed) : body,
    ];
  }

  build(parameters: ValueObject, body: Value | Missing, negative: boolean, seed: number): Request {
    const [query, headers]: [[string, string][], [string, string][]] = [[], []];
    const segments = new Map<string, string | undefined>();
    for (const parameter of this.#parameters) {
      const { name, where } = parameter;
      const given = Object.hasOwn(parameters, name) ? (parameters[name] as Value) : MISSING;
      if (given === MISSING && !parameter.required) continue;
      const label = this.#label(parameter);
      const encoded = pairs(parameter, this.#value(given, parameter.schema, label, false, seed), label);
      if (where === "path") segments.set(name, encoded[0]?.[1]);
      else (where === "query" ? query : headers).push(...encoded);
    }
    let content: Uint8Array | null = null;
    if (this.#content && (body !== MISSING || this.#needsBody)) {
      const [type, schema] = this.#content;
      headers.push(["content-type", type]);
      content = Buffer.from(canonical(this.#value(body, schema, this.#label(null), negative, seed)));
    }
    const path = this.path
      .split(VARIABLE)
      .map((piece, index) => (index % 2 ? segments.get(piece) : encodeURI(piece).replaceAll("%25", "%")))
      .join("");
    const search = query.map((pair) => pair.join("=")).join("&");
    const target = search ? `${path}?${search}` : path;
    return { method: this.method, target, headers: Object.fromEntries(headers), body: content };
  }

  declares(status: number): boolean {
    return this.#responses.declares(status);
  }

  check(status: number, contentType: string | null, body: Uint8Array): Checked {
    return this.#responses.check(status, contentType, body, this.method === "HEAD");
  }

  /** The JSON type in which a body is sent, and its schema. */
  #readContent(): [string, Schema] | null {
    const offers = this.#body
      .child("content")
      .entries()
      .reverse()
      .filter(([name]) => isJson(name) || ["*/*", "application/*"].includes(mediaType(name)))
      .map(
        ([name, media]) =>
          [name.includes("*") ? "application/json" : mediaType(name), media.child("schema")] as const,
      );
    const offer = offers.find(([name]) => name === "application/json") ?? offers.at(-1);
    if (!offer) return null;
    const [name, schema] = offer;
    return [name, schema.value === MISSING ? { at: schema.at } : this.#validator.schemas.read(schema)];
  }

  #checkSupported(names: readonly string[], hasBody: boolean): void {
    for (const { unsupported, required, name, place } of this.#parameters) {
      if (unsupported && (required || names.includes(name))) {
        throw place.refusal(`is not supported: it is ${unsupported}`);
      }
    }
    if (hasBody || this.#needsBody) {
      if (this.#content === null) throw this.#body.refusal("is not supported: only JSON bodies can be sent");
      if (["GET", "HEAD"].includes(this.method)) {
        throw this.#body.refusal(`is not supported: ${this.method} cannot carry a body`);
      }
    }
  }

  #label(parameter: Parameter | null): string {
    const what = parameter ? `${parameter.where} parameter "${parameter.name}"` : "body";
    return `The ${what} of "${this.id}"`;
  }

  #generate(schema: Schema, label: string, seed: number): Value {
    const value = generate(this.#validator, schema, derive(seed, label));
    if (value === MISSING) {
      throw new ModelError(`${label} could not be generated from ${schema.at}. Give it in the step.`);
    }
    return value;
  }

  #value(given: Value | Missing, schema: Schema, label: string, negative: boolean, seed: number): Value {
    const chosen = given === MISSING ? this.#generate(schema, label, seed) : given;
    let value: Value;
    try {
      value = toValue(chosen, MAX_BODY_DEPTH);
    } catch (error) {
      throw error instanceof NotDataError ? new ModelError(`${label} ${error.message}.`) : error;
    }
    const location = this.#validator.locate(schema, value);
    if (negative && location === null)
      throw new ModelError(`${label} satisfies its schema, but the step is negative.`);
    if (!negative && location !== null) throw new ModelError(`${label} breaks its schema at ${location}.`);
    return value;
  }

  #refusal(problem: string): ModelError {
    return new ModelError(`The operation "${this.id}" ${problem}.`);
  }
}
