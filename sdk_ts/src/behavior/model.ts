/** Reads a model of format 1, and refuses all that can be known to be wrong without a state. */

import * as check from "../arguments.js";
import { OPS, type Op, operandFault } from "./assertions.js";
import { isReference, references, sortedNames, textNames } from "./binding.js";
import type { Capture } from "./captures.js";
import type { Description } from "./description.js";
import { ModelError } from "./errors.js";
import { modelData } from "./model-data.js";
import { isSettableHeader } from "./parameters.js";
import { isObject, isPointer, sortedEntries, type Value, type ValueObject } from "./values.js";

export const MAX_STEPS = 64;
const MAX_STATE_VARIABLES = 32;
const MAX_VARIABLES = 64;
const MAX_ASSERTIONS = 32;
const ID = /^[A-Za-z0-9_-]{1,64}$/;
export const READS = ["GET", "HEAD", "OPTIONS"];
const STEP_OPTIONS = [
  ...["description", "requires", "set", "parameters", "headers", "body", "read_only"],
  ...["status", "negative", "capture", "assert", "poll"],
];
const RANGES = ["2XX", "3XX", "4XX", "5XX"];
const POLL = { attempts: [1, 1000], interval_ms: [0, 60_000] } as const;

export type Assertion = { id: string; pointer: string; op: Op; expected?: Value };

export type StepSource = {
  id: string;
  operationId: string;
  requires?: ValueObject;
  set?: ValueObject;
  parameters?: ValueObject;
  headers?: ValueObject;
  body?: Value;
  read_only?: boolean;
  status?: Value;
  negative?: boolean;
  capture?: Record<string, Capture>;
  assert?: Assertion[];
  poll?: { attempts?: number; interval_ms?: number };
};

/** A step or transition. Each list of names is sorted by code point. */
export interface Step {
  readonly id: string;
  readonly operationId: string;
  readonly method: string;
  readonly path: string;
  readonly writes: boolean;
  readonly requires: ValueObject;
  readonly set: ValueObject;
  readonly captures: readonly string[];
  /** Every `$from` name, state variables included. */
  readonly references: readonly string[];
  /** The references in `parameters`. */
  readonly targets: readonly string[];
  /** The references in assertions. */
  readonly expects: readonly string[];
  readonly checks: boolean;
  /** Those that are expected, each a number or a range such as `2XX`. */
  readonly statuses: readonly string[];
  /** By lower-case name. */
  readonly headers: ReadonlyMap<string, Value>;
  /** The step as written. */
  readonly source: StepSource;
}

export interface Model {
  readonly name: string;
  readonly initial: ValueObject;
  readonly steps: readonly Step[];
  /** One path was written out, as `steps`. */
  readonly explicit: boolean;
  /** Paths to run ahead of the generated ones, as indexes into `steps`. */
  readonly firstPaths: readonly (readonly number[])[];
}

export function readModel(data: unknown, description: Description): Model {
  const source = fields(
    modelData(data),
    "model",
    ["format", "name", "initial"],
    ["description", "steps", "transitions", "first_paths"],
  );
  if (source.format !== 1) throw new ModelError("model.format must be 1.");
  if (!check.isNonBlank(source.name)) throw new ModelError("model.name must be a non-blank string.");
  const initial = constants(source.initial, "model.initial");
  if (Object.keys(initial).length > MAX_STATE_VARIABLES) {
    throw new ModelError(`model.initial has more than ${MAX_STATE_VARIABLES} state variables.`);
  }
  const explicit = "steps" in source;
  if (explicit === "transitions" in source)
    throw new ModelError("model must have either steps or transitions.");
  const key = explicit ? "steps" : "transitions";
  const items = list(source[key], `model.${key}`, 1, MAX_STEPS);
  const steps = items.map((item, i) => readStep(item, `model.${key}[${i}]`, initial, description));
  distinct(steps, `model.${key}`);
  if (new Set([...Object.keys(initial), ...steps.flatMap((step) => step.captures)]).size > MAX_VARIABLES) {
    throw new ModelError(`model has more than ${MAX_VARIABLES} state variables and captures in all.`);
  }
  const model = { name: source.name, initial, steps, explicit, firstPaths: readFirstPaths(source, steps) };
  checkReferences(model);
  return model;
}

function readFirstPaths(source: ValueObject, steps: Step[]): number[][] {
  if ("first_paths" in source && "steps" in source) {
    throw new ModelError("model.first_paths goes with transitions, not steps.");
  }
  const { first_paths: paths = [] } = source;
  return list(paths, "model.first_paths", 0, MAX_STEPS).map((path, number) =>
    list(path, `model.first_paths[${number}]`, 1, MAX_STEPS).map((name, position) => {
      const index = steps.findIndex((step) => step.id === name);
      if (index < 0)
        throw new ModelError(`model.first_paths[${number}][${position}] must be the id of a transition.`);
      return index;
    }),
  );
}

