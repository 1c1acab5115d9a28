/** Plans and reports: plain JSON data with no body, credential, captured value, URL or timing. */

import type { Incomplete } from "./errors.js";
import { outline, type StepResult, stepsAlong } from "./execution.js";
import { mayRepeat } from "./grants.js";
import type { Model } from "./model.js";
import type { Options } from "./options.js";
import type { Plan } from "./planning.js";
import type { Finding, Outcome } from "./search.js";
import type { FailedCheck } from "./verdicts.js";

export type PlanReport = ReturnType<typeof planReport>;
export type RunReport = ReturnType<typeof runReport>;

/** What a report needs from the sequences that ran. */
export class History {
  interruption: Incomplete | null = null;
  #latest: StepResult[] = [];
  readonly #failed = new Map<string, StepResult[]>();

  add(path: readonly number[], outcome: Outcome, results: StepResult[]): void {
    this.#latest = results;
    if (outcome.kind === "failed") {
      this.#failed.set(`${path.slice(0, outcome.executed)} ${outcome.fingerprint}`, results);
    }
  }

  /** Those of the witness, else of the last path. */
  results({ failure, witness }: Finding): StepResult[] {
    return failure ? (this.#failed.get(`${witness} ${failure.fingerprint}`) as StepResult[]) : this.#latest;
  }
}

export function planReport(model: Model, options: Options, plan: Plan) {
  return {
    format: 2,
    model: model.name,
    seed: options.seed,
    steps: stepsAlong(model, plan.path).map(outline),
    writes: model.steps.some((step) => step.writes),
    ...coverage(model, plan.covered),
    stop_reason: plan.stopReason,
  };
}

export function runReport(
  model: Model,
  options: Options,
  finding: Finding,
  history: History,
  saved: boolean,
) {
  const { failure, complete } = finding;
  const outcome: "defect" | "passed" | "incomplete" = failure ? "defect" : complete ? "passed" : "incomplete";
  return {
    format: 2,
    model: model.name,
    seed: options.seed,
    outcome,
    complete,
    ...coverage(model, finding.coveredTransitions),
    stop_reason: finding.stopReason,
    interruption: history.interruption?.reason ?? null,
    interruption_detail: history.interruption?.detail ?? null,
    paths_run: finding.pathsRun,
    single_path_only: !mayRepeat(model, options),
    results: history.results(finding),
    failed_check: failure ? (failure.check as FailedCheck) : null,
    fingerprint: failure?.fingerprint ?? null,
    property_failure_confirmed: finding.confirmed,
    original_steps: finding.original.length,
    minimized_steps: finding.witness.length,
    witness: stepsAlong(model, finding.witness).map((step) => step.id),
    witness_saved: saved,
    shrink_attempts: finding.shrinkAttempts,
    shrink_reason: finding.shrinkReason,
    reset_count: finding.resetCount,
    resets_after_find: finding.resetsAfterFind,
  };
}

function coverage(model: Model, covered: readonly string[]) {
  return {
    model_coverage_complete: covered.length === model.steps.length,
    covered_transitions: [...covered],
    uncovered_transitions: model.steps.map((step) => step.id).filter((id) => !covered.includes(id)),
  };
}
