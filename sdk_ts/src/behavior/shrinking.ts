/** Which shorter sequence to try next: likely guesses, then probabilistic delta debugging. */

import { Candidates, type Kept } from "./candidates.js";
import { item, Machine, type Path, range } from "./machine.js";
import type { Model } from "./model.js";

const WRITE_PRIOR = 0.25;
const READ_PRIOR = 0.1;

/** Holds the best witness so far. Each `propose` is answered by `accept` or `reject`. */
export class Shrinker {
  witness: Path;
  readonly #machine: Machine;
  readonly #cleared: Path[];
  /** For each position, how likely it is that the failure needs it. */
  #chances: number[];
  #candidates: Candidates;
  #kept: Kept = [];

  constructor(model: Model, path: Path, cleared: readonly Path[]) {
    this.witness = path;
    this.#machine = new Machine(model);
    this.#cleared = [...cleared];
    this.#chances = path.map((index) => (item(model.steps, index).writes ? WRITE_PRIOR : READ_PRIOR));
    this.#candidates = new Candidates(this.#machine, path);
  }

  /** The next sequence worth a reset, or none at a local minimum. */
  propose(): Path | undefined {
    const kept = this.#guess() ?? this.#bestDeletion() ?? this.#singleDeletion();
    if (!kept) return undefined;
    this.#kept = kept;
    return this.#pathOf(kept);
  }

  /** The proposal failed the same check after this many steps. */
  accept(executed: number): void {
    const kept = this.#kept.slice(0, executed);
    this.witness = this.#pathOf(kept);
    this.#chances = kept.map((at) => item(this.#chances, at));
    this.#candidates = new Candidates(this.#machine, this.witness);
  }

  /** The proposal did not fail that check, so one of the steps it lacks is needed. */
  reject(): void {
    this.#cleared.push(this.#pathOf(this.#kept));
    const needed = 1 - this.#chanceToFail(this.#kept);
    this.#chances = this.#chances.map((chance, at) =>
      this.#kept.includes(at) ? chance : Math.min(1, chance / needed),
    );
  }

  #pathOf(kept: Kept): Path {
    return kept.map((at) => item(this.witness, at));
  }

  /** A sequence that begins one which ran without the failure would run without it too. */
  #isNew(kept: Kept | undefined): boolean {
    if (!kept || kept.length === this.witness.length) return false;
    const path = this.#pathOf(kept);
    return !this.#cleared.some((cleared) => path.every((index, at) => cleared[at] === index));
  }

  #chanceToFail(kept: Kept): number {
    const present = new Set(kept);
    return this.#chances.reduce(
      (product, chance, at) => (present.has(at) ? product : product * (1 - chance)),
      1,
    );
  }

  #byChance(): number[] {
    return range(this.witness.length - 1).sort(
      (left, right) => item(this.#chances, left) - item(this.#chances, right),
    );
  }

  #guess(): Kept | undefined {
    return this.#candidates.guesses.find((kept) => this.#isNew(kept) && this.#chanceToFail(kept));
  }

  /** Delete the least likely steps, as many as give the greatest expected saving. */
  #bestDeletion(): Kept | undefined {
    let best: Kept | undefined;
    let bestGain = 0;
    const gone: number[] = [];
    for (const at of this.#byChance()) {
      const kept = this.#candidates.without([...gone, at]);
      const chance = kept && this.#chanceToFail(kept);
      if (!kept || !chance) continue;
      gone.push(at);
      const gain = chance * (this.witness.length - kept.length);
      if (gain > bestGain && this.#isNew(kept)) [best, bestGain] = [kept, gain];
    }
    return best;
  }

  /** Each step with what rests on it, then pairs of steps of which neither can go alone. */
  #singleDeletion(): Kept | undefined {
    const positions = this.#byChance();
    const stuck = positions.filter((at) => !this.#candidates.without([at]));
    const pairs = stuck.flatMap((at) => stuck.filter((other) => at < other).map((other) => [at, other]));
    for (const deletion of [...positions.map((at) => [at]), ...pairs]) {
      const kept = this.#candidates.without(deletion);
      if (this.#isNew(kept)) return kept;
    }
    return undefined;
  }
}
