/** A trace: calls that carry one trace id, parent span and workflow. */

import type { Maybe } from "./arguments.js";
import * as check from "./arguments.js";
import { Artifacts } from "./artifacts.js";
import { CALL_OPTIONS, type CallOptions } from "./call.js";
import { type CheckpointOptions, checkpointCall, type Expansion, expandCall } from "./checkpoints.js";
import type { TracedConfig } from "./config.js";
import { ToolEvents, type ToolOptions } from "./events.js";
import { Exporter, type ExporterOptions } from "./exporter.js";
import { type JsonObject, plainObject } from "./json.js";
import { ModelRoutes } from "./models.js";
import type { Sender } from "./sender.js";

export interface TraceOptions {
  workflow?: Maybe<string>;
  tags?: Maybe<object>;
  traceId?: Maybe<string>;
  spanId?: Maybe<string>;
}

/** Made by `Cave.trace`. It needs no closing. */
export class Trace extends ModelRoutes {
  readonly workflow: string;
  readonly tags: JsonObject;
  readonly traceId: string;
  readonly spanId: string;
  readonly artifacts: Artifacts;
  readonly #sender: Sender;
  readonly #events: ToolEvents;

  constructor(sender: Sender<TracedConfig>, tags: unknown) {
    super(sender);
    this.workflow = sender.config.workflow;
    this.tags = plainObject(tags ?? {}, "tags");
    this.traceId = sender.config.traceId;
    this.spanId = sender.config.spanId;
    this.artifacts = new Artifacts(sender);
    this.#sender = sender;
    this.#events = new ToolEvents(this.workflow, this.tags);
  }

  /** Store `messages`, and return the gateway's receipt. */
  async checkpoint(messages: readonly unknown[], options?: CheckpointOptions): Promise<JsonObject> {
    const given = check.keywords(options, ["options", ...CALL_OPTIONS]);
    return this.#sender.send(checkpointCall(this.workflow, messages, given.options), given);
  }

  /** Fetch a checkpoint, with its `messages`. */
  async expand(sourceRef: string, options?: CallOptions): Promise<Expansion> {
    return this.#sender.send(expandCall(sourceRef), check.keywords(options, CALL_OPTIONS));
  }

  /** Run `fn` and report it. Its value or error reaches you even if the report fails. */
  async tool<T>(name: string, fn: () => T | PromiseLike<T>, options?: ToolOptions): Promise<T> {
    const event = this.#events.start(name, fn, options);
    let value: T;
    try {
      value = await fn();
    } catch (error) {
      await this.#sender.send(event("error"), options);
      throw error;
    }
    await this.#sender.send(event("ok"), options);
    return value;
  }

  /** Make an exporter whose spans are, by default, children of this trace's span. */
  exporter(options?: ExporterOptions): Exporter {
    return new Exporter(this.#sender, options);
  }
}
