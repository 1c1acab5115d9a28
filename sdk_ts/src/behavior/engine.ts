/** `BehaviorEngine`: checks all input and permissions, then lets the search drive the service. */

import type { Maybe } from "../arguments.js";
import * as check from "../arguments.js";
import { baseUrl } from "../urls.js";
import { Deadline } from "./deadline.js";
import { Description } from "./description.js";
import { Incomplete, ModelError } from "./errors.js";
import { Execution, type StepResult } from "./execution.js";
import { checkRun, checkWrites, mayRepeat, TOKEN_VARIABLE } from "./grants.js";
import { readModel } from "./model.js";
import type { Request } from "./operation.js";
import { readOptions } from "./options.js";
import { planPath } from "./planning.js";
import { checkDestination, writePrivate } from "./private-file.js";
import { History, type PlanReport, planReport, type RunReport, runReport } from "./report.js";
import { type Outcome, search } from "./search.js";
import { type ResetHook, Service } from "./service.js";
import { MISSING } from "./values.js";
import { checkReset, fingerprint, type Reply } from "./verdicts.js";
import { witnessText } from "./witness.js";

interface SharedOptions {
  allowReset?: boolean | undefined;
  allowWrite?: boolean | undefined;
  shrinkWrite?: boolean | undefined;
  allowRemote?: boolean | undefined;
  seed?: Maybe<number>;
  steps?: Maybe<number>;
}

export interface PlanOptions extends SharedOptions {
  /** Refuse a model that writes, unless `allowWrite` is given. */
  checkPermissions?: boolean | undefined;
}

export interface RunOptions extends SharedOptions {
  /** An operation id, or a hook, which has `timeoutMs` to finish. */
  reset: string | ResetHook;
  paths?: Maybe<number>;
  shrinkBudget?: Maybe<number>;
  timeoutMs?: Maybe<number>;
  totalTimeoutMs?: Maybe<number>;
  /** A file for the witness, which may hold business data. */
  saveRepro?: Maybe<string>;
}

type Resetter = (service: Service) => Promise<void>;

const SHARED = ["allowReset", "allowWrite", "shrinkWrite", "allowRemote", "seed", "steps"] as const;
const RUN_ONLY = ["reset", "paths", "shrinkBudget", "timeoutMs", "totalTimeoutMs", "saveRepro"] as const;

/** Tests a service against state models. `spec` is its OpenAPI description: parsed, or JSON or YAML text. */
export class BehaviorEngine {
  readonly #description: Description;

  constructor(spec: unknown) {
    this.#description = new Description(spec);
  }

  /** The first path that `run` would take. It sends nothing and grants nothing. */
  plan(model: unknown, given?: Maybe<PlanOptions>): PlanReport {
    const options = readOptions(check.keywords(given, [...SHARED, "checkPermissions"]));
    const checked = readModel(model, this.#description);
    const plan = planPath(checked, options.steps, options.seed);
    const execution = new Execution(checked, this.#description, options.seed);
    try {
      new Deadline(options.totalTimeoutMs).within(() => execution.rehearse(plan.path));
    } catch (error) {
      if (!(error instanceof Incomplete)) throw error;
      throw new ModelError(`Gave up on the model's inputs. ${error.detail}`);
    }
    if (options.checkPermissions) checkWrites(checked, options);
    return planReport(checked, options, plan);
  }

  /** Runs the model against `base`. The report's `outcome` is `passed`, `defect` or `incomplete`. */
  async run(base: string, model: unknown, given: RunOptions): Promise<RunReport> {
    const { reset, saveRepro, ...rest } = check.keywords(given, [...SHARED, ...RUN_ONLY]);
    const options = readOptions(rest);
    const { seed, steps, paths, shrinkBudget } = options;
    const url = baseUrl(base, "base");
    const token = check.trim(check.headerValue(process.env[TOKEN_VARIABLE] ?? "", TOKEN_VARIABLE));
    const checked = readModel(model, this.#description);
    const first = planPath(checked, steps, seed).path;
    if (first.length === 0) {
      throw new ModelError("No transition is enabled in the initial state, so nothing would be tested.");
    }
    const execution = new Execution(checked, this.#description, seed);
    const deadline = new Deadline(options.totalTimeoutMs);
    let resets: Resetter;
    try {
      deadline.within(() => execution.rehearse(first));
      resets = this.#resetter(reset, seed, deadline);
    } catch (error) {
      if (!(error instanceof Incomplete)) throw error;
      // Ends a run that was cut short before its first request.
      resets = () => Promise.reject(error);
    }
    checkRun(checked, url, token !== "", options);
    const destination = check.optional(checkDestination, saveRepro, "The witness");

    const history = new History();
    const settings = { seed, steps, paths, shrinkBudget, mayRepeat: mayRepeat(checked, options) };
    const service = new Service(url, token, options.timeoutMs, deadline);
    const finding = await drive(search(checked, settings), (path) =>
      attempt(path, execution, service, resets, history, deadline),
    ).finally(() => service.close());
    let saved = false;
    if (destination !== null && finding.failure) {
      const text = witnessText(checked, this.#description, finding.witness, seed);
      saved = text !== null && writePrivate(destination, text);
    }
    return runReport(checked, options, finding, history, saved);
  }

  #resetter(reset: unknown, seed: number, deadline: Deadline): Resetter {
    if (typeof reset === "function") return (service) => service.call(reset as ResetHook);
    if (typeof reset !== "string") throw check.refusal("reset", "an operation id or a function", reset);
    const operation = this.#description.operation(reset);
    operation.checkInputs([], false, null, false);
    const request = deadline.within(() => operation.build({}, MISSING, false, seed));
    return async (service) => {
      const reply = await service.send(request);
      deadline.within(() => checkReset(operation, reply));
    };
  }
}

async function attempt(
  path: readonly number[],
  execution: Execution,
  service: Service,
  resets: Resetter,
  history: History,
  deadline: Deadline,
): Promise<Outcome> {
  const results: StepResult[] = [];
  let outcome: Outcome;
  try {
    await resets(service);
    const steps = execution.run(path, results);
    const inTime = { next: (...reply: [] | [Reply]) => deadline.within(() => steps.next(...reply)) };
    const failed = await drive(inTime, (request: Request) => service.send(request));
    outcome = {
      kind: failed ? "failed" : "passed",
      executed: results.length,
      fingerprint: failed && fingerprint(failed),
      reason: null,
      check: failed,
      status: results.at(-1)?.status ?? null,
    };
  } catch (error) {
    if (!(error instanceof Incomplete)) throw error;
    history.interruption = error;
    const [executed, reason] = [results.length, error.reason];
    outcome = { kind: "incomplete", executed, fingerprint: null, reason, check: null, status: null };
  }
  history.add(path, outcome, results);
  return outcome;
}

async function drive<Question, Answer, T>(
  asking: Iterator<Question, T, Answer>,
  answer: (question: Question) => Promise<Answer>,
): Promise<T> {
  let next = asking.next();
  while (!next.done) next = asking.next(await answer(next.value));
  return next.value;
}
