/** `BehaviorEngine`: checks all input and permissions, then lets the search drive the service. */

import type { Maybe } from "../arguments.js";
import * as check from "../arguments.js";
import { baseUrl } from "../urls.js";
import { Credentials, readCredentials, TOKEN_VARIABLE } from "./credentials.js";
import { Deadline } from "./deadline.js";
import { Description, type Route } from "./description.js";
import { Incomplete, ModelError } from "./errors.js";
import { Execution } from "./execution.js";
import { explain } from "./explanation.js";
import { checkHost, checkResetGrant, checkWrites, mayRepeat } from "./grants.js";
import { type Model, readModel } from "./model.js";
import { readOptions } from "./options.js";
import { planPath } from "./planning.js";
import { checkDestination, writePrivate } from "./private-file.js";
import { NAME, Prober, ROUNDS, type Trial } from "./probing.js";
import { checkReachable } from "./reachability.js";
import { type PlanReport, type ProbeReport, planReport, type RunReport, runReport } from "./report.js";
import { raising, resetter } from "./resets.js";
import { search } from "./search.js";
import { type ResetHook, Service } from "./service.js";
import { drive, inTime, Session } from "./session.js";
import { leaves } from "./trimming.js";
import { witnessText } from "./witness.js";

interface SharedOptions {
  allowReset?: boolean | undefined;
  allowWrite?: boolean | undefined;
  shrinkWrite?: boolean | undefined;
  allowRemote?: boolean | undefined;
  seed?: Maybe<number>;
}

export interface PlanOptions extends SharedOptions {
  steps?: Maybe<number>;
  /** Refuse a model that writes, unless `allowWrite` is given. */
  checkPermissions?: boolean | undefined;
}

interface ServiceOptions extends SharedOptions {
  /** An operation id, or a hook, which has `timeoutMs` to finish. */
  reset?: Maybe<string | ResetHook>;
  /** A line for the shell, in place of `reset`. */
  resetCommand?: Maybe<string>;
  paths?: Maybe<number>;
  shrinkBudget?: Maybe<number>;
  timeoutMs?: Maybe<number>;
  totalTimeoutMs?: Maybe<number>;
  /** How many seconds to explore for. */
  time?: Maybe<number>;
  /** The kinds of contract check that are only noted, such as `contract_status`. */
  waive?: Maybe<readonly string[]>;
  /** How the token is sent, whatever the description says. */
  auth?: Maybe<"basic" | "bearer">;
  /** Put values and exchanges in the report, with credentials masked. */
  explain?: boolean | undefined;
  /** A file for the witness, which may hold business data. */
  saveRepro?: Maybe<string>;
}

export interface RunOptions extends ServiceOptions {
  steps?: Maybe<number>;
}

export interface ProbeOptions extends ServiceOptions {
  only?: Maybe<readonly string[]>;
  skip?: Maybe<readonly string[]>;
}

const SHARED = ["allowReset", "allowWrite", "shrinkWrite", "allowRemote", "seed"] as const;
const SERVICE = [
  ...SHARED,
  ...(["reset", "resetCommand", "paths", "shrinkBudget", "timeoutMs", "totalTimeoutMs"] as const),
  ...(["time", "waive", "auth", "explain", "saveRepro"] as const),
] as const;

/** Tests a service against state models. `spec` is its OpenAPI description: parsed, or JSON or YAML text. */
export class BehaviorEngine {
  readonly #description: Description;

  constructor(spec: unknown) {
    this.#description = new Description(spec);
  }

