/** Takes a path step by step. Pure: it yields each request and is sent the reply. */

import { operandFault } from "./assertions.js";
import { asText, bind, bindEach, references, textNames, type Variables } from "./binding.js";
import { captured, sought } from "./captures.js";
import type { Credentials } from "./credentials.js";
import type { Description } from "./description.js";
import { Incomplete, ModelError } from "./errors.js";
import { type Model, type Step, within } from "./model.js";
import type { Request } from "./operation.js";
import { derive } from "./random.js";
import type { Slot } from "./security.js";
import {
  isExact,
  MISSING,
  type Missing,
  same,
  sortedEntries,
  type Value,
  type ValueObject,
} from "./values.js";
import { type Evidence, type FailedCheck, judge, type Reply, type Verdict } from "./verdicts.js";

const POLL = { attempts: 20, interval_ms: 100 };

/** A step that was sent. `status` is null if no whole reply came. */
export interface StepResult {
  id: string;
  operation_id: string;
  method: string;
  path: string;
  status: number | null;
  outcome: "passed" | "failed" | "incomplete";
}

/** Of a step that polls, the last. */
export interface Exchange {
  readonly step: Step;
  readonly request: Request;
  reply?: Reply;
}

/** What became of one sequence. It is filled on the way, so that it outlasts an `Incomplete`. */
export class Trace {
  readonly results: StepResult[] = [];
  readonly exchanges: Exchange[] = [];
  readonly notes: FailedCheck[] = [];
  evidence: Evidence | undefined;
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
  readonly #credentials: Credentials;
  readonly #waived: readonly string[];
  readonly #slots = new Map<string, Slot | undefined>();

  constructor(
    model: Model,
    description: Description,
    seed: number,
    credentials: Credentials,
    waived: readonly string[],
  ) {
    this.#model = model;
    this.#description = description;
    this.#seed = seed;
    this.#credentials = credentials;
    this.#waived = waived;
    for (const { id, operationId, headers, source } of model.steps) {
      const parameters = Object.keys(source.parameters ?? {});
      this.#slots.set(
        id,
        credentials.slot(description.operation(operationId), [...headers.keys()], parameters),
      );
    }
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

  /** `goesOn` is asked after each step. */
  *run(
    path: readonly number[],
    trace: Trace,
    goesOn: () => boolean,
  ): Generator<Request, FailedCheck | null, Reply> {
    const variables = new Map(Object.entries(this.#model.initial));
    for (const step of stepsAlong(this.#model, path)) {
      const exchange = { step, request: this.#prepare(step, variables) };
      const result: StepResult = { ...outline(step), status: null, outcome: "incomplete" };
      trace.results.push(result);
      trace.exchanges.push(exchange);
      const [reply, verdict] = yield* this.#ask(exchange, result, variables);
      trace.notes.push(...verdict.notes);
      if (verdict.failed) {
        result.outcome = "failed";
        trace.evidence = verdict.evidence;
        return verdict.failed;
      }
      for (const [name, source] of sortedEntries(step.source.capture ?? {})) {
        const value = captured(source, reply.headers, verdict.value);
        if (value === MISSING)
          throw new Incomplete("capture_missing", `Step ${step.id}: The reply has no ${sought(source)}.`);
        variables.set(name, value);
      }
      assign(variables, step);
      result.outcome = "passed";
      if (!goesOn()) break;
    }
    return null;
  }

  *#ask(
    exchange: Exchange,
    result: StepResult,
    variables: Variables,
  ): Generator<Request, [Reply, Verdict], Reply> {
    const { step, request } = exchange;
    const operation = this.#description.operation(step.operationId);
    const poll = { ...POLL, ...(step.source.poll ?? { attempts: 1 }) };
    for (let attempts = 1; ; attempts++) {
      const reply = yield attempts === 1 ? request : { ...request, delayMs: poll.interval_ms };
      exchange.reply = reply;
      result.status = reply.status;
      const verdict = judge(step, operation, reply, variables, this.#waived);
      if (attempts === poll.attempts || !mayPassLater(verdict, reply)) return [reply, verdict];
    }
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
      return this.#credentials.signed(
        this.#build(step, parameters, body, variables),
        this.#slots.get(step.id),
      );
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
    const headers = new Map(
      [...step.headers].map(([name, value]) => [name, name === "content-type" ? value : null]),
    );
    try {
      this.#build({ ...step, headers }, {}, MISSING, new Map());
    } catch (error) {
      if (error instanceof ModelError) return false;
      throw error;
    }
    return true;
  }

  #build(step: Step, parameters: ValueObject, body: Value | Missing, variables: Variables): Request {
    const headers = new Map([...step.headers].map(([name, value]) => [name, header(name, value, variables)]));
    const texts = Object.keys(parameters).filter((name) => textNames(parameters[name]).length > 0);
    return this.#description
      .operation(step.operationId)
      .build(
        bindEach(parameters, variables),
        body === MISSING ? body : bind(body, variables),
        body !== MISSING && (step.source.negative ?? false),
        stepSeed(this.#seed, step),
        { headers, texts },
      );
  }
}

export function outline({ id, operationId, method, path }: Step): Omit<StepResult, "status" | "outcome"> {
  return { id, operation_id: operationId, method, path };
}

/** In a rehearsal, one that waits for a capture is left out. */
function header(name: string, value: Value, variables: Variables): string | null {
  if (value === null || !isBound(value, variables)) return null;
  return asText(bind(value, variables), `The header "${name}"`);
}

/** Waiting does not excuse a crash or a broken contract. */
function mayPassLater({ failed }: Verdict, reply: Reply): boolean {
  return failed?.kind === "behavior_assertion" || (failed?.kind === "behavior_status" && reply.status < 500);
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
