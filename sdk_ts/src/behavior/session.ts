/** Runs sequences against the service, and keeps what a report needs of them. */

import type { Deadline } from "./deadline.js";
import { Incomplete } from "./errors.js";
import { type Execution, Trace } from "./execution.js";
import type { Resetter } from "./resets.js";
import type { Finding, Outcome } from "./search.js";
import type { Service } from "./service.js";
import { type FailedCheck, fingerprint } from "./verdicts.js";

export class History {
  interruption: Incomplete | null = null;
  /** Each waived check once, by its fingerprint. */
  readonly notes = new Map<string, FailedCheck>();
  latest = new Trace();

  /** That of the witness, else of the last path. */
  shown({ failure }: Finding): Trace {
    return failure ? (failure.trace as Trace) : this.latest;
  }
}

export class Session {
  readonly history = new History();
  readonly #service: Service;
  readonly #resets: Resetter | null;
  readonly #end: number;
  readonly #deadline: Deadline;
  #isFirst = true;
  #hasFailed = false;

  /** `seconds` is how long to explore for, if time decides that. */
  constructor(service: Service, resets: Resetter | null, seconds: number | null, deadline: Deadline) {
    this.#service = service;
    this.#resets = resets;
    this.#end = seconds === null ? Infinity : performance.now() + seconds * 1000;
    this.#deadline = deadline;
  }

  readonly hasTime = (): boolean => performance.now() < this.#end;

  /** When the time is up a path ends early, but not the first, and none that follows a failure. */
  async attempt(execution: Execution, path: readonly number[], reset = true): Promise<Outcome> {
    const trace = new Trace();
    this.history.latest = trace;
    const runsWhole = this.#isFirst || this.#hasFailed;
    this.#isFirst = false;
    const sent = () => ({ executed: trace.results.length, status: trace.results.at(-1)?.status ?? null });
    try {
      if (reset && this.#resets) trace.notes.push(...(await this.#resets(this.#service)));
      const steps = execution.run(path, trace, () => runsWhole || this.hasTime());
      const check = await drive(inTime(steps, this.#deadline), (request) => this.#service.send(request));
      this.#hasFailed ||= check !== null;
      return {
        kind: check ? "failed" : "passed",
        fingerprint: check && fingerprint(check),
        reason: null,
        check,
        trace,
        ...sent(),
      };
    } catch (error) {
      if (!(error instanceof Incomplete)) throw error;
      this.history.interruption = error;
      return { kind: "incomplete", fingerprint: null, reason: error.reason, check: null, ...sent() };
    } finally {
      for (const note of trace.notes) {
        if (!this.history.notes.has(fingerprint(note))) this.history.notes.set(fingerprint(note), note);
      }
    }
  }
}

/** Each stretch of its work ends at the deadline. */
export function inTime<Question, T, Answer>(
  asking: Iterator<Question, T, Answer>,
  deadline: Deadline,
): Iterator<Question, T, Answer> {
  return { next: (...answer) => deadline.within(() => asking.next(...answer)) };
}

export async function drive<Question, Answer, T>(
  asking: Iterator<Question, T, Answer>,
  answer: (question: Question) => Promise<Answer>,
): Promise<T> {
  let next = asking.next();
  while (!next.done) next = asking.next(await answer(next.value));
  return next.value;
}
