/** A gateway call as a value: what to send and how to read the reply, with no I/O. */

import { isRecord, type Maybe } from "./arguments.js";
import type { Json, JsonObject } from "./json.js";

export const DEFAULT_TIMEOUT_MS = 30_000;
export const SLOW_TIMEOUT_MS = 300_000;

/** The options of every method that may send a request. */
export interface CallOptions {
  /** The deadline of this whole call, in place of the client's. */
  timeoutMs?: Maybe<number>;
  /** Cancels the call, which then rejects with the signal's reason. */
  signal?: Maybe<AbortSignal>;
}

export const CALL_OPTIONS = ["timeoutMs", "signal"] as const;

export interface Call<T> {
  readonly method: "GET" | "POST";
  readonly path: string;
  readonly parse: (reply: Json) => T;
  readonly body?: JsonObject;
  readonly headers?: Record<string, string | null>;
  /** An `api-key` call is not part of any trace, so it carries no trace headers either. */
  readonly auth?: "bearer" | "api-key";
  readonly timeoutMs?: number;
  /** Gives the result in place of any `GatewayError`. */
  readonly fallback?: () => T;
}

/** A call whose result is known without a request. */
export interface Settled<T> {
  readonly result: T;
}

/** Thrown by `Call.parse`. The message completes "the reply ...", and quotes none of it. */
export class ShapeError extends Error {}

export function verbatim(reply: Json): Json {
  return reply;
}

export function replyObject(reply: Json): JsonObject {
  if (!isRecord(reply)) throw new ShapeError("is not a JSON object");
  return reply;
}

export function replyString<T>(value: unknown, otherwise: T): string | T {
  return typeof value === "string" ? value : otherwise;
}

/** The caller's own objects that a list in the reply names by `key`, in the reply's order. */
export function pick<T>(own: ReadonlyMap<string, T>, entries: unknown, key: string): Map<string, T> {
  if (!Array.isArray(entries)) throw new ShapeError("lacks the list of what was chosen");
  const picked = new Map<string, T>();
  for (const entry of entries) {
    const label = isRecord(entry) ? entry[key] : null;
    if (typeof label !== "string" || !own.has(label) || picked.has(label)) {
      throw new ShapeError(`lists an unknown or repeated ${key}`);
    }
    picked.set(label, own.get(label) as T);
  }
  return picked;
}
