/** Buffers spans until they are exported. */

import * as check from "./arguments.js";
import { CALL_OPTIONS, type CallOptions } from "./call.js";
import type { JsonObject } from "./json.js";
import { exportCall } from "./otlp.js";
import type { Sender } from "./sender.js";
import { buildSpan, type SpanIds, type SpanOptions } from "./spans.js";

const MAX_SPANS = 10_000;

export interface ExporterOptions {
  /** Defaults to the agent. */
  serviceName?: check.Maybe<string>;
  /** Defaults to 10,000. */
  maxSpans?: check.Maybe<number>;
}

/** Made by `Cave.exporter` or `Trace.exporter`. */
export class Exporter {
  readonly #sender: Sender;
  readonly #serviceName: string;
  readonly #maxSpans: number;
  #spans: JsonObject[] = [];
  #dropped = 0;

  constructor(sender: Sender, options: ExporterOptions | undefined) {
    const { serviceName, maxSpans } = check.keywords(options, ["serviceName", "maxSpans"]);
    this.#sender = sender;
    this.#serviceName = check.string(serviceName ?? sender.config.agent, "serviceName");
    this.#maxSpans = check.positiveCount(maxSpans ?? MAX_SPANS, "maxSpans");
  }

  /** How many spans wait for the next export. */
  get pending(): number {
    return this.#spans.length;
  }

  /** How many spans were discarded, oldest first, to stay within `maxSpans`. */
  get dropped(): number {
    return this.#dropped;
  }

  /** Add a span to the buffer. Nothing is sent. */
  recordSpan(name: string, options?: SpanOptions): SpanIds {
    const span = buildSpan(this.#sender.config, name, options);
    this.#spans.push(span);
    this.#dropExcess();
    return { traceId: span.traceId, spanId: span.spanId };
  }

  /** Send the buffered spans. On any failure they go back to the front of the buffer. */
  async export(options?: CallOptions): Promise<JsonObject> {
    const given = check.keywords(options, CALL_OPTIONS);
    const spans = this.#spans.splice(0);
    try {
      return await this.#sender.send(exportCall(this.#serviceName, this.#sender.config.agent, spans), given);
    } catch (error) {
      this.#spans = spans.concat(this.#spans);
      this.#dropExcess();
      throw error;
    }
  }

  #dropExcess(): void {
    const excess = this.#spans.length - this.#maxSpans;
    if (excess > 0) this.#dropped += this.#spans.splice(0, excess).length;
  }
}
