/** The first path through a model. */

import { ModelError } from "./errors.js";
import { item, Machine, type Path, range } from "./machine.js";
import type { Model } from "./model.js";
import { Random } from "./random.js";

export interface Plan {
  readonly path: Path;
  readonly covered: readonly string[];
  /** `step_budget`, `no_enabled_transition`, or `end_of_steps` for a path that the model writes out. */
  readonly stopReason: string;
}

/** The first that the model writes out, else a generated one. */
export function planPath(model: Model, steps: number, seed: number): Plan {
  return writtenPlans(model)[0] ?? generatedPlan(model, steps, seed);
}

export function writtenPlans(model: Model): Plan[] {
  const machine = new Machine(model);
  const paths = model.explicit ? [range(model.steps.length)] : model.firstPaths;
  for (const [number, path] of paths.entries()) {
    const stuck = machine.runnableLength(path);
    if (stuck < path.length) {
      const place = model.explicit ? "" : `model.first_paths[${number}][${stuck}]: `;
      throw new ModelError(
        `${place}step ${item(model.steps, item(path, stuck)).id} cannot run: the steps before it do not meet its` +
          " preconditions or do not capture what it refers to.",
      );
    }
  }
  return paths.map((path) => planOf(model, path, "end_of_steps"));
}

/** Up to `steps` transitions, the less visited first. */
export function generatedPlan(model: Model, steps: number, seed: number): Plan {
  const machine = new Machine(model);
  const random = new Random(seed);
  let state = machine.start;
  const visits = model.steps.map(() => 0);
  const path: number[] = [];
  while (path.length < steps) {
    const enabled = machine.enabled(state);
    if (enabled.length === 0) return planOf(model, path, "no_enabled_transition");
    const scores = enabled.map((index) => item(visits, index));
    const index = least(enabled, scores, random);
    visits[index] = item(visits, index) + 1;
    path.push(index);
    state = machine.after(state, index);
  }
  return planOf(model, path, "step_budget");
}

export function planOf(model: Model, path: Path, stopReason: string): Plan {
  return { path, covered: idsAmong(model, new Set(path)), stopReason };
}

/** The ids, in the model's order. */
export function idsAmong(model: Model, indexes: ReadonlySet<number>): string[] {
  return model.steps.filter((_, index) => indexes.has(index)).map((step) => step.id);
}

export function least(choices: readonly number[], scores: readonly number[], random: Random): number {
  const lowest = Math.min(...scores);
  const tied = choices.filter((_, index) => scores[index] === lowest);
  return item(tied, random.below(tied.length));
}
