/** Plans and reports: plain JSON data with no body, credential, captured value, URL or timing. */

import { outline, stepsAlong } from "./execution.js";
import type { Explanation } from "./explanation.js";
import { item } from "./machine.js";
import type { Model } from "./model.js";
import type { Options } from "./options.js";
import type { Plan } from "./planning.js";
import type { Finding } from "./search.js";
import type { History } from "./session.js";
import type { FailedCheck } from "./verdicts.js";

export type PlanReport = ReturnType<typeof planReport>;
export type RunReport = ReturnType<typeof runReport> & { explanation?: Explanation };
export type ProbeReport = RunReport & { skipped: { id: string; reason: string }[]; witness_inputs: string[] };

export function planReport(model: Model, options: Options, plan: Plan) {
  return {
    format: 2,
    model: model.name,
    seed: options.seed,
    steps: stepsAlong(model, plan.path).map(outline),
    writes: model.steps.some((step) => step.writes),
    ...coverage(
      model.steps.map((step) => step.id),
      plan.covered,
    ),
    stop_reason: plan.stopReason,
  };
}

/** `ids` are those of the steps that the finding's paths go through. */
export function runReport(
  name: string,
  ids: readonly string[],
  options: Options,
  finding: Finding,
  history: History,
  { repeats, saved }: { repeats: boolean; saved: boolean },
) {
  const { failure, complete } = finding;
  const outcome: "defect" | "passed" | "incomplete" = failure ? "defect" : complete ? "passed" : "incomplete";
  return {
    format: 2,
    model: name,
    seed: options.seed,
    outcome,
    complete,
    ...coverage(ids, finding.coveredTransitions),
    stop_reason: finding.stopReason,
    interruption: history.interruption?.reason ?? null,
    interruption_detail: history.interruption?.detail ?? null,
    paths_run: finding.pathsRun,
    single_path_only: !repeats,
    results: history.shown(finding).results,
    failed_check: failure ? (failure.check as FailedCheck) : null,
    fingerprint: failure?.fingerprint ?? null,
    property_failure_confirmed: finding.confirmed,
    original_steps: finding.original.length,
    minimized_steps: finding.witness.length,
    witness: finding.witness.map((index) => item(ids, index)),
    witness_saved: saved,
    shrink_attempts: finding.shrinkAttempts,
    shrink_reason: finding.shrinkReason,
    reset_count: finding.resetCount,
    resets_after_find: finding.resetsAfterFind,
    ...(options.waive.length > 0 && { notes: [...history.notes.values()] }),
  };
}

function coverage(ids: readonly string[], covered: readonly string[]) {
  return {
    model_coverage_complete: covered.length === ids.length,
    covered_transitions: [...covered],
    uncovered_transitions: ids.filter((id) => !covered.includes(id)),
  };
}
