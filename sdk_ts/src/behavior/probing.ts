/** Single generated requests to each operation, with no model. The caller sends each trial that is yielded. */

import { cases, type Inputs, stepId } from "./cases.js";
import type { Description, Route } from "./description.js";
import { DescriptionError, GrantError, Incomplete, ModelError } from "./errors.js";
import { type Model, READS, readModel } from "./model.js";
import type { Operation } from "./operation.js";
import type { Options } from "./options.js";
import { derive } from "./random.js";
import { Finding, type Outcome } from "./search.js";
import { Trimmer } from "./trimming.js";
import { MISSING } from "./values.js";

export const NAME = "probe";
export const ROUNDS = 40;
const ANY_BUT_5XX = ["2XX", "3XX", "4XX"];
const MAX_IDLE_ROUNDS = 100;

export interface Trial {
  /** Of one step. */
  readonly model: Model;
  readonly reset: boolean;
}

interface Target {
  readonly id: string;
  readonly index: number;
  readonly operation: Operation;
  readonly cases: Iterator<Inputs | null, void>;
  readonly statuses: Set<number>;
  /** The statuses of the replies that turned a request away. */
  readonly refusals: Set<number>;
}

type Trials<Result> = Generator<Trial, Result, Outcome>;

export class Prober {
  readonly finding = new Finding();
  readonly ids: string[] = [];
  /** Why an operation was not tested, by its id. */
  readonly skipped = new Map<string, string>();
  readonly targets: Target[] = [];
  witness: Model | null = null;
  inputs: Inputs = { parameters: {} };
  readonly #description: Description;
  readonly #options: Options;
  readonly #resets: boolean;

  constructor(description: Description, options: Options, routes: readonly Route[], resets: boolean) {
    this.#description = description;
    this.#options = options;
    this.#resets = resets;
    // Deletes come last, so that they take nothing from the others.
    const rank = (route: Route) => Number(route.method === "delete");
    for (const route of routes.toSorted((left, right) => rank(left) - rank(right))) this.#add(route);
    if (this.targets.length === 0) throw this.#nothingToDo(routes);
  }

  /** A round starts with a reset, and sends each operation its next case. The first runs whole. */
  *probe(hasTime: () => boolean): Trials<void> {
    let lastNew = 0;
    for (let turn = 0; turn < this.#options.paths && turn <= lastNew + MAX_IDLE_ROUNDS; turn++) {
      let reset = true;
      for (const target of this.targets) {
        if (turn > 0 && !hasTime()) {
          this.finding.stopReason = "time";
          return;
        }
        const inputs = target.cases.next().value;
        const model = inputs && this.#model(target, inputs);
        if (!inputs || !model) continue;
        const outcome: Outcome = yield* this.#send(target, model, reset);
        [lastNew, reset] = [turn, false];
        this.finding.pathsRun += 1;
        if (outcome.kind === "failed") yield* this.#found(target, inputs, model, outcome);
        if (this.finding.stopReason) return;
      }
    }
  }

  /** Completes the finding. Gives what cut the probe short, or else what leaves it incomplete. */
  finish(cause: Incomplete | null): Incomplete | null {
    const { finding } = this;
    finding.coveredTransitions = this.targets.filter(({ statuses }) => statuses.size > 0).map(({ id }) => id);
    if (finding.failure) {
      finding.shrinkReason ??= "interrupted";
      return cause;
    }
    const interruption = cause ?? this.#untested();
    finding.complete = interruption === null;
    finding.stopReason = interruption?.reason ?? (finding.stopReason || "end_of_cases");
    return interruption;
  }

  #add(route: Route): void {
    const name = this.#description.name(route);
    const id = stepId(name, this.ids);
    const index = this.ids.push(id) - 1;
    const method = route.method.toUpperCase();
    if (!READS.includes(method) && !this.#options.allowWrite) {
      this.skipped.set(id, `It sends ${method}, which needs the allow-write grant.`);
      return;
    }
    try {
      const operation = this.#description.operation(name);
      operation.body.offer();
      const generated = cases(operation, derive(this.#options.seed, id));
      this.targets.push({ id, index, operation, cases: generated, statuses: new Set(), refusals: new Set() });
    } catch (error) {
      if (!(error instanceof DescriptionError)) throw error;
      this.skipped.set(id, error.message);
    }
  }

  #nothingToDo(routes: readonly Route[]): Error {
    if (!this.#options.allowWrite && routes.some(({ method }) => !READS.includes(method.toUpperCase()))) {
      return new GrantError("Nothing can be probed without the allow-write grant.");
    }
    return new DescriptionError(
      ["No operation can be probed.", ...[...this.skipped.values()].slice(0, 1)].join(" "),
    );
  }

