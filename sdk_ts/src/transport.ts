/** Carries an exchange over the network within its deadline. */

import { GatewayError } from "./errors.js";
import type { Exchange } from "./exchange.js";

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

// Node's `fetch` has limits of its own, which can end a call before its deadline does.
const FETCH_TIMEOUT = /^UND_ERR_(?:CONNECT|HEADERS|BODY)_TIMEOUT$/;

export class Transport {
  readonly #fetch: Fetch | null;
  #closed = false;

  constructor(fetch: Fetch | null) {
    this.#fetch = fetch;
  }

  /** Feed the reply to `exchange` and return its status. */
  async perform(exchange: Exchange<unknown>, signal: AbortSignal | null): Promise<number> {
    if (this.#closed) throw exchange.connectionFailed("the client is closed");
    signal?.throwIfAborted();
    const abandoned = new AbortController();
    // Raced with the request, so that the deadline holds even for a `fetch` that ignores its signal.
    const interruption = new Promise<never>((_, reject) => {
      abandoned.signal.addEventListener("abort", () => reject(abandoned.signal.reason));
    });
    const cancel = () => abandoned.abort(signal?.reason);
    const timer = setTimeout(() => abandoned.abort(exchange.timedOut()), exchange.timeoutMs);
    signal?.addEventListener("abort", cancel);
    try {
      return await Promise.race([interruption, this.#stream(exchange, abandoned.signal)]);
    } catch (error) {
      throw abandoned.signal.aborted ? abandoned.signal.reason : gatewayError(exchange, error);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", cancel);
    }
  }

  close(): void {
    this.#closed = true;
  }

  async #stream(exchange: Exchange<unknown>, signal: AbortSignal): Promise<number> {
    const { url, method, headers, content: body } = exchange;
    const response = await (this.#fetch ?? fetch)(url, { method, headers, body, redirect: "manual", signal });
    for await (const chunk of response.body ?? []) {
      signal.throwIfAborted();
      exchange.receive(response.status, chunk);
    }
    return response.status;
  }
}

/** Causes are not chained, because a protocol error quotes the peer, who may have echoed a key. */
function gatewayError(exchange: Exchange<unknown>, error: unknown): GatewayError {
  if (error instanceof GatewayError) return error;
  const cause = (error instanceof Error && error.cause) || error;
  const { code, message } = Object(cause);
  return FETCH_TIMEOUT.test(code)
    ? exchange.timedOut()
    : exchange.connectionFailed(String(message || code || cause));
}
