/** Refuses a transition that no path can ever enable: what it asserts would never be checked. */

import * as check from "../arguments.js";
import { ModelError } from "./errors.js";
import { item, Machine, type Slots, type State } from "./machine.js";
import type { Model } from "./model.js";

type Goal = ReadonlyMap<number, number>;

/** The most sets of conditions to look at for one question. Past that, the answer is taken to be yes. */
const BUDGET = 5000;

export function checkReachable(model: Model): void {
  if (model.explicit) return;
  const machine = new Machine(model);
  const search = new Search(machine);
  for (const [index, step] of model.steps.entries()) {
    for (const [slot, value] of item(machine.guards, index).toSorted(([left], [right]) => left - right)) {
      const name = item(machine.names, slot);
      if (Object.hasOwn(step.requires, name) && !search.isEverSet(slot, value)) {
        throw new ModelError(
          `Transition ${step.id} can never run: ${check.describe(name)} does not ` +
            "start with the value that it requires, and no transition sets that value.",
        );
      }
    }
  }
  for (const [index, step] of model.steps.entries()) {
    const guard = item(machine.guards, index);
    if (!guard.every((condition) => search.mayHold([condition])) || !search.mayHold(guard)) {
      throw new ModelError(
        `Transition ${step.id} can never run: no path meets all that it requires and refers to.`,
      );
    }
  }
}

/** Goes backwards from the conditions, so that variables which have no bearing on them cost nothing. */
class Search {
  readonly #start: State;
  readonly #steps: [guard: Goal, effect: Goal][];
  readonly #known = new Map<string, boolean>();

  constructor(machine: Machine) {
    this.#start = machine.start;
    this.#steps = machine.guards.map((guard, index) => [
      new Map(guard),
      new Map(item(machine.effects, index)),
    ]);
  }

  isEverSet(slot: number, value: number): boolean {
    return this.#start[slot] === value || this.#steps.some(([, effect]) => effect.get(slot) === value);
  }

  mayHold(conditions: Slots): boolean {
    const goal = new Map(conditions);
    const verdict = this.#known.get(keyOf(goal)) ?? this.#search(goal);
    this.#known.set(keyOf(goal), verdict);
    return verdict;
  }

  #search(first: Goal): boolean {
    const [pending, seen] = [[first], new Set([keyOf(first)])];
    while (pending.length > 0 && seen.size <= BUDGET) {
      const goal = pending.pop() as Goal;
      if (this.#unmet(goal) === 0) return true;
      const causes = this.#steps.flatMap((step) => before(goal, ...step) ?? []);
      for (const cause of causes.sort((left, right) => this.#unmet(right) - this.#unmet(left))) {
        if (!seen.has(keyOf(cause))) pending.push(cause);
        seen.add(keyOf(cause));
      }
    }
    return pending.length > 0;
  }

  #unmet(goal: Goal): number {
    return [...goal].filter(([slot, value]) => this.#start[slot] !== value).length;
  }
}

/** What must hold for the step to bring the goal about. Null if it does nothing for it, or undoes it. */
function before(goal: Goal, guard: Goal, effect: Goal): Goal | null {
  const touched = [...goal].filter(([slot]) => effect.has(slot));
  if (touched.length === 0 || touched.some(([slot, value]) => effect.get(slot) !== value)) return null;
  const rest = [...goal].filter(([slot]) => !effect.has(slot));
  return rest.every(([slot, value]) => (guard.get(slot) ?? value) === value)
    ? new Map([...rest, ...guard])
    : null;
}

function keyOf(goal: Goal): string {
  return [...goal].sort(([left], [right]) => left - right).join(" ");
}