  /** A generated id may well be another user's, so being turned away does not end a probe. */
  *#send(target: Target, model: Model, reset: boolean): Trials<Outcome> {
    this.finding.resetCount += Number(reset && this.#resets);
    const outcome = yield { model, reset };
    if (outcome.reason === "auth_failed") target.refusals.add(outcome.status ?? 0);
    else if (outcome.kind === "incomplete") this.finding.stopReason ||= outcome.reason || "incomplete";
    else target.statuses.add(outcome.status ?? 0);
    return outcome;
  }

  *#found(target: Target, inputs: Inputs, model: Model, outcome: Outcome): Trials<void> {
    const { finding } = this;
    [finding.stopReason, finding.failure] = ["failure", outcome];
    [finding.original, finding.witness] = [[target.index], [target.index]];
    [this.witness, this.inputs] = [model, inputs];
    const mayRepeat = this.#options.shrinkWrite || !model.steps[0]?.writes;
    finding.shrinkReason = mayRepeat ? yield* this.#minimize(target, model) : "repeat_not_allowed";
  }

  *#minimize(target: Target, first: Model): Trials<string> {
    const { finding } = this;
    let model = first;
    let again = yield* this.#failsAgain(target, model);
    if (!again) return again === null ? "interrupted" : "not_reproduced";
    finding.confirmed = true;
    const trimming = new Trimmer(this.inputs, (inputs) => this.#model(target, inputs) !== null).trim();
    let inputs = trimming.next().value;
    while (inputs && finding.shrinkAttempts < this.#options.shrinkBudget) {
      finding.shrinkAttempts += 1;
      const smaller = this.#model(target, inputs) ?? model;
      again = yield* this.#failsAgain(target, smaller);
      if (again === null) return "interrupted";
      if (again) [model, this.witness, this.inputs] = [smaller, smaller, inputs];
      inputs = trimming.next(again).value;
    }
    again = yield* this.#failsAgain(target, model);
    if (again === null) return "interrupted";
    finding.confirmed = again;
    if (!again) return "not_reproduced";
    return inputs ? "budget" : "local_minimum";
  }

  /** Null if the request was cut short. */
  *#failsAgain(target: Target, model: Model): Trials<boolean | null> {
    const first = this.finding.failure;
    this.finding.resetsAfterFind += Number(this.#resets);
    const outcome = yield* this.#send(target, model, true);
    if (outcome.kind === "incomplete" && outcome.reason !== "auth_failed") return null;
    if (outcome.fingerprint !== first?.fingerprint || outcome.status !== first.status) return false;
    this.finding.failure = outcome;
    return true;
  }

  /** Null if these inputs break the description, or cannot be sent or saved. */
  #model({ id, operation }: Target, inputs: Inputs): Model | null {
    const { parameters, body = MISSING } = inputs;
    const needed = operation.parameters.filter((each) => each.required && !operation.isKey(each));
    if (!needed.every(({ name }) => Object.hasOwn(parameters, name))) return null;
    if (operation.body.required && body === MISSING) return null;
    const given = {
      ...(Object.keys(parameters).length > 0 && { parameters }),
      ...(body !== MISSING && { body }),
    };
    const step = { id, operationId: operation.id, status: ANY_BUT_5XX, ...given };
    try {
      const model = readModel({ format: 1, name: NAME, initial: {}, steps: [step] }, this.#description);
      operation.build(parameters, body, false, this.#options.seed);
      return model;
    } catch (error) {
      if (error instanceof ModelError || error instanceof DescriptionError) return null;
      throw error;
    }
  }

  /** Names the operations that no request reached, and says whether that leaves the probe incomplete. */
  #untested(): Incomplete | null {
    const idle = this.targets.filter(({ statuses }) => statuses.size === 0);
    for (const { id, refusals } of idle) {
      const statuses = [...refusals].sort().join(" or ");
      this.skipped.set(
        id,
        statuses ? `Every request was answered ${statuses}.` : "No request could be generated.",
      );
    }
    // 403 may be about one id, unless nothing that takes the token was let in.
    const isLetIn = this.targets.some(
      ({ statuses, operation }) => statuses.size > 0 && operation.slots.length > 0,
    );
    const shut = idle.find(({ refusals }) => refusals.size > 0 && (!refusals.has(403) || !isLetIn));
    if (shut) return new Incomplete("auth_failed", `${shut.id}: ${this.skipped.get(shut.id)}`);
    if (idle.length === this.targets.length)
      return new Incomplete("binding_error", "No request could be generated.");
    return null;
  }
}
