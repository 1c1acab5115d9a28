/** Builds a span under the OpenTelemetry conventions for generative AI. */

import type { Maybe } from "./arguments.js";
import * as check from "./arguments.js";
import type { Config } from "./config.js";
import { asId, mintId, SPAN_ID_LENGTH, TRACE_ID_LENGTH } from "./ids.js";
import { type JsonObject, plainObject, present } from "./json.js";
import { keyValues } from "./otlp.js";

const COST = "gen_ai.usage.cost_usd";
const RESERVED_PREFIX = "cave.";
const RESERVED_KEYS = [
  "gen_ai.usage.input_tokens",
  "gen_ai.usage.output_tokens",
  "gen_ai.usage.cached_tokens",
  "gen_ai.usage.cache_read.input_tokens",
  COST,
];
const KIND_CLIENT = 3;

/** The options of `recordSpan`. */
export interface SpanOptions {
  traceId?: Maybe<string>;
  spanId?: Maybe<string>;
  parentSpanId?: Maybe<string>;
  kind?: Maybe<number>;
  status?: Maybe<"ok" | "error" | 1 | 2>;
  startTimeNs?: Maybe<bigint | number>;
  endTimeNs?: Maybe<bigint | number>;
  operation?: Maybe<string>;
  provider?: Maybe<string>;
  model?: Maybe<string>;
  responseModel?: Maybe<string>;
  toolName?: Maybe<string>;
  inputTokens?: Maybe<number>;
  outputTokens?: Maybe<number>;
  cacheReadTokens?: Maybe<number>;
  costUsd?: Maybe<number>;
  attributes?: Maybe<object>;
}

const SPAN_OPTIONS = [
  "traceId",
  "spanId",
  "parentSpanId",
  "kind",
  "status",
  "startTimeNs",
  "endTimeNs",
  "operation",
  "provider",
  "model",
  "responseModel",
  "toolName",
  "inputTokens",
  "outputTokens",
  "cacheReadTokens",
  "costUsd",
  "attributes",
] as const;

/** The ids of a recorded span, for use as another's parent. */
export interface SpanIds {
  traceId: string;
  spanId: string;
}

export function buildSpan(
  config: Config,
  name: unknown,
  spanOptions: SpanOptions | undefined,
): JsonObject & SpanIds {
  const options = check.keywords(spanOptions, SPAN_OPTIONS);
  const traceId = asId(options.traceId, TRACE_ID_LENGTH) ?? config.traceId ?? mintId(TRACE_ID_LENGTH);
  const parent = options.parentSpanId ?? (traceId === config.traceId ? config.spanId : null);
  const end = nanoseconds(options.endTimeNs ?? BigInt(Date.now()) * 1_000_000n, "endTimeNs");
  const start = check.optional(nanoseconds, options.startTimeNs, "startTimeNs") ?? end;
  return {
    traceId,
    spanId: asId(options.spanId, SPAN_ID_LENGTH) ?? mintId(SPAN_ID_LENGTH),
    parentSpanId: asId(parent, SPAN_ID_LENGTH) ?? "",
    name: check.nonBlank(name, "name"),
    kind: Number(check.integer(options.kind ?? KIND_CLIENT, "kind", 0, 5)),
    startTimeUnixNano: start,
    endTimeUnixNano: end,
    attributes: keyValues(attributesOf(config, options), [COST]),
    status: { code: statusCode(options.status) },
  };
}

function attributesOf(config: Config, options: SpanOptions): JsonObject {
  const text = (name: keyof SpanOptions) => check.optional(check.string, options[name], name);
  const tokens = (name: keyof SpanOptions) => check.optional(check.count, options[name], name);

  const given = present(plainObject(options.attributes ?? {}, "attributes"));
  const own = Object.fromEntries(Object.entries(given).filter(([key]) => !isReserved(key)));
  const standard = {
    "gen_ai.operation.name": text("operation"),
    "gen_ai.provider.name": text("provider"),
    "gen_ai.request.model": text("model"),
    "gen_ai.response.model": text("responseModel") ?? text("model"),
    "gen_ai.tool.name": text("toolName"),
    "gen_ai.usage.input_tokens": tokens("inputTokens"),
    "gen_ai.usage.output_tokens": tokens("outputTokens"),
    "gen_ai.usage.cache_read.input_tokens": tokens("cacheReadTokens"),
    [COST]: check.optional(check.number, options.costUsd, "costUsd"),
    "cave.agent": config.agent,
    "cave.workflow": config.workflow,
  };
  // The first spread fixes the order, and the last lets the caller's value win.
  return { ...own, ...standard, ...own };
}

function isReserved(key: string): boolean {
  return RESERVED_KEYS.includes(key) || key.startsWith(RESERVED_PREFIX);
}

function nanoseconds(value: unknown, name: string): string {
  return String(check.integer(value, name, 0, 2n ** 64n - 1n));
}

function statusCode(status: unknown): number {
  if (check.isAbsent(status) || status === "ok" || check.asCount(status) === 1) return 1;
  if (status === "error" || check.asCount(status) === 2) return 2;
  throw check.refusal("status", "ok (1) or error (2)", status);
}
