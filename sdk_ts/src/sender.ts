/** Runs calls for one client or trace. */

import { debuglog } from "node:util";
import * as check from "./arguments.js";
import type { Call, CallOptions, Settled } from "./call.js";
import type { Config } from "./config.js";
import { GatewayError } from "./errors.js";
import { Exchange } from "./exchange.js";
import type { Transport } from "./transport.js";

const debug = debuglog("cave-sdk");

/** Holds the key in the open: keep it in `#private` fields, which no inspection reaches. */
export class Sender<C extends Config = Config> {
  readonly config: C;
  readonly transport: Transport;

  constructor(config: C, transport: Transport) {
    this.config = config;
    this.transport = transport;
  }

  async send<T>(call: Call<T> | Settled<T>, options: check.Maybe<CallOptions>): Promise<T> {
    const timeoutMs = check.timeout(options?.timeoutMs);
    const signal = check.signal(options?.signal);
    if ("result" in call) return call.result;
    const exchange = new Exchange(this.config, call, timeoutMs);
    try {
      return exchange.finish(await this.transport.perform(exchange, signal));
    } catch (error) {
      return fallBack(call, error);
    }
  }
}

function fallBack<T>(call: Call<T>, error: unknown): T {
  if (!(error instanceof GatewayError) || call.fallback === undefined) throw error;
  debug("Carrying on after %s", error.message);
  return call.fallback();
}
