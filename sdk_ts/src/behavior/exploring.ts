/** The paths after the first, aimed at runs of transitions that have not been tried. */

import { families, item, Machine, type Path, range } from "./machine.js";
import type { Model, Step } from "./model.js";
import { generatedPlan, least, type Plan, planOf, writtenPlans } from "./planning.js";
import { derive, Random } from "./random.js";

const RUN_LENGTHS = [1, 2, 3, 4, 5, 6];
/** So many known paths in a row mean that the model has few others. Looking on would only use up the time. */
const MAX_REPEATS = 100;
/** After how many writes in four a path looks. Looking shows damage early, but may also repair it. */
const VIGILANCE = [0, 2, 4, 4];

/** Up to `paths` paths, starting with the one that `planPath` gives. They differ, unless `repeats`. */
export function* explore(
  model: Model,
  steps: number,
  seed: number,
  paths: number,
  repeats = false,
): Generator<Plan, void> {
  const written = writtenPlans(model);
  yield* written.slice(0, paths);
  if (model.explicit) {
    for (let turn = 1; repeats && turn < paths; turn++) yield* written;
  } else if (paths > written.length) {
    yield* generated(model, steps, seed, paths - written.length, repeats);
  }
}

function* generated(
  model: Model,
  steps: number,
  seed: number,
  paths: number,
  repeats: boolean,
): Generator<Plan, void> {
  const first = generatedPlan(model, steps, seed);
  yield first;
  const explorer = new Explorer(model, new Random(derive(seed, "explore")), first.path);
  const seen = new Set([first.path.join()]);
  let lastNew = 0;
  for (let turn = 1; turn < paths; turn++) {
    const isExhausted = turn > lastNew + MAX_REPEATS;
    if (isExhausted && !repeats) return;
    const plan = explorer.walk(steps, turn);
    if (!seen.has(plan.path.join())) {
      seen.add(plan.path.join());
      lastNew = turn;
      yield plan;
    } else if (isExhausted) {
      yield plan;
    }
  }
}

class Explorer {
  readonly #machine: Machine;
  readonly #family: number[];
  readonly #random: Random;
  readonly #tried = new Set<string>();
  /** Each family's latest writes, and its last step. Another family's steps do not break a run. */
  readonly #recent = new Map<number, Path>();

  constructor(model: Model, random: Random, first: Path) {
    this.#machine = new Machine(model);
    this.#family = families(model);
    this.#random = random;
    for (const index of first) this.#take(index);
  }

  walk(steps: number, turn: number): Plan {
    const focus = this.#focus(turn);
    const vigilance = item(VIGILANCE, this.#random.below(VIGILANCE.length));
    this.#recent.clear();
    let state = this.#machine.start;
    const path: number[] = [];
    while (path.length < steps) {
      const enabled = this.#machine.enabled(state);
      if (enabled.length === 0) return planOf(this.#machine.model, path, "no_enabled_transition");
      const choices = prefer(enabled, (index) => focus.has(index));
      const index = this.#checkFirst(path, enabled, this.#choose(choices, vigilance));
      this.#take(index);
      path.push(index);
      state = this.#machine.after(state, index);
    }
    return planOf(this.#machine.model, path, "step_budget");
  }

  #step(index: number): Step {
    return item(this.#machine.model.steps, index);
  }

  /** Every other path keeps to one family. Some leave transitions out, so that the rest repeat. */
  #focus(turn: number): Set<number> {
    let chosen = range(this.#family.length);
    if (turn % 2) {
      const family = this.#family[this.#random.below(chosen.length)];
      chosen = chosen.filter((index) => this.#family[index] === family);
    }
    if (turn % 5 === 0) chosen = chosen.filter((index) => looks(this.#step(index)) || this.#random.below(3));
    return new Set(chosen);
  }

  #choose(offered: number[], vigilance: number): number {
    // Chance picks the family, or the one with the most untried runs would take every step.
    const family = item(this.#family, item(offered, this.#random.below(offered.length)));
    let choices = offered.filter((index) => this.#family[index] === family);
    const last = this.#recent.get(family)?.at(-1);
    if (last !== undefined) {
      if (!this.#step(last).writes) {
        if (this.#random.below(4)) choices = prefer(choices, (index) => index !== last);
      } else if (this.#random.below(4) < vigilance) {
        choices = prefer(choices, (index) => looks(this.#step(index)));
      }
    }
    const staleness = choices.map((index) => this.#runs(index).filter((run) => this.#tried.has(run)).length);
    return least(choices, staleness, this.#random);
  }

  #runs(index: number): string[] {
    const before = this.#recent.get(item(this.#family, index)) ?? [];
    return RUN_LENGTHS.map((length) => [...before.slice(-length), index].join());
  }

  #take(index: number): void {
    for (const run of this.#runs(index)) this.#tried.add(run);
    const family = item(this.#family, index);
    const writes = (this.#recent.get(family) ?? []).filter((past) => this.#step(past).writes);
    this.#recent.set(family, [...writes, index].slice(-RUN_LENGTHS.length));
  }

  /** A new baseline would hide what the writes since the last one did, so compare with it first. */
  #checkFirst(path: Path, enabled: number[], index: number): number {
    const { captures } = this.#step(index);
    for (const check of enabled) {
      if (this.#step(check).expects.some((name) => captures.includes(name))) {
        const latest = path.findLast((past) => past === check || this.#step(past).writes);
        if ((latest ?? check) !== check) return check;
      }
    }
    return index;
  }
}

function looks(step: Step): boolean {
  return !step.writes && (step.checks || step.targets.length > 0);
}

function prefer(choices: number[], test: (index: number) => boolean): number[] {
  const preferred = choices.filter(test);
  return preferred.length > 0 ? preferred : choices;
}
