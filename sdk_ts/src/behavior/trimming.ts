/** Shrinks one request to the inputs that matter. Values are removed, and never changed. */

import { canonical } from "../json.js";
import type { Inputs } from "./cases.js";
import { isObject, joinPointer, sortedEntries, type Value } from "./values.js";

type Member = [at: string, value: Value];

/** `trim` yields smaller inputs that `isValid` accepts, and is sent whether they fail the same way. */
export class Trimmer {
  readonly #original: Inputs;
  readonly #isValid: (inputs: Inputs) => boolean;
  readonly #gone = new Set<string>();
  readonly #tried = new Set<string>();

  constructor(inputs: Inputs, isValid: (inputs: Inputs) => boolean) {
    this.#original = inputs;
    this.#isValid = isValid;
  }

  /** Outer inputs go before inner ones. It ends when no single one can go. */
  *trim(): Generator<Inputs, void, boolean> {
    const isKept = ([at]: Member) => !this.#gone.has(at);
    for (let before = -1; before < this.#gone.size; ) {
      before = this.#gone.size;
      let level = members("", this.#original).filter(isKept);
      while (level.length > 0) {
        const free = level
          .map(([at]) => at)
          .filter((at) => at !== "/parameters" && this.#isValid(this.#without([at])));
        if (free.length > 0) yield* this.#remove(free);
        level = level
          .filter(isKept)
          .flatMap((each) => members(...each))
          .filter(isKept);
      }
    }
  }

  /** All at once if that keeps the failure, else each half. */
  *#remove(pointers: string[]): Generator<Inputs, void, boolean> {
    const candidate = this.#without(pointers);
    const key = canonical(candidate);
    if (!this.#tried.has(key) && this.#isValid(candidate)) {
      this.#tried.add(key);
      if (yield candidate) {
        for (const at of pointers) this.#gone.add(at);
        return;
      }
    }
    if (pointers.length > 1) {
      yield* this.#remove(pointers.slice(0, Math.floor(pointers.length / 2)));
      yield* this.#remove(pointers.slice(Math.floor(pointers.length / 2)));
    }
  }

  #without(pointers: string[]): Inputs {
    return pruned("", this.#original, new Set([...this.#gone, ...pointers])) as Inputs;
  }
}

/** The pointer of each value that holds no other. */
export function leaves(inputs: Inputs): string[] {
  const below = ([at, value]: Member): string[] => {
    const inner = members(at, value).flatMap(below);
    return inner.length > 0 ? inner : [at];
  };
  return members("", inputs)
    .flatMap(below)
    .filter((at) => at !== "/parameters");
}

function members(at: string, value: Value): Member[] {
  if (isObject(value)) return sortedEntries(value).map(([key, item]) => [joinPointer(at, key), item]);
  return Array.isArray(value) ? value.map((item, index) => [`${at}/${index}`, item]) : [];
}

function pruned(at: string, value: Value, gone: ReadonlySet<string>): Value {
  if (isObject(value)) {
    const kept = Object.entries(value).filter(([key]) => !gone.has(joinPointer(at, key)));
    return Object.fromEntries(kept.map(([key, item]) => [key, pruned(joinPointer(at, key), item, gone)]));
  }
  if (!Array.isArray(value)) return value;
  return members(at, value)
    .filter(([place]) => !gone.has(place))
    .map(([place, item]) => pruned(place, item, gone));
}
