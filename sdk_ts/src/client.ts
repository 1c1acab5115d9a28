/** The client. Its methods only choose a call and send it; the rules live with each call. */

import * as check from "./arguments.js";
import { type AssembleOptions, type Assembly, assemble } from "./assembly.js";
import { type BedrockEndpoint, type BedrockRoute, bedrockRoute } from "./bedrock.js";
import { type BreakerOptions, RetryLoopBreaker } from "./breaker.js";
import { CALL_OPTIONS, type CallOptions } from "./call.js";
import { type Compression, type CompressOptions, compressCall } from "./compression.js";
import { checkedConfig, type Settings, tracedConfig } from "./config.js";
import { type ContextItem, type ContextPack, type PackOptions, packCall } from "./context-pack.js";
import { Exporter, type ExporterOptions } from "./exporter.js";
import { Jobs } from "./jobs.js";
import type { JsonObject } from "./json.js";
import { ModelRoutes } from "./models.js";
import { planCall } from "./plan.js";
import { Sender } from "./sender.js";
import { SlotLedger } from "./slot-ledger.js";
import {
  Catalog,
  SEARCH_OPTIONS,
  type SearchOptions,
  searchCall,
  type Tool,
  type ToolSearch,
} from "./tool-search.js";
import { ToolSet, type ToolSetOptions } from "./tool-set.js";
import { Trace, type TraceOptions } from "./trace.js";
import { type Fetch, Transport } from "./transport.js";

export interface CaveOptions extends Settings {
  /** Used in place of the global `fetch`, to set a proxy or TLS options. */
  fetch?: check.Maybe<Fetch>;
}

const CAVE_OPTIONS = [
  "apiKey",
  "baseUrl",
  "agent",
  "defaultWorkflow",
  "retention",
  "user",
  "controlUrl",
  "timeoutMs",
  "fetch",
] as const;

/** A client of the gateway. */
export class Cave extends ModelRoutes {
  readonly jobs = new Jobs();
  readonly #sender: Sender;
  readonly #ledger = new SlotLedger();

  constructor(options: CaveOptions) {
    const given = check.keywords(options, CAVE_OPTIONS);
    check.optional(check.callable, given.fetch, "fetch");
    const sender = new Sender(checkedConfig(given), new Transport(given.fetch ?? null));
    super(sender);
    this.#sender = sender;
  }

  /**
   * Lay `slots` out as a request for `provider`, with the cacheable ones first.
   *
   * Throws `StabilityError` if a stable or session slot has changed within this session.
   */
  assemble(options: AssembleOptions): Assembly {
    return assemble(this.#ledger, options);
  }

  /** Say where the gateway serves a Bedrock endpoint, `runtime` by default. */
  bedrock(region: string, endpoint?: check.Maybe<BedrockEndpoint>): BedrockRoute {
    return bedrockRoute(region, endpoint);
  }

  /** Make a breaker that allows `threshold` identical calls in a row, 3 by default. */
  retryLoopBreaker(options?: BreakerOptions): RetryLoopBreaker {
    return new RetryLoopBreaker(options);
  }

  /** Open a trace. Nothing is sent, and ids that are missing or malformed are minted. */
  trace(options?: TraceOptions): Trace {
    const given = check.keywords(options, ["workflow", "tags", "traceId", "spanId"]);
    return new Trace(
      new Sender(tracedConfig(this.#sender.config, given), this.#sender.transport),
      given.tags,
    );
  }

  /** Ask which tools of `catalog` suit `query`. */
  async searchTools<T extends Tool>(
    query: string,
    options: SearchOptions & { catalog: readonly T[] },
  ): Promise<ToolSearch<T>> {
    const given = check.keywords(options, ["catalog", ...SEARCH_OPTIONS]);
    return this.#sender.send(searchCall(new Catalog(given.catalog), query, given), given);
  }

  /** Choose the tools to start with: `all`, or if `deferred`, the `alwaysLoad` ones and a few more. */
  tools<T extends Tool>(options: ToolSetOptions<T>): ToolSet<T> {
    return new ToolSet(this.#sender, options);
  }

  /** Compress `payload`. If the request fails or its report is in doubt, the output is `payload`. */
  async compress(payload: string, options?: CompressOptions): Promise<Compression> {
    return this.#sender.send(compressCall(payload, options), options);
  }

  /** Fetch the gateway's savings plan, as it was sent. */
  async plan(options?: CallOptions): Promise<JsonObject> {
    return this.#sender.send(planCall(), check.keywords(options, CALL_OPTIONS));
  }

  /** Choose the `items` that fit the budget. If that fails or does not add up, all are kept. */
  async packContext<T extends ContextItem>(query: string, options: PackOptions<T>): Promise<ContextPack<T>> {
    return this.#sender.send(packCall(query, options), options);
  }

  /** Make an OTLP exporter. */
  exporter(options?: ExporterOptions): Exporter {
    return new Exporter(this.#sender, options);
  }

  /** Refuse later requests, also from this client's traces and exporters. `fetch` owns the connections. */
  close(): void {
    this.#sender.transport.close();
  }
}
