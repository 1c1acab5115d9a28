/** The time that a run has. It bounds checking too, which a reply can make last for years. */

import { createContext, Script } from "node:vm";
import { Incomplete } from "./errors.js";

const CALL = new Script("task()");
const context = createContext({ task: null });

export class Deadline {
  readonly end: number;

  constructor(milliseconds: number) {
    this.end = performance.now() + milliseconds;
  }

  /**
   * Throws `Incomplete` once the time is up. A script's time-out is the one thing that stops a regular
   * expression. It skips `finally` blocks, so `task` must leave nothing half done that outlasts the run.
   */
  within<T>(task: () => T): T {
    const timeout = Math.max(1, Math.ceil(this.end - performance.now()));
    context.task = task;
    try {
      return CALL.runInContext(context, { timeout, displayErrors: false });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      throw new Incomplete("total_timeout", "A value was still being checked against its schema.");
    } finally {
      context.task = null;
    }
  }
}
