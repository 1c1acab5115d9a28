/** Stops an agent that keeps making the same tool call. */

import * as check from "./arguments.js";
import { RetryLoopError } from "./errors.js";
import { canonical, hashable } from "./json.js";

const THRESHOLD = 3;

export interface BreakerOptions {
  /** Defaults to 3. */
  threshold?: check.Maybe<number>;
}

/** Throws once more than `threshold` calls in a row have the same name and arguments. */
export class RetryLoopBreaker {
  readonly threshold: number;
  #signature: string | null = null;
  #repeats = 0;

  constructor(options?: BreakerOptions) {
    this.threshold = check.count(check.keywords(options, ["threshold"]).threshold ?? THRESHOLD, "threshold");
  }

  /** Count a call, and return the length of its streak. The order of keys does not matter. */
  record(name: string, args: unknown = null): number {
    const signature = canonical([check.nonBlank(name, "name"), hashable(args, "args")]);
    this.#repeats = signature === this.#signature ? this.#repeats + 1 : 1;
    this.#signature = signature;
    if (this.#repeats > this.threshold) {
      const message =
        `Tool ${check.describe(name)} was called ${this.#repeats} times in a row with the same arguments; ` +
        `the threshold is ${this.threshold}.`;
      throw new RetryLoopError(message, {
        toolName: name,
        repeats: this.#repeats,
        threshold: this.threshold,
      });
    }
    return this.#repeats;
  }

  /** Record the call, then return what `fn` returns. Await that if it is a promise. */
  guard<T>(name: string, args: unknown, fn: () => T): T {
    check.callable(fn, "fn");
    this.record(name, args);
    return fn();
  }

  /** Forget the current streak. */
  reset(): void {
    this.#signature = null;
    this.#repeats = 0;
  }
}
