/** Stores a conversation at the gateway, and gets it back. */

import * as check from "./arguments.js";
import { type Call, type CallOptions, replyObject, ShapeError } from "./call.js";
import { type Json, type JsonObject, plain, plainObject, present } from "./json.js";
import * as urls from "./urls.js";

export interface CheckpointOptions extends CallOptions {
  /** Sent to the gateway as it is. */
  options?: check.Maybe<object>;
}

export type Expansion = JsonObject & { messages: Json[] };

export function checkpointCall(
  workflow: string,
  messages: readonly unknown[],
  options: unknown,
): Call<JsonObject> {
  const body = present<Json>({
    messages: plain(check.sequence(messages, "messages"), "messages"),
    options: check.optional(plainObject, options, "options"),
    workflow,
  });
  return { method: "POST", path: "/sdk/v1/checkpoints", parse: replyObject, body };
}

export function expandCall(sourceRef: unknown): Call<Expansion> {
  return { method: "GET", path: `/sdk/v1/checkpoints/${urls.segment(sourceRef, "sourceRef")}/expand`, parse };
}

function parse(reply: Json): Expansion {
  const expansion = replyObject(reply);
  if (!Array.isArray(expansion.messages)) throw new ShapeError("lacks a list of messages");
  return expansion as Expansion;
}
