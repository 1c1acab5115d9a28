/** A model as a state machine: what may run when, known without sending anything. */

import type { Model, Step } from "./model.js";
import { byCodePoint, MISSING, same } from "./values.js";

/** Indexes into `Model.steps`. */
export type Path = readonly number[];
/** For each variable a number that stands for its value; for each capture, whether it is bound. */
export type State = readonly number[];
/** Positions in a state, each with a value's number. */
export type Slots = (readonly [slot: number, value: number])[];

export class Machine {
  readonly model: Model;
  readonly start: State;
  readonly names: string[];
  readonly #values: unknown[] = [MISSING];
  readonly guards: Slots[];
  readonly effects: Slots[];

  constructor(model: Model) {
    const captures = model.steps.flatMap((step) => [...step.captures, ...step.references]);
    this.model = model;
    this.names = [...new Set([...captures, ...Object.keys(model.initial)])].sort(byCodePoint);
    this.start = this.names.map((name) =>
      this.#number(this.isVariable(name) ? model.initial[name] : MISSING),
    );
    this.guards = model.steps.map((step) => this.#slots(step.requires, this.captured(step)));
    this.effects = model.steps.map((step) => this.#slots(step.set, step.captures));
  }

  isVariable(name: string): boolean {
    return Object.hasOwn(this.model.initial, name);
  }

  /** The step's references that are not state variables. */
  captured(step: Step): string[] {
    return step.references.filter((name) => !this.isVariable(name));
  }

  allows(state: State, index: number): boolean {
    return item(this.guards, index).every(([slot, value]) => state[slot] === value);
  }

  enabled(state: State): number[] {
    return range(this.guards.length).filter((index) => this.allows(state, index));
  }

  after(state: State, index: number): State {
    const changed = [...state];
    for (const [slot, value] of item(this.effects, index)) changed[slot] = value;
    return changed;
  }

  runnableLength(path: Path): number {
    let state = this.start;
    for (const [position, index] of path.entries()) {
      if (!this.allows(state, index)) return position;
      state = this.after(state, index);
    }
    return path.length;
  }

  #slots(values: Step["set"], bound: readonly string[]): Slots {
    const pairs = [...Object.entries(values), ...bound.map((name) => [name, true] as const)];
    return pairs.map(([name, value]) => [this.names.indexOf(name), this.#number(value)]);
  }

  #number(value: unknown): number {
    const number = this.#values.findIndex((known) => same(known, value));
    return number >= 0 ? number : this.#values.push(value) - 1;
  }
}

/** Whether one's path, up to its first parameter, lies within the other's. */
export function shareCollection(left: Step, right: Step): boolean {
  const collection = (step: Step) => `${item(step.path.split("{"), 0).replace(/\/+$/, "")}/`;
  const [first, second] = [collection(left), collection(right)];
  return first.startsWith(second) || second.startsWith(first);
}

/** For each step, the first of those linked to it through variables, captures or a collection. */
export function families({ steps }: Model): number[] {
  const names = steps.map((step) => [
    ...Object.keys(step.requires),
    ...Object.keys(step.set),
    ...step.captures,
    ...step.references,
  ]);
  let family = range(steps.length);
  for (const [index, step] of steps.entries()) {
    const own = new Set(names[index]);
    for (const other of range(index)) {
      if (item(names, other).some((name) => own.has(name)) || shareCollection(step, item(steps, other))) {
        const pair = [item(family, index), item(family, other)];
        const [low, high] = [Math.min(...pair), Math.max(...pair)];
        family = family.map((member) => (member === high ? low : member));
      }
    }
  }
  return family;
}

export function range(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}

/** The item at an index that is known to be in the list. */
export function item<T>(list: readonly T[], index: number): T {
  return list.at(index) as T;
}
