/** Who is calling: a client's settings, and a trace's on top of them. */

import type { Maybe } from "./arguments.js";
import * as check from "./arguments.js";
import { asId, mintId, SPAN_ID_LENGTH, TRACE_ID_LENGTH } from "./ids.js";
import * as urls from "./urls.js";

const WORKFLOW = /^[a-z0-9_-]{1,96}$/;

export interface Settings {
  apiKey: string;
  baseUrl: string;
  agent: string;
  /** Defaults to `CAVE_WORKFLOW`, else to `unlabeled-workflow`. */
  defaultWorkflow?: Maybe<string>;
  /** Defaults to `metadata`. */
  retention?: Maybe<string>;
  user?: Maybe<string>;
  controlUrl?: Maybe<string>;
  /** The deadline of each whole call: by default 30 s, or 300 s for `compress` and model calls. */
  timeoutMs?: Maybe<number>;
}

export interface Config {
  readonly apiKey: string;
  readonly baseUrl: string;
  readonly agent: string;
  readonly workflow: string;
  readonly retention: string;
  readonly user: string | null;
  readonly timeoutMs: number | null;
  readonly traceId?: string;
  readonly spanId?: string;
}

export type TracedConfig = Required<Config>;

export function checkedConfig(settings: Partial<Settings>): Config {
  check.optional(urls.baseUrl, settings.controlUrl, "controlUrl");
  return {
    apiKey: check.trim(check.nonBlankHeaderValue(settings.apiKey, "apiKey")),
    baseUrl: urls.baseUrl(settings.baseUrl, "baseUrl"),
    agent: check.nonBlankHeaderValue(settings.agent, "agent"),
    workflow: check.headerValue(settings.defaultWorkflow ?? ambientWorkflow(), "defaultWorkflow"),
    retention: check.headerValue(settings.retention ?? "metadata", "retention"),
    user: check.optional(check.headerValue, settings.user, "user"),
    timeoutMs: check.timeout(settings.timeoutMs),
  };
}

export function tracedConfig(
  config: Config,
  trace: { workflow?: unknown; traceId?: unknown; spanId?: unknown },
): TracedConfig {
  return {
    ...config,
    workflow: check.headerValue(trace.workflow ?? config.workflow, "workflow"),
    traceId: asId(trace.traceId, TRACE_ID_LENGTH) ?? mintId(TRACE_ID_LENGTH),
    spanId: asId(trace.spanId, SPAN_ID_LENGTH) ?? mintId(SPAN_ID_LENGTH),
  };
}

function ambientWorkflow(): string {
  const workflow = (process.env.CAVE_WORKFLOW ?? "").toLowerCase();
  return WORKFLOW.test(workflow) ? workflow : "unlabeled-workflow";
}
