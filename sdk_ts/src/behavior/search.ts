/** Explore, confirm, shrink and replay. The caller runs each sequence that is yielded, after one reset. */

import { explore } from "./exploring.js";
import type { Path } from "./machine.js";
import type { Model } from "./model.js";
import { idsAmong } from "./planning.js";
import { Shrinker } from "./shrinking.js";

export interface Settings {
  readonly seed: number;
  readonly steps: number;
  readonly paths: number;
  readonly shrinkBudget: number;
  /** Whether more than one sequence may run. */
  readonly mayRepeat: boolean;
  /** If it is given, exploring goes on for as long as it says. */
  readonly hasTime?: (() => boolean) | undefined;
}

export interface Outcome<Check = unknown> {
  readonly kind: "passed" | "failed" | "incomplete";
  /** The steps sent, the failing one included. */
  readonly executed: number;
  readonly fingerprint: string | null;
  /** Why it is incomplete. */
  readonly reason: string | null;
  readonly check: Check | null;
  /** That of the failing step's reply. */
  readonly status: number | null;
  readonly trace?: unknown;
}

export class Finding<Check = unknown> {
  /** Every chosen path ran to its end and passed. */
  complete = false;
  pathsRun = 0;
  coveredTransitions: readonly string[] = [];
  /** The first plan's if complete, `time`, `failure`, or the reason of the incomplete outcome. */
  stopReason = "";
  failure: Outcome<Check> | null = null;
  confirmed = false;
  /** The whole planned path that failed. */
  original: Path = [];
  witness: Path = [];
  shrinkAttempts = 0;
  /** `local_minimum`, `budget`, `repeat_not_allowed`, `not_reproduced` or `interrupted`. */
  shrinkReason: string | null = null;
  resetCount = 0;
  resetsAfterFind = 0;
}

type Runs<Result, Check> = Generator<Path, Result, Outcome<Check>>;

export function* search<Check = unknown>(model: Model, settings: Settings): Runs<Finding<Check>, Check> {
  const finding = new Finding<Check>();
  const cleared: Path[] = [];
  const covered = new Set<number>();
  const paths = settings.mayRepeat ? settings.paths : 1;
  for (const plan of explore(model, settings.steps, settings.seed, paths, settings.hasTime !== undefined)) {
    const outcome = yield plan.path;
    finding.pathsRun += 1;
    finding.resetCount += 1;
    for (const index of plan.path.slice(0, outcome.executed)) covered.add(index);
    finding.coveredTransitions = idsAmong(model, covered);
    if (outcome.kind === "incomplete") {
      finding.stopReason = outcome.reason || "incomplete";
      return finding;
    }
    if (outcome.kind === "failed") {
      finding.stopReason = "failure";
      finding.failure = outcome;
      finding.original = plan.path;
      finding.witness = plan.path.slice(0, outcome.executed);
      cleared.push(finding.witness.slice(0, -1));
      finding.shrinkReason = yield* minimize(model, settings, finding, cleared);
      return finding;
    }
    finding.stopReason ||= plan.stopReason;
    if (settings.hasTime?.() === false) {
      finding.stopReason = "time";
      break;
    }
    cleared.push(plan.path);
  }
  finding.complete = true;
  return finding;
}

function* minimize<Check>(
  model: Model,
  settings: Settings,
  finding: Finding<Check>,
  cleared: Path[],
): Runs<string, Check> {
  if (!settings.mayRepeat) return "repeat_not_allowed";
  let outcome = yield* rerun(finding, finding.witness);
  if (!reproduces(finding, outcome)) return outcome.kind === "incomplete" ? "interrupted" : "not_reproduced";
  finding.confirmed = true;
  const { status } = outcome;
  const shrinker = new Shrinker(model, finding.witness, cleared);
  let candidate = shrinker.propose();
  for (; candidate && finding.shrinkAttempts < settings.shrinkBudget; candidate = shrinker.propose()) {
    finding.shrinkAttempts += 1;
    outcome = yield* rerun(finding, candidate);
    if (outcome.kind === "incomplete") return "interrupted";
    // With another status the step may fail only because it has lost what made it valid.
    if (reproduces(finding, outcome) && outcome.status === status) {
      shrinker.accept(outcome.executed);
      finding.witness = shrinker.witness;
      finding.failure = outcome;
    } else {
      shrinker.reject();
    }
  }
  outcome = yield* rerun(finding, finding.witness);
  if (outcome.kind === "incomplete") return "interrupted";
  if (!reproduces(finding, outcome)) {
    finding.confirmed = false;
    return "not_reproduced";
  }
  return candidate ? "budget" : "local_minimum";
}

function* rerun<Check>(finding: Finding<Check>, path: Path): Runs<Outcome<Check>, Check> {
  finding.resetCount += 1;
  finding.resetsAfterFind += 1;
  return yield path;
}

function reproduces(finding: Finding, outcome: Outcome): boolean {
  return outcome.kind === "failed" && outcome.fingerprint === finding.failure?.fingerprint;
}
