/** A small seeded generator (Mulberry32) that gives the same numbers as the Python SDK's. */

import { createHash } from "node:crypto";

export class Random {
  #state: number;

  constructor(seed: number) {
    this.#state = seed >>> 0;
  }

  /** An integer from 0 to `count - 1`, for a `count` from 1 to 2^32. */
  below(count: number): number {
    this.#state = (this.#state + 0x6d2b79f5) >>> 0;
    let mixed = Math.imul(this.#state ^ (this.#state >>> 15), this.#state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) % count;
  }
}

/** A 32-bit seed of its own for the thing that `text` names. */
export function derive(seed: number, text: string): number {
  return createHash("sha256").update(`${seed}:${text}`).digest().readUInt32BE();
}
