/** Describes a trace's tool calls to the gateway. */

import * as check from "./arguments.js";
import type { Call } from "./call.js";
import { type Json, type JsonObject, plainObject, present } from "./json.js";

export interface ToolOptions {
  /** Sent to the gateway as it is. */
  options?: check.Maybe<object>;
  /** Limits the report, not the function. */
  timeoutMs?: check.Maybe<number>;
}

type Outcome = "ok" | "error";

export class ToolEvents {
  readonly #workflow: string;
  readonly #tags: JsonObject;
  #sequence = 0;

  constructor(workflow: string, tags: JsonObject) {
    this.#workflow = workflow;
    this.#tags = tags;
  }

  /** Check everything before the tool runs, and return what builds its event afterwards. */
  start(name: unknown, fn: unknown, toolOptions: ToolOptions | undefined): (outcome: Outcome) => Call<null> {
    const { options, timeoutMs } = check.keywords(toolOptions, ["options", "timeoutMs"]);
    check.callable(fn, "fn");
    check.timeout(timeoutMs);
    const event = {
      span_type: "tool.call",
      name: check.nonBlank(name, "name"),
      workflow: this.#workflow,
      options: check.optional(plainObject, options, "options"),
      tags: plainObject(this.#tags, "tags"),
    };
    const sequence = ++this.#sequence;
    const started = performance.now();

    return (outcome) => {
      const body = present<Json>({
        ...event,
        outcome,
        sequence,
        duration_ms: Math.floor(performance.now() - started),
      });
      return { method: "POST", path: "/sdk/v1/events", parse: () => null, body, fallback: () => null };
    };
  }
}
