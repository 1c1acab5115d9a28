/** Takes a path step by step. Pure: it yields each request and is sent the reply. */

import { operandFault } from "./assertions.js";
import { bind, bindEach, references, type Variables } from "./binding.js";
import type { Description } from "./description.js";
import { Incomplete, ModelError } from "./errors.js";
import { type Model, type Step, within } from "./model.js";
import type { Request } from "./operation.js";
import { derive } from "./random.js";
import {
  isExact,
  MISSING,
  type Missing,
  resolvePointer,
  same,
  sortedEntries,
  type Value,
  type ValueObject,
} from "./values.js";
import { type FailedCheck, judge, type Reply } from "./verdicts.js";

/** A step that was sent. `status` is null if no whole reply came. */
export interface StepResult {
  id: string;
  operation_id: string;
  method: string;
  path: string;
  status: number | null;
  outcome: "passed" | "failed" | "incomplete";
}

/** What seeds a step's inputs: not its position, nor the `--N` that marks a repeat in a saved witness. */
export function stepSeed(seed: number, step: Step): number {
  return derive(seed, step.id.slice(0, 60).replace(/--.*|-$/, ""));
}

export function stepsAlong(model: Model, path: readonly number[]): Step[] {
  return path.map((index) => model.steps[index] as Step);
}

export class Execution {
  readonly #model: Model;
  readonly #description: Description;
  readonly #seed: number;

  constructor(model: Model, description: Description, seed: number) {
    this.#model = model;
    this.#description = description;
    this.#seed = seed;
  }

  /** Throws `ModelError` for a wrong input or operand that can be known without any capture. */
  rehearse(path: readonly number[]): void {
    for (const step of this.#model.steps) this.#rehearse(step, new Map());
    const state = new Map(Object.entries(this.#model.initial));
    for (const step of stepsAlong(this.#model, path)) {
      if (step.references.length > 0) this.#rehearse(step, state);
      assign(state, step);
    }
  }

  /** Adds to `results` as it goes, so that they outlast an `Incomplete`. */
  *run(path: readonly number[], results: StepResult[]): Generator<Request, FailedCheck | null, Reply> {
    const variables = new Map(Object.entries(this.#model.initial));
    for (const step of stepsAlong(this.#model, path)) {
      const request = this.#prepare(step, variables);
      const result: StepResult = { ...outline(step), status: null, outcome: "incomplete" };
      results.push(result);
      const reply = yield request;
      result.status = reply.status;
      const [failed, value] = judge(step, this.#description.operation(step.operationId), reply, variables);
      if (failed !== null) {
        result.outcome = "failed";
        return failed;
      }
      for (const [name, pointer] of sortedEntries(step.source.capture ?? {})) {
        const captured = resolvePointer(value, pointer);
        if (captured === MISSING) {
          throw new Incomplete(
            "capture_missing",
            `Step ${step.id}: The reply has no JSON value at "${pointer}".`,
          );
        }
        variables.set(name, captured);
      }
      assign(variables, step);
      result.outcome = "passed";
    }
    return null;
  }

  #prepare(step: Step, variables: Variables): Request {
    const isEnabled = Object.entries(step.requires).every(([name, value]) =>
      same(variables.get(name), value),
    );
    if (!(isEnabled && step.references.every((name) => variables.has(name)))) {
      throw new Incomplete("binding_error");
    }
    try {
      checkExact(step, variables);
      checkOperands(step, variables);
      const { parameters = {}, body = MISSING } = step.source;
      return this.#build(step, parameters, body, variables);
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      throw new Incomplete("binding_error", `Step ${step.id}: ${error.message}`);
    }
  }

  /** Generated values stand in for the inputs that wait for a capture, where they can be generated. */
  #rehearse(step: Step, state: Variables): void {
    const { parameters = {}, body = MISSING } = step.source;
    const known = Object.entries(parameters).filter(([, value]) => isBound(value, state));
    within(`Step ${step.id}`, () => {
      checkOperands(step, state);
      if (isBound([...Object.values(parameters), body], state) || this.#canGenerate(step)) {
        this.#build(step, Object.fromEntries(known), isBound(body, state) ? body : MISSING, state);
      }
    });
  }

  #canGenerate(step: Step): boolean {
    try {
      this.#build(step, {}, MISSING, new Map());
    } catch (error) {
      if (error instanceof ModelError) return false;
      throw error;
    }
    return true;
  }

  #build(step: Step, parameters: ValueObject, body: Value | Missing, variables: Variables): Request {
    return this.#description
      .operation(step.operationId)
      .build(
        bindEach(parameters, variables),
        body === MISSING ? body : bind(body, variables),
        body !== MISSING && (step.source.negative ?? false),
        stepSeed(this.#seed, step),
      );
  }
}

export function outline({ id, operationId, method, path }: Step): Omit<StepResult, "status" | "outcome"> {
  return { id, operation_id: operationId, method, path };
}

function assign(variables: Map<string, Value>, step: Step): void {
  for (const [name, value] of Object.entries(step.set)) variables.set(name, value);
}

/** A rounded id would name another resource, and equal ids that it is not. */
function checkExact(step: Step, variables: Variables): void {
  const name = step.references.find((each) => !isExact(variables.get(each)));
  if (name !== undefined) {
    throw new ModelError(`The capture "${name}" holds a number past 2^53-1, which cannot be kept exactly.`);
  }
}

function checkOperands(step: Step, variables: Variables): void {
  for (const { id, op, expected = null } of step.source.assert ?? []) {
    const fault = isBound(expected, variables) && operandFault(op, bind(expected, variables));
    if (fault) throw new ModelError(`in assertion ${id}, ${fault}`);
  }
}

function isBound(value: unknown, variables: Variables): boolean {
  return references(value, "").every((name) => variables.has(name));
}