  /** The first path that `run` would take. It sends nothing and grants nothing. */
  plan(model: unknown, given?: Maybe<PlanOptions>): PlanReport {
    const options = readOptions(check.keywords(given, [...SHARED, "steps", "checkPermissions"]));
    const checked = this.#read(model);
    const plan = planPath(checked, options.steps, options.seed);
    const execution = new Execution(checked, this.#description, options.seed, new Credentials(), []);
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
    const { reset, resetCommand, auth, saveRepro, ...rest } = check.keywords(given, [...SERVICE, "steps"]);
    const options = readOptions(rest);
    const { seed, steps, paths, shrinkBudget } = options;
    const url = this.#url(base);
    const credentials = readCredentials(process.env[TOKEN_VARIABLE] ?? "", auth);
    const checked = this.#read(model);
    const first = planPath(checked, steps, seed).path;
    const execution = new Execution(checked, this.#description, seed, credentials, options.waive);
    const repeats = mayRepeat(checked, options);
    const deadline = new Deadline(options.totalTimeoutMs);
    let resets = resetter(reset, resetCommand, this.#description, credentials, options, deadline);
    try {
      deadline.within(() => execution.rehearse(first));
    } catch (error) {
      resets = raising(error);
    }
    checkResetGrant(options);
    checkWrites(checked, options);
    checkHost(url, credentials.token !== "", checked.steps, options);
    const destination = check.optional(checkDestination, saveRepro, "The witness");

    const service = new Service(url, options.timeoutMs, deadline);
    const session = new Session(service, resets, options.time, deadline);
    const hasTime = options.time === null ? undefined : session.hasTime;
    const settings = { seed, steps, paths, shrinkBudget, mayRepeat: repeats, hasTime };
    const finding = await drive(search(checked, settings), (path) =>
      session.attempt(execution, path),
    ).finally(() => service.close());
    const saved = this.#save(destination, checked, finding.witness, seed);
    const ids = checked.steps.map((step) => step.id);
    const report = runReport(checked.name, ids, options, finding, session.history, { repeats, saved });
    if (!options.explain || finding.complete) return report;
    const trace = session.history.shown(finding);
    return { ...report, explanation: explain(trace, checked.steps, this.#description, credentials) };
  }

  /**
   * Sends each operation up to `paths` generated requests, and reports as `run` does.
   *
   * A reset is optional. Without `allowWrite`, the operations that write are skipped.
   */
  async probe(base: string, given?: Maybe<ProbeOptions>): Promise<ProbeReport> {
    const { reset, resetCommand, auth, saveRepro, only, skip, ...rest } = check.keywords(given, [
      ...SERVICE,
      "only",
      "skip",
    ]);
    const options = readOptions({
      ...rest,
      paths: rest.paths ?? (check.isAbsent(rest.time) ? ROUNDS : null),
    });
    const url = this.#url(base);
    const credentials = readCredentials(process.env[TOKEN_VARIABLE] ?? "", auth);
    const hasReset = !check.isAbsent(reset ?? resetCommand);
    const prober = new Prober(this.#description, options, this.#routes(only, skip, reset), hasReset);
    for (const { operation } of prober.targets) credentials.slot(operation, [], []);
    const deadline = new Deadline(options.totalTimeoutMs);
    const resets = hasReset
      ? resetter(reset, resetCommand, this.#description, credentials, options, deadline)
      : null;
    if (hasReset) checkResetGrant(options);
    checkHost(url, credentials.token !== "", [], options);
    const destination = check.optional(checkDestination, saveRepro, "The witness");

    const service = new Service(url, options.timeoutMs, deadline);
    const session = new Session(service, resets, options.time, deadline);
    const [{ finding }, { history }] = [prober, session];
    const send = async (trial: Trial) => {
      const execution = new Execution(
        trial.model,
        this.#description,
        options.seed,
        credentials,
        options.waive,
      );
      const outcome = await session.attempt(execution, [0], trial.reset);
      if (outcome.reason === "auth_failed") history.interruption = null;
      return outcome;
    };
    try {
      await drive(inTime(prober.probe(session.hasTime), deadline), send);
    } catch (error) {
      if (!(error instanceof Incomplete)) throw error;
      history.interruption ??= error;
    } finally {
      service.close();
    }
    history.interruption = prober.finish(history.interruption);
    const saved = prober.witness !== null && this.#save(destination, prober.witness, [0], options.seed);
    const report = {
      ...runReport(NAME, prober.ids, options, finding, history, { repeats: true, saved }),
      skipped: prober.ids
        .filter((id) => prober.skipped.has(id))
        .map((id) => ({ id, reason: prober.skipped.get(id) as string })),
      witness_inputs: leaves(prober.inputs),
    };
    if (!options.explain || finding.complete) return report;
    return { ...report, explanation: explain(history.shown(finding), [], this.#description, credentials) };
  }

  #read(model: unknown): Model {
    const checked = readModel(model, this.#description);
    checkReachable(checked);
    return checked;
  }

  /** Swagger's `basePath` counts if the URL has no path of its own. */
  #url(base: unknown): string {
    const url = baseUrl(base, "base");
    if (url.split("/").length > 3) return url;
    return baseUrl(url + this.#description.basePath, "base, with the description's basePath,");
  }

  #routes(only: Maybe<readonly string[]>, skip: Maybe<readonly string[]>, reset: unknown): Route[] {
    const named = (names: Maybe<readonly string[]>, option: string) =>
      check
        .sequence(names ?? [], option)
        .map((name) => this.#description.route(check.string(name, `Each name in ${option}`)));
    const wanted = named(only, "only");
    const unwanted = [...named(skip, "skip"), ...named(typeof reset === "string" ? [reset] : [], "reset")];
    const routes = this.#description.routes.filter((route) => !unwanted.includes(route));
    return routes.filter((route) => wanted.includes(route) || wanted.length === 0);
  }

  #save(destination: string | null, model: Model, witness: readonly number[], seed: number): boolean {
    if (destination === null || witness.length === 0) return false;
    const text = witnessText(model, this.#description, witness, seed);
    return text !== null && writePrivate(destination, text);
  }
}
