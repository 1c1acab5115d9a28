/** Asks the gateway which tools of a catalog suit a query. */

import type { Maybe } from "./arguments.js";
import * as check from "./arguments.js";
import { CALL_OPTIONS, type Call, type CallOptions, pick, replyObject, replyString } from "./call.js";
import { type Json, type JsonObject, plainObject, present } from "./json.js";

/** An entry in a catalog. Any other properties stay with the caller. */
export interface Tool {
  name: string;
  description?: Maybe<string>;
  inputSchema?: Maybe<object>;
  readOnly?: Maybe<boolean>;
  idempotent?: Maybe<boolean>;
  alwaysLoad?: Maybe<boolean>;
}

export interface SearchOptions extends CallOptions {
  context?: Maybe<string>;
  maxTools?: Maybe<number>;
  sessionId?: Maybe<string>;
  ranker?: Maybe<string>;
}

export const SEARCH_OPTIONS = ["context", "maxTools", "sessionId", "ranker", ...CALL_OPTIONS] as const;

/** The caller's own tools, best first, and the schema tokens saved by leaving out the rest. */
export interface ToolSearch<T extends Tool = Tool> {
  tools: T[];
  sentSchemaTokens: number;
  fullSchemaTokens: number;
  savedTokens: number;
  reductionPct: number;
  deferredCount: number;
  method: string;
  tokenBasis: string;
  sessionId: string | null;
  basis: "inferred";
}

/** A checked catalog: the caller's tools by name, and their form on the wire. */
export class Catalog<T extends Tool> {
  readonly wire: JsonObject[];
  readonly tools: Map<string, T>;

  constructor(catalog: readonly T[] | undefined) {
    const tools = check.sequence(catalog, "catalog");
    this.wire = tools.map((tool, index) => wireTool(tool, `catalog[${index}]`));
    const names = tools.map((tool) => tool.name);
    check.distinct(names, "Tool names");
    this.tools = new Map(tools.map((tool) => [tool.name, tool]));
  }
}

export function searchCall<T extends Tool>(
  catalog: Catalog<T>,
  query: unknown,
  options: SearchOptions,
): Call<ToolSearch<T>> {
  const body = present<Json>({
    tools: catalog.wire,
    query: check.string(query, "query"),
    context: check.optional(check.string, options.context, "context"),
    max_tools: check.optional(check.positiveCount, options.maxTools, "maxTools"),
    session_id: check.optional(check.string, options.sessionId, "sessionId"),
    ranker: check.optional(check.string, options.ranker, "ranker"),
  });
  return { method: "POST", path: "/sdk/v1/tool-search", parse: (reply) => parse(catalog, reply), body };
}

function wireTool(value: unknown, name: string): JsonObject {
  const tool = check.mapping(value, name);
  return present<Json>({
    name: check.nonBlank(tool.name, `${name}.name`),
    description: check.optional(check.string, tool.description, `${name}.description`),
    input_schema: check.optional(plainObject, tool.inputSchema, `${name}.inputSchema`),
    read_only: check.optional(check.boolean, tool.readOnly, `${name}.readOnly`),
    idempotent: check.optional(check.boolean, tool.idempotent, `${name}.idempotent`),
    always_load: check.optional(check.boolean, tool.alwaysLoad, `${name}.alwaysLoad`),
  });
}

function parse<T extends Tool>(catalog: Catalog<T>, reply: Json): ToolSearch<T> {
  const report = replyObject(reply);
  let sent = check.asCount(report.sent_schema_tokens);
  let full = check.asCount(report.full_schema_tokens);
  if (sent === null || full === null || sent > full) sent = full = 0;
  return {
    tools: [...pick(catalog.tools, report.tools, "name").values()],
    sentSchemaTokens: sent,
    fullSchemaTokens: full,
    savedTokens: full - sent,
    reductionPct: percent(BigInt(full - sent), BigInt(full)),
    deferredCount: check.asCount(report.deferred_count) ?? 0,
    method: replyString(report.method, "unknown"),
    tokenBasis: replyString(report.token_basis, "unavailable"),
    sessionId: replyString(report.session_id, null),
    basis: "inferred",
  };
}

/** Rounded half up to one decimal, in integers: a float would put some ties on the wrong side. */
function percent(part: bigint, whole: bigint): number {
  return whole ? Number((2000n * part + whole) / (2n * whole)) / 10 : 0;
}