function readStep(value: Value, place: string, initial: ValueObject, description: Description): Step {
  const written = fields(value, place, ["id", "operationId"], STEP_OPTIONS);
  checkId(written.id, `${place}.id`);
  if (typeof written.operationId !== "string") throw new ModelError(`${place}.operationId must be a string.`);
  const source = written as StepSource;
  const given = {
    requires: {},
    set: {},
    parameters: {},
    headers: {},
    capture: {},
    assert: [],
    ...source,
  };
  const requires = state(given.requires, `${place}.requires`, initial);
  const set = state(given.set, `${place}.set`, initial);
  const parameters = object(given.parameters, `${place}.parameters`);
  const targets = references(Object.values(parameters), `${place}.parameters`);
  const inBody = references(given.body, `${place}.body`);
  const headers = readHeaders(given.headers, `${place}.headers`);
  const inHeaders = references([...headers.values()], `${place}.headers`);
  const negative = flag(written, "negative", place);
  const statuses = readStatuses(written, negative, place);
  const captures = readCaptures(given.capture, `${place}.capture`, initial);
  const expects = readAssertions(given.assert, `${place}.assert`);
  const operation = description.operation(source.operationId);
  const names = sortedNames(Object.keys(parameters));
  within(place, () => {
    operation.checkInputs(names, "body" in source, negative, headers.get("content-type"));
    if (!("status" in source)) operation.checkDeclares(negative ? 400 : 200);
  });
  const writes = readWrites(written, operation.method, place);
  if ("poll" in source) checkPoll(source.poll, `${place}.poll`, writes);
  return {
    id: source.id,
    operationId: source.operationId,
    method: operation.method,
    path: operation.path,
    writes,
    requires,
    set,
    captures,
    references: sortedNames([...targets, ...inHeaders, ...inBody, ...expects]),
    targets,
    expects,
    checks: given.assert.length > 0,
    statuses,
    headers,
    source,
  };
}

/** Puts `place` before the message of a `ModelError`. */
export function within(place: string, action: () => void): void {
  try {
    action();
  } catch (error) {
    throw error instanceof ModelError ? new ModelError(`${place}: ${error.message}`) : error;
  }
}

function flag(source: ValueObject, key: string, place: string): boolean {
  const { [key]: value = false } = source;
  if (typeof value !== "boolean") throw new ModelError(`${place}.${key} must be a boolean.`);
  return value;
}

function readWrites(source: ValueObject, method: string, place: string): boolean {
  const readOnly = flag(source, "read_only", place);
  if (readOnly && ![...READS, "POST"].includes(method)) {
    throw new ModelError(`${place}.read_only is for reads by POST, and this is a ${method}.`);
  }
  return !readOnly && !READS.includes(method);
}

function readStatuses(source: ValueObject, negative: boolean, place: string): string[] {
  const { status: given = negative ? "4XX" : "2XX" } = source;
  const statuses = Array.isArray(given) ? given : [given];
  const [low, high, ranges] = negative ? [400, 499, ["4XX"]] : [200, 599, RANGES];
  if (
    statuses.length === 0 ||
    !statuses.every((each) => ranges.includes(each as string) || isWithin(each, low, high))
  ) {
    throw new ModelError(
      `${place}.status must be a whole number from ${low} to ${high}, a range such as "4XX", or a list of them.`,
    );
  }
  return statuses.map(String);
}

function readHeaders(value: unknown, place: string): Map<string, Value> {
  const headers = new Map<string, Value>();
  for (const [name, given] of sortedEntries(object(value, place))) {
    const key = name.toLowerCase();
    if (!isSettableHeader(name)) {
      throw new ModelError(
        `${place} names ${check.describe(name)}, which is not a header that a model can set.`,
      );
    }
    if (headers.has(key)) throw new ModelError(`${place} repeats the header ${key}.`);
    if (typeof given === "object" && given !== null && !isReference(given) && textNames(given).length === 0) {
      throw new ModelError(`${place}.${name} must be text, null, a $from, or a $text with a {name} in it.`);
    }
    if (key === "content-type" && typeof given !== "string") {
      throw new ModelError(`${place}.${name} must be a constant string.`);
    }
    headers.set(key, given);
  }
  return headers;
}

function checkPoll(value: unknown, place: string, writes: boolean): void {
  for (const [key, given] of sortedEntries(fields(value, place, [], Object.keys(POLL)))) {
    const [low, high] = POLL[key as keyof typeof POLL];
    if (!isWithin(given, low, high))
      throw new ModelError(`${place}.${key} must be a whole number from ${low} to ${high}.`);
  }
  if (writes) throw new ModelError(`${place} would repeat a write. If this POST only reads, set read_only.`);
}

function isWithin(value: unknown, low: number, high: number): boolean {
  return Number.isInteger(value) && low <= (value as number) && (value as number) <= high;
}

function readCaptures(value: unknown, place: string, initial: ValueObject): string[] {
  return sortedEntries(object(value, place)).map(([name, pointer]) => {
    if (Object.hasOwn(initial, name)) {
      throw new ModelError(`${place} would overwrite the state variable ${check.describe(name)}.`);
    }
    checkCapture(pointer, `${place}.${name}`);
    return name;
  });
}

