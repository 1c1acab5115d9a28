/** Shorter sequences that can still run and still mean the same, found without sending anything. */

import { Dependencies } from "./dependencies.js";
import { families, item, type Machine, type Path, range, type State } from "./machine.js";

/** Positions in a failing path, in order, ending with the failing step's. */
export type Kept = readonly number[];
type Route = { readonly state: State; readonly kept: Kept };

/** Independent variables multiply the states to search, so only this many are followed. */
const BEAM = 128;

export class Candidates {
  /** The last two related steps, then the failing step's resource, then its family. */
  readonly guesses: Kept[];
  readonly #machine: Machine;
  readonly #path: Path;
  readonly #last: number;
  readonly #dependencies: Dependencies;

  constructor(machine: Machine, path: Path) {
    this.#machine = machine;
    this.#path = path;
    this.#last = path.length - 1;
    this.#dependencies = new Dependencies(machine, path);
    this.guesses = this.#slices().map((positions) => this.#around(positions));
  }

  /** What is left without these and all that rests on them, unless that takes the failing step. */
  without(positions: Iterable<number>): Kept | undefined {
    const gone = new Set(positions);
    while (!gone.has(this.#last)) {
      let state = this.#machine.start;
      const kept: number[] = [];
      for (const [at, index] of this.#path.entries()) {
        if (!gone.has(at) && this.#machine.allows(state, index)) {
          kept.push(at);
          state = this.#machine.after(state, index);
        }
      }
      if (kept.at(-1) !== this.#last) return undefined;
      const present = new Set(kept);
      const orphans = kept.filter(
        (at) => !item(this.#dependencies.needs, at).every((need) => present.has(need)),
      );
      if (orphans.length === 0) return kept;
      for (const at of orphans) gone.add(at);
    }
    return undefined;
  }

  #slices(): number[][] {
    const { model } = this.#machine;
    const family = families(model);
    const familyAt = (at: number) => family[item(this.#path, at)];
    const related = range(this.#last).filter((at) => familyAt(at) === familyAt(this.#last));
    const tied = related.filter((at) => this.#dependencies.tied(at, this.#last));
    const writes = related.filter((at) => item(model.steps, item(this.#path, at)).writes);
    const tiedWrites = writes.filter((at) => tied.includes(at));
    return tiedWrites.length > 0 ? [tiedWrites.slice(-1), tied, related] : [writes.slice(-1), related];
  }

  /** A short sequence with these positions, the failing step and their prerequisites. */
  #around(positions: number[]): Kept {
    const wanted = new Set([...positions, this.#last]);
    for (;;) {
      const kept = this.#shortestThrough(wanted);
      const present = new Set(kept);
      const missing = kept
        .flatMap((at) => item(this.#dependencies.needs, at))
        .filter((need) => !present.has(need));
      if (missing.length === 0) return kept;
      for (const need of missing) wanted.add(need);
    }
  }

  #shortestThrough(wanted: ReadonlySet<number>): Kept {
    let best: Route[] = [{ state: this.#machine.start, kept: [] }];
    for (const [at, index] of this.#path.entries()) {
      const routes: Route[] = best
        .filter(({ state }) => this.#machine.allows(state, index))
        .map(({ state, kept }) => ({ state: this.#machine.after(state, index), kept: [...kept, at] }));
      if (!wanted.has(at)) routes.push(...best);
      const byState = new Map<string, Route>();
      for (const route of routes.sort((left, right) => left.kept.length - right.kept.length)) {
        const key = route.state.join();
        if (byState.size < BEAM && !byState.has(key)) byState.set(key, route);
      }
      best = [...byState.values()];
    }
    return best[0]?.kept ?? range(this.#path.length);
  }
}
