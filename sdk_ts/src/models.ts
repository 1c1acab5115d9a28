/** Model calls, passed through the gateway with their bodies unchanged. */

import type { Maybe } from "./arguments.js";
import * as check from "./arguments.js";
import { ASSEMBLY_HEADER, type Assembly } from "./assembly.js";
import { CALL_OPTIONS, type Call, type CallOptions, SLOW_TIMEOUT_MS, verbatim } from "./call.js";
import { UPSTREAM_KEY_HEADER } from "./exchange.js";
import { type Json, plainObject } from "./json.js";
import type { Sender } from "./sender.js";
import * as urls from "./urls.js";

/** The options of every model call. */
export interface ModelOptions extends CallOptions {
  upstreamKey?: Maybe<string>;
  toolSession?: Maybe<string>;
  assembly?: Maybe<Pick<Assembly, "headers">>;
  latencyClass?: Maybe<string>;
}

const MODEL_OPTIONS = ["upstreamKey", "toolSession", "assembly", "latencyClass", ...CALL_OPTIONS] as const;

/** The gateway's route to one provider. */
export class Provider {
  readonly prefix: string;
  readonly #sender: Sender;

  constructor(sender: Sender, prefix: string) {
    this.#sender = sender;
    this.prefix = prefix;
  }

  /** POST `body` to `path` under this provider's prefix, and return the parsed reply. */
  async raw(path: string, body: object, options?: ModelOptions): Promise<Json> {
    return this.#sender.send(modelCall(this.prefix, path, body, options), options);
  }
}

export class Endpoint {
  readonly #provider: Provider;
  readonly #path: string;

  constructor(provider: Provider, path: string) {
    this.#provider = provider;
    this.#path = path;
  }

  /** POST `body`, and return the parsed reply. */
  create(body: object, options?: ModelOptions): Promise<Json> {
    return this.#provider.raw(this.#path, body, options);
  }
}

/** Adds `responses.create` and `chat.completions.create`. */
export class OpenAIProvider extends Provider {
  readonly responses = new Endpoint(this, "/responses");
  readonly chat = { completions: new Endpoint(this, "/chat/completions") } as const;

  constructor(sender: Sender) {
    super(sender, "/openai/v1");
  }
}

/** The model calls that a client and a trace both offer. */
export class ModelRoutes {
  readonly openai: OpenAIProvider;
  readonly anthropic: Provider;
  readonly gemini: Provider;
  readonly vertex: Provider;
  readonly #root: Provider;

  constructor(sender: Sender) {
    this.#root = new Provider(sender, "");
    this.openai = new OpenAIProvider(sender);
    this.anthropic = new Provider(sender, "/anthropic");
    this.gemini = new Provider(sender, "/gemini");
    this.vertex = new Provider(sender, "/vertex");
  }

  /** POST `body` to any gateway path, such as a Bedrock route, and return the parsed reply. */
  raw(path: string, body: object, options?: ModelOptions): Promise<Json> {
    return this.#root.raw(path, body, options);
  }
}

function modelCall(
  prefix: string,
  path: unknown,
  body: unknown,
  options: ModelOptions | undefined,
): Call<Json> {
  const given = check.keywords(options, MODEL_OPTIONS);
  const headers = {
    [UPSTREAM_KEY_HEADER]: check.optional(check.headerValue, given.upstreamKey, "upstreamKey"),
    "x-cave-tool-session": check.optional(check.headerValue, given.toolSession, "toolSession"),
    [ASSEMBLY_HEADER]: check.optional(assemblyHeader, given.assembly, "assembly"),
    "x-cave-async": check.optional(asyncHeader, given.latencyClass, "latencyClass"),
  };
  return {
    method: "POST",
    path: prefix + urls.target(path, "path"),
    parse: verbatim,
    body: plainObject(body, "body"),
    headers,
    timeoutMs: SLOW_TIMEOUT_MS,
  };
}

function assemblyHeader(value: unknown, name: string): string {
  const headers = check.mapping(check.mapping(value, name).headers, `${name}.headers`);
  return check.headerValue(headers[ASSEMBLY_HEADER], `${name}.headers["${ASSEMBLY_HEADER}"]`);
}

function asyncHeader(value: unknown, name: string): string {
  return check.string(value, name) === "interactive" ? "false" : "true";
}
