/** Pages large values out to the gateway, leaving a short envelope for the model. */

import * as check from "./arguments.js";
import {
  CALL_OPTIONS,
  type Call,
  type CallOptions,
  replyObject,
  type Settled,
  ShapeError,
  verbatim,
} from "./call.js";
import { type Json, plain, present } from "./json.js";
import type { Sender } from "./sender.js";
import * as urls from "./urls.js";

export interface PageOptions extends CallOptions {
  source: string;
  /** `verbatim` keeps the value, and sends nothing. */
  strategy?: check.Maybe<string>;
  contentType?: check.Maybe<string>;
}

/** Reached as `Trace.artifacts`. */
export class Artifacts {
  readonly #sender: Sender;

  constructor(sender: Sender) {
    this.#sender = sender;
  }

  /** Return an envelope if the gateway stored the value, else the value itself. */
  async page<T>(value: T, options: PageOptions): Promise<T | string> {
    return this.#sender.send(pageCall(this.#sender.config.workflow, value, options), options);
  }

  /** Fetch a stored value. */
  async get(artifactId: string, options?: CallOptions): Promise<Json> {
    return this.#sender.send(getCall(artifactId), check.keywords(options, CALL_OPTIONS));
  }
}

function pageCall<T>(workflow: string, value: T, pageOptions: PageOptions): Call<T | string> | Settled<T> {
  const given = check.keywords(pageOptions, ["source", "strategy", "contentType", ...CALL_OPTIONS]);
  const source = check.nonBlankHeaderValue(given.source, "source");
  const options = present({
    source,
    strategy: check.optional(check.string, given.strategy, "strategy"),
    content_type: check.optional(check.string, given.contentType, "contentType"),
  });
  if (options.strategy === "verbatim") return { result: value };
  return {
    method: "POST",
    path: "/sdk/v1/artifacts",
    parse: (reply) => parse(value, options, reply),
    body: { value: plain(value, "value"), options, workflow },
    headers: { "x-cave-artifact-envelope": "value-v1", "x-cave-artifact-source": source },
  };
}

function getCall(artifactId: unknown): Call<Json> {
  return {
    method: "GET",
    path: `/sdk/v1/artifacts/${urls.segment(artifactId, "artifactId")}`,
    parse: verbatim,
  };
}

function parse<T>(value: T, options: Record<string, string>, reply: Json): T | string {
  const { stored, artifact_id: id } = replyObject(reply);
  if (stored === false) return value;
  if (stored !== true || !check.isNonBlank(id)) {
    throw new ShapeError("does not say whether, or under which id, the value was stored");
  }
  return [
    `[cave-artifact id=${id} source=${options.source} type=${options.content_type ?? "application/json"}]`,
    "summary: artifact stored.",
    `retrieve: authenticated GET /sdk/v1/artifacts/${id} or trace.artifacts.get("${id}").`,
    "[/cave-artifact]",
  ].join("\n");
}
