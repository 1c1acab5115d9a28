/** What each step of a path cannot lose without changing what it means on a healthy service. */

import { references } from "./binding.js";
import { families, item, type Machine, type Path, range, shareCollection } from "./machine.js";
import type { Step } from "./model.js";
import { isObject, same } from "./values.js";

/** Over the positions of a path whose last step failed. */
export class Dependencies {
  /** For each position, those that must stay as long as it does. */
  readonly needs: number[][];
  readonly #machine: Machine;
  readonly #path: Path;
  readonly #steps: Step[];
  readonly #family: number[];
  readonly #resources: number[][] = [];

  constructor(machine: Machine, path: Path) {
    this.#machine = machine;
    this.#path = path;
    this.#steps = path.map((index) => item(machine.model.steps, index));
    const family = families(machine.model);
    this.#family = path.map((index) => item(family, index));
    for (const position of path.keys()) this.#resources.push(this.#resourcesOf(position));
    this.needs = path.map((_, position) => this.#needsOf(position));
    if (!machine.model.explicit) return;
    for (const [position, step] of this.#steps.entries()) {
      for (const name of machine.captured(step)) {
        if (step.expects.includes(name)) this.#keepBalance(this.#provider(position, name), position);
      }
    }
  }

  /** Whether two steps may touch the same resource. */
  tied(left: number, right: number): boolean {
    if (item(this.#resources, left).some((origin) => item(this.#resources, right).includes(origin)))
      return true;
    const known = this.#isIdentified(left) && this.#isIdentified(right);
    return !known && shareCollection(this.#step(left), this.#step(right));
  }

  #step(position: number): Step {
    return item(this.#steps, position);
  }

  #provider(position: number, name: string): number {
    return this.#steps.slice(0, position).findLastIndex((step) => step.captures.includes(name));
  }

  /** A resource is named by the position that captured it, and includes those it was made from. */
  #resourcesOf(position: number): number[] {
    const step = this.#step(position);
    const inherited = this.#machine
      .captured(step)
      .filter((name) => step.targets.includes(name) || !step.expects.includes(name))
      .flatMap((name) => item(this.#resources, this.#provider(position, name)));
    return [...new Set(step.captures.length > 0 ? [position, ...inherited] : inherited)];
  }

  /** An id that is a constant, or was read from the service, may be any resource's. */
  #isIdentified(position: number): boolean {
    const resources = item(this.#resources, position);
    return resources.length > 0 && resources.every((origin) => this.#step(origin).writes);
  }

  #needsOf(position: number): number[] {
    const step = this.#step(position);
    const { explicit } = this.#machine.model;
    // Transitions hold on every path that they allow; written steps hold only as they were written.
    const names = this.#machine.captured(step).filter((name) => explicit || step.expects.includes(name));
    return [
      ...names.map((name) => this.#provider(position, name)),
      ...range(this.#steps.length).filter(
        (other) => isUndeclared(this.#step(other)) && this.tied(position, other),
      ),
      ...(explicit ? this.#unstatedCauses(position) : []),
    ];
  }

  /** The writes that a written step's expectations may rest on, though the model does not say so. */
  #unstatedCauses(position: number): number[] {
    const step = this.#step(position);
    if (!step.checks && position < this.#steps.length - 1 && expectsSuccess(step)) {
      // What an undeclared write does may depend on anything done to its resource before.
      const before = range(isUndeclared(step) ? position : 0);
      return before.filter((at) => this.#step(at).writes && this.tied(position, at));
    }
    // With no resource of its own, a step may read a total to which any write adds.
    const readsAll = !this.#isIdentified(position) || same(this.#resources[position], [position]);
    const writes = range(position).filter(
      (at) => this.#step(at).writes && (readsAll || this.tied(position, at)),
    );
    if (isEmpty(step.requires) && !step.expects.some((name) => this.#machine.isVariable(name))) return writes;
    const causes = writes.filter((write) => isUndeclared(this.#step(write)));
    let isExplained = expectsSuccess(step);
    for (const { op, expected } of step.source.assert ?? []) {
      const senders = writes.filter((at) => holds(this.#step(at).source.body, expected));
      if (expected !== undefined) causes.push(...senders.slice(-1));
      if (typeof expected === "number")
        causes.push(...writes.filter((write) => isEmpty(this.#step(write).set)));
      const isStated = senders.length > 0 || holds(step.requires, expected);
      isExplained &&= references(expected, "").length > 0 || (isStated && isTraceable(op, expected));
    }
    return isExplained ? causes : [...causes, ...this.#unaccounted(position, writes)];
  }

  /** The writes that set nothing the step names, and came when its preconditions had already held. */
  #unaccounted(position: number, writes: number[]): number[] {
    const step = this.#step(position);
    let ready = 0;
    for (let state = this.#machine.start; !this.#machine.allows(state, item(this.#path, position)); ready++) {
      state = this.#machine.after(state, item(this.#path, ready));
    }
    const names = [...Object.keys(step.requires), ...step.expects];
    return writes.filter(
      (at) => at >= ready && !names.some((name) => Object.hasOwn(this.#step(at).set, name)),
    );
  }

  /** Comparing with a value read earlier rests on the writes in between adding up as written. */
  #keepBalance(baseline: number, check: number): void {
    if (this.#step(baseline).writes) return;
    const step = this.#step(check);
    const writes = range(check).filter((at) => at > baseline && this.#step(at).writes);
    const related = writes.filter((at) => this.#family[at] === this.#family[check]);
    if (step.source.assert?.some(({ op }) => op !== "eq")) {
      item(this.needs, check).push(...writes);
    } else if (related.some((at) => item(this.#resources, at).some((origin) => origin < baseline))) {
      item(this.needs, check).push(...related);
    }
    for (const write of writes) {
      const overlaps = (values: Step["set"]) =>
        Object.keys(this.#step(write).set).some((name) => Object.hasOwn(values, name));
      const setters = writes.filter((at) => overlaps(this.#step(at).set));
      if (isEmpty(this.#step(write).requires)) {
        item(this.needs, write).push(...setters.filter((at) => at < write).slice(-1));
      }
      if (!overlaps(step.requires)) {
        const undoing = setters.filter((at) => this.tied(write, at));
        item(this.needs, write).push(...undoing.slice(-1));
      }
    }
  }
}

function isUndeclared(step: Step): boolean {
  return step.writes && isEmpty(step.requires) && isEmpty(step.set);
}

function isEmpty(values: Step["set"]): boolean {
  return Object.keys(values).length === 0;
}

function expectsSuccess(step: Step): boolean {
  return !("status" in step.source) || step.statuses.every((status) => status.startsWith("2"));
}

/** Whether finding the expected value elsewhere shows its cause. Too many things are true or false. */
function isTraceable(op: string, expected: unknown): boolean {
  return ["eq", "length"].includes(op) && typeof expected !== "boolean";
}

function holds(body: unknown, value: unknown): boolean {
  if (same(body, value)) return true;
  return (isObject(body) || Array.isArray(body)) && Object.values(body).some((part) => holds(part, value));
}