function checkCapture(value: Value, place: string): void {
  if (!isObject(value)) {
    checkPointer(value, place);
    return;
  }
  const [key, optional] = "cookie" in value ? ["cookie", []] : ["header", ["segment"]];
  if (!check.isNonBlank(fields(value, place, [key], optional)[key]))
    throw new ModelError(`${place}.${key} must be a name.`);
  if ("segment" in value && !isWithin(value.segment, -Infinity, -1)) {
    throw new ModelError(`${place}.segment must count from the end of the path: -1 is the last.`);
  }
}

/** The names that the assertions refer to. */
function readAssertions(value: unknown, place: string): string[] {
  const items = list(value, place, 0, MAX_ASSERTIONS);
  const names = items.flatMap((item, i) => readAssertion(item, `${place}[${i}]`));
  distinct(items as { id: string }[], place);
  return sortedNames(names);
}

function readAssertion(value: Value, place: string): string[] {
  const source = fields(value, place, ["id", "pointer", "op"], ["expected", "description"]);
  checkId(source.id, `${place}.id`);
  checkPointer(source.pointer, `${place}.pointer`);
  const op = OPS.find((known) => known === source.op);
  if (op === undefined) throw new ModelError(`${place}.op must be one of ${OPS.join(", ")}.`);
  const hasExpected = "expected" in source;
  if (hasExpected === (op === "exists" || op === "absent")) {
    throw new ModelError(`${place}: ${op} ${hasExpected ? "takes no" : "needs an"} expected value.`);
  }
  const names = references(source.expected, `${place}.expected`);
  const fault = isReference(source.expected) ? null : operandFault(op, source.expected);
  if (fault) throw new ModelError(`${place}: ${fault}`);
  return names;
}

/** A transition may use what any other can capture first; a step, only what an earlier one has. */
function checkReferences(model: Model): void {
  const bound = new Set(Object.keys(model.initial));
  const unbound = (step: Step) => step.references.find((name) => !bound.has(name));
  const waiting = [...model.steps];
  while (waiting[0] !== undefined) {
    const ready = (model.explicit ? [waiting[0]] : waiting).find((step) => unbound(step) === undefined);
    if (ready === undefined) {
      throw new ModelError(
        `Step ${waiting[0].id} refers to ${check.describe(unbound(waiting[0]))}, ` +
          "which is neither a state variable nor captured before it.",
      );
    }
    for (const name of ready.captures) bound.add(name);
    waiting.splice(waiting.indexOf(ready), 1);
  }
}

function state(value: unknown, place: string, initial: ValueObject): ValueObject {
  const values = constants(value, place);
  const unknown = firstUnknown(values, Object.keys(initial));
  if (unknown !== undefined) {
    throw new ModelError(`${place} names ${check.describe(unknown)}, which is not in model.initial.`);
  }
  return values;
}

function constants(value: unknown, place: string): ValueObject {
  const values = object(value, place);
  if (references(values, place).length > 0) {
    throw new ModelError(`${place} holds constants only: $from and $text have no meaning there.`);
  }
  return values;
}

function fields(value: unknown, place: string, required: string[], optional: string[]): ValueObject {
  const values = object(value, place);
  const known = [...required, ...optional];
  const unknown = firstUnknown(values, known);
  if (unknown !== undefined) {
    throw new ModelError(`${place} has the unknown key ${check.describe(unknown)}. Use ${known.join(", ")}.`);
  }
  const lacking = required.find((key) => !(key in values));
  if (lacking !== undefined) throw new ModelError(`${place} lacks ${lacking}.`);
  if ("description" in values && typeof values.description !== "string") {
    throw new ModelError(`${place}.description must be a string.`);
  }
  return values;
}

function firstUnknown(values: ValueObject, known: string[]): string | undefined {
  return sortedNames(Object.keys(values)).find((key) => !known.includes(key));
}

function object(value: unknown, place: string): ValueObject {
  if (!isObject(value)) throw new ModelError(`${place} must be an object.`);
  return value;
}

function list(value: unknown, place: string, low: number, high: number): Value[] {
  if (!Array.isArray(value) || value.length < low || value.length > high) {
    throw new ModelError(`${place} must be a list of ${low} to ${high} items.`);
  }
  return value;
}

function checkId(value: unknown, place: string): void {
  if (typeof value !== "string" || !ID.test(value)) {
    throw new ModelError(`${place} must match ${ID.source.slice(1, -1)}.`);
  }
}

function checkPointer(value: unknown, place: string): void {
  if (typeof value !== "string" || !isPointer(value)) {
    throw new ModelError(`${place} must be a JSON Pointer, such as /items/0/id.`);
  }
}

function distinct(items: readonly { id: string }[], place: string): void {
  const repeated = items.map(({ id }) => id).find((id, position, ids) => ids.indexOf(id) < position);
  if (repeated !== undefined) throw new ModelError(`${place} repeats the id ${repeated}.`);
}
