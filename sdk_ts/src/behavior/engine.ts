/** `BehaviorEngine`: checks all input and permissions, then lets the search drive the service. */

import type { Maybe } from "../arguments.js";
import * as check from "../arguments.js";
import { baseUrl } from "../urls.js";
import { Description } from "./description.js";
import { ModelError } from "./errors.js";
import { Execution, type StepResult } from "./execution.js";
import { checkRun, checkWrites, mayRepeat, TOKEN_VARIABLE } from "./grants.js";
import { readModel } from "./model.js";
import { readOptions } from "./options.js";
import { planPath } from "./planning.js";
import { checkDestination, writePrivate } from "./private-file.js";
import { History, type PlanReport, planReport, type RunReport, runReport } from "./report.js";
import { type Outcome, search } from "./search.js";
import { type ResetHook, Service } from "./service.js";
import { MISSING } from "./values.js";
import { fingerprint, Incomplete, isReset } from "./verdicts.js";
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

type Resetter = (service: Service) => Promise<boolean>;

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
    new Execution(checked, this.#description, options.seed).rehearse(plan.path);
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
    execution.rehearse(first);
    const resets = this.#resetter(reset, seed);
    checkRun(checked, url, token !== "", options);
    const destination = check.optional(checkDestination, saveRepro, "The witness");

    const history = new History();
    const settings = { seed, steps, paths, shrinkBudget, mayRepeat: mayRepeat(checked, options) };
    const service = new Service(url, token, options);
    const finding = await drive(search(checked, settings), (path) =>
      attempt(path, execution, service, resets, history),
    ).finally(() => service.close());
    let saved = false;
    if (destination !== null && finding.failure) {
      const text = witnessText(checked, this.#description, finding.witness);
      saved = text !== null && writePrivate(destination, text);
    }
    return runReport(checked, options, finding, history, saved);
  }

  #resetter(reset: unknown, seed: number): Resetter {
    if (typeof reset === "function") return (service) => service.call(reset as ResetHook);
    if (typeof reset !== "string") throw check.refusal("reset", "an operation id or a function", reset);
    const operation = this.#description.operation(reset);
    operation.checkInputs([], false, null, false);
    const request = operation.build({}, MISSING, false, seed);
    return async (service) => isReset(operation, await service.send(request));
  }
}

async function attempt(
  path: readonly number[],
  execution: Execution,
  service: Service,
  resets: Resetter,
  history: History,
): Promise<Outcome> {
  const results: StepResult[] = [];
  let outcome: Outcome;
  try {
    if (!(await resets(service))) throw new Incomplete("reset_failed");
    const failed = await drive(execution.run(path, results), (request) => service.send(request));
    const [kind, executed] = [failed ? "failed" : "passed", results.length] as const;
    outcome = { kind, executed, fingerprint: failed && fingerprint(failed), reason: null, check: failed };
  } catch (error) {
    if (!(error instanceof Incomplete)) throw error;
    const { reason } = error;
    outcome = { kind: "incomplete", executed: results.length, fingerprint: null, reason, check: null };
  }
  history.add(path, outcome, results);
  return outcome;
}

async function drive<Question, Answer, T>(
  asking: Generator<Question, T, Answer>,
  answer: (question: Question) => Promise<Answer>,
): Promise<T> {
  let next = asking.next();
  while (!next.done) next = asking.next(await answer(next.value));
  return next.value;
}
