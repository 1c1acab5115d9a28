/** One call as HTTP: its URL, headers and bytes, and what each way of ending means. No I/O. */

import * as check from "./arguments.js";
import { type Call, DEFAULT_TIMEOUT_MS, ShapeError } from "./call.js";
import type { Config } from "./config.js";
import {
  BadResponseError,
  ConnectionFailedError,
  HTTPError,
  InvalidArgumentError,
  TimedOutError,
} from "./errors.js";
import { decode, encode, type Json, present } from "./json.js";

export const UPSTREAM_KEY_HEADER = "x-cave-upstream-key";
const MAX_URL_LENGTH = 8192;
const MAX_REPLY_MIB = 64;

export class Exchange<T> {
  readonly method: string;
  readonly url: string;
  readonly headers: Record<string, string>;
  readonly content: string | null;
  readonly timeoutMs: number;
  readonly #parse: (reply: Json) => T;
  readonly #path: string;
  readonly #keys: string[];
  readonly #received: Uint8Array[] = [];
  #size = 0;

  constructor(config: Config, call: Call<T>, timeoutMs: number | null) {
    this.method = call.method;
    this.url = config.baseUrl + call.path;
    if (this.url.length > MAX_URL_LENGTH) {
      throw new InvalidArgumentError(`The request's URL is longer than ${MAX_URL_LENGTH} characters.`);
    }
    this.headers = headersOf(config, call);
    this.content = call.body === undefined ? null : encode(call.body);
    this.timeoutMs = timeoutMs ?? config.timeoutMs ?? call.timeoutMs ?? DEFAULT_TIMEOUT_MS;
    this.#parse = call.parse;
    this.#path = call.path.replace(/\?.*/, "");
    this.#keys = [config.apiKey, this.headers[UPSTREAM_KEY_HEADER] ?? ""];
  }

  receive(status: number, chunk: Uint8Array): void {
    this.#received.push(chunk);
    this.#size += chunk.length;
    if (this.#size > MAX_REPLY_MIB * 2 ** 20)
      throw this.#badResponse(status, `is larger than ${MAX_REPLY_MIB} MiB`);
  }

  finish(status: number): T {
    // Node's `fetch` reports this status as a failed connection, so both SDKs do, with any `fetch`.
    if (status === 407) throw this.connectionFailed("a proxy wants credentials");
    if (status < 200 || status > 299) throw this.#httpError(status);
    let reply: Json;
    try {
      reply = decode(Buffer.concat(this.#received));
    } catch {
      throw this.#badResponse(status, "is not strict JSON");
    }
    try {
      return this.#parse(reply);
    } catch (error) {
      throw error instanceof ShapeError ? this.#badResponse(status, error.message) : error;
    }
  }

  connectionFailed(reason: string): ConnectionFailedError {
    const message = `${this.method} ${this.#path}: the connection failed (${this.#redact(reason)}).`;
    return new ConnectionFailedError(message, { path: this.#path });
  }

  timedOut(): TimedOutError {
    const message = `${this.method} ${this.#path}: no complete reply within ${this.timeoutMs} ms.`;
    return new TimedOutError(message, { path: this.#path, timeoutMs: this.timeoutMs });
  }

  #httpError(status: number): HTTPError {
    const hint = status >= 300 && status <= 399 ? " Redirects are not followed: check the base URL." : "";
    const message = `${this.method} ${this.#path}: the gateway answered ${status}.${hint}`;
    const body = this.#redact(Buffer.concat(this.#received).toString());
    return new HTTPError(message, { path: this.#path, status, body });
  }

  #badResponse(status: number, fault: string): BadResponseError {
    const message = `${this.method} ${this.#path}: the reply ${fault}.`;
    return new BadResponseError(message, { path: this.#path, status });
  }

  #redact(text: string): string {
    const spellings = this.#keys.filter(Boolean).flatMap((key) => [key, JSON.stringify(key).slice(1, -1)]);
    // Longest first, in case one key contains the other.
    return [...new Set(spellings)]
      .sort((a, b) => b.length - a.length)
      .reduce((rest, spelling) => rest.replaceAll(spelling, "[redacted]"), text);
  }
}

function headersOf(config: Config, call: Call<unknown>): Record<string, string> {
  const credentials =
    call.auth === "api-key"
      ? { "x-cave-api-key": config.apiKey }
      : {
          authorization: `Bearer ${config.apiKey}`,
          "x-cave-trace-id": config.traceId,
          "x-cave-parent-span-id": config.spanId,
        };
  const headers = present<string>({
    "content-type": "application/json",
    "x-cave-agent": config.agent,
    "x-cave-workflow": config.workflow,
    "x-cave-retention": config.retention,
    "x-cave-user-hash": config.user,
    ...credentials,
    ...call.headers,
  });
  // HTTP has no way to carry spaces around a value: `fetch` drops them and httpx refuses them.
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, check.trim(value)]));
}
