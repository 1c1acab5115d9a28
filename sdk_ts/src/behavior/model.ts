/** Reads a model of format 1, and refuses all that can be known to be wrong without a state. */

import * as check from "../arguments.js";
import { OPS, type Op, operandFault } from "./assertions.js";
import { isReference, references, sortedNames } from "./binding.js";
import type { Description } from "./description.js";
import { ModelError } from "./errors.js";
import { modelData } from "./model-data.js";
import { isObject, isPointer, sortedEntries, type Value, type ValueObject } from "./values.js";

export const MAX_STEPS = 64;
const MAX_STATE_VARIABLES = 32;
const MAX_VARIABLES = 64;
const MAX_ASSERTIONS = 32;
const ID = /^[A-Za-z0-9_-]{1,64}$/;
const READS = ["GET", "HEAD", "OPTIONS"];
const STEP_OPTIONS = ["requires", "set", "parameters", "body", "status", "negative", "capture", "assert"];

export type StepSource = {
  id: string;
  operationId: string;
  requires?: ValueObject;
  set?: ValueObject;
  parameters?: ValueObject;
  body?: Value;
  status?: number;
  negative?: boolean;
  capture?: Record<string, string>;
  assert?: { id: string; pointer: string; op: Op; expected?: Value }[];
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
  /** The step as written. */
  readonly source: StepSource;
}

export interface Model {
  readonly name: string;
  readonly initial: ValueObject;
  readonly steps: readonly Step[];
  /** One path was written out, as `steps`. */
  readonly explicit: boolean;
}

export function readModel(data: unknown, description: Description): Model {
  const source = fields(modelData(data), "model", ["format", "name", "initial"], ["steps", "transitions"]);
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
  const model = { name: source.name, initial, steps, explicit };
  checkReferences(model);
  return model;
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
    negative: false,
    capture: {},
    assert: [],
    ...source,
  };
  const requires = state(given.requires, `${place}.requires`, initial);
  const set = state(given.set, `${place}.set`, initial);
  const parameters = object(given.parameters, `${place}.parameters`);
  const targets = references(Object.values(parameters), `${place}.parameters`);
  const inBody = references(given.body, `${place}.body`);
  checkAnswer(given.status, given.negative, place);
  const captures = readCaptures(given.capture, `${place}.capture`, initial);
  const expects = readAssertions(given.assert, `${place}.assert`);
  const operation = description.operation(source.operationId);
  const names = sortedNames(Object.keys(parameters));
  within(place, () => operation.checkInputs(names, "body" in source, given.status ?? null, given.negative));
  return {
    id: source.id,
    operationId: source.operationId,
    method: operation.method,
    path: operation.path,
    writes: !READS.includes(operation.method),
    requires,
    set,
    captures,
    references: sortedNames([...targets, ...inBody, ...expects]),
    targets,
    expects,
    checks: given.assert.length > 0,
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

function checkAnswer(status: unknown, negative: unknown, place: string): void {
  if (typeof negative !== "boolean") throw new ModelError(`${place}.negative must be a boolean.`);
  const [low, high] = negative ? [400, 499] : [200, 599];
  const whole = check.asCount(status) ?? 0;
  if (status !== undefined && (whole < low || whole > high)) {
    throw new ModelError(`${place}.status must be a whole number from ${low} to ${high}.`);
  }
}

function readCaptures(value: unknown, place: string, initial: ValueObject): string[] {
  return sortedEntries(object(value, place)).map(([name, pointer]) => {
    if (Object.hasOwn(initial, name)) {
      throw new ModelError(`${place} would overwrite the state variable ${check.describe(name)}.`);
    }
    checkPointer(pointer, `${place}.${name}`);
    return name;
  });
}

/** The names that the assertions refer to. */
function readAssertions(value: unknown, place: string): string[] {
  const items = list(value, place, 0, MAX_ASSERTIONS);
  const names = items.flatMap((item, i) => readAssertion(item, `${place}[${i}]`));
  distinct(items as { id: string }[], place);
  return sortedNames(names);
}

function readAssertion(value: Value, place: string): string[] {
  const source = fields(value, place, ["id", "pointer", "op"], ["expected"]);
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
    throw new ModelError(`${place} holds constants only: $from has no meaning there.`);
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
