/** Fits context items to a token budget, and keeps them all whenever the reply is in doubt. */

import { isDeepStrictEqual } from "node:util";
import type { Maybe } from "./arguments.js";
import * as check from "./arguments.js";
import {
  CALL_OPTIONS,
  type Call,
  type CallOptions,
  pick,
  replyObject,
  type Settled,
  ShapeError,
} from "./call.js";
import { type Json, type JsonObject, present } from "./json.js";

/** A candidate for the context window. Any other properties stay with the caller. */
export interface ContextItem {
  id: string;
  text: string;
  tokens?: Maybe<number>;
  timestamp?: Maybe<string>;
  priority?: Maybe<number>;
  pin?: Maybe<boolean>;
}

export interface PackOptions<T extends ContextItem = ContextItem> extends CallOptions {
  items: readonly T[];
  maxTokens: number;
  reserveTokens?: Maybe<number>;
  now?: Maybe<string>;
  recencyHalfLifeMs?: Maybe<number>;
  recencyWeight?: Maybe<number>;
  errorBoost?: Maybe<number>;
}

const PACK_OPTIONS = [
  "items",
  "maxTokens",
  "reserveTokens",
  "now",
  "recencyHalfLifeMs",
  "recencyWeight",
  "errorBoost",
  ...CALL_OPTIONS,
] as const;

/** The caller's own items that fit. After a failure: all of them, with every counter at zero. */
export interface ContextPack<T extends ContextItem = ContextItem> {
  items: T[];
  tokensUsed: number;
  tokensBefore: number;
  tokensSaved: number;
  deferredCount: number;
  deferredIds: string[];
  basis: "inferred";
}

export function packCall<T extends ContextItem>(
  query: unknown,
  packOptions: PackOptions<T>,
): Call<ContextPack<T>> | Settled<ContextPack<T>> {
  const given = check.keywords(packOptions, PACK_OPTIONS);
  const own = check.sequence(given.items, "items");
  const wire = own.map((item, index) => wireItem(item, `items[${index}]`));
  const options = {
    max_tokens: check.asCount(given.maxTokens),
    reserve_tokens: check.asCount(given.reserveTokens),
    now: check.optional(check.string, given.now, "now"),
    recency_half_life_ms: check.optional(check.count, given.recencyHalfLifeMs, "recencyHalfLifeMs"),
    recency_weight: check.optional(check.number, given.recencyWeight, "recencyWeight"),
    error_boost: check.optional(check.number, given.errorBoost, "errorBoost"),
  };
  const body = { query: check.string(query, "query"), items: wire, options: present<Json>(options) };

  const byId = new Map(own.filter((item) => check.isNonBlank(item.id)).map((item) => [item.id, item]));
  const badReserve = !check.isAbsent(given.reserveTokens) && options.reserve_tokens === null;
  if (!options.max_tokens || badReserve || byId.size < own.length) return { result: unpacked(own) };
  return {
    method: "POST",
    path: "/sdk/v1/context/pack",
    parse: (reply) => parse(byId, reply),
    body,
    fallback: () => unpacked(own),
  };
}

function unpacked<T extends ContextItem>(items: T[]): ContextPack<T> {
  return {
    items,
    tokensUsed: 0,
    tokensBefore: 0,
    tokensSaved: 0,
    deferredCount: 0,
    deferredIds: [],
    basis: "inferred",
  };
}

function wireItem(value: unknown, name: string): JsonObject {
  const item = check.mapping(value, name);
  return present<Json>({
    id: check.isNonBlank(item.id) ? check.string(item.id, `${name}.id`) : null,
    text: check.string(item.text, `${name}.text`),
    tokens: check.optional(check.count, item.tokens, `${name}.tokens`),
    timestamp: check.optional(check.string, item.timestamp, `${name}.timestamp`),
    priority: check.optional(check.number, item.priority, `${name}.priority`),
    pin: check.optional(check.boolean, item.pin, `${name}.pin`),
  });
}

function parse<T extends ContextItem>(byId: Map<string, T>, reply: Json): ContextPack<T> {
  const report = replyObject(reply);
  const kept = pick(byId, report.items, "id");
  const deferredIds = [...byId.keys()].filter((id) => !kept.has(id));
  const used = check.asCount(report.tokens_used);
  const before = check.asCount(report.tokens_before);
  const saved = check.asCount(report.tokens_saved);
  if (used === null || before === null || saved === null || used + saved !== before) {
    throw new ShapeError("has token counts that do not add up");
  }
  const deferredCount = check.asCount(report.deferred_count);
  if (!isDeepStrictEqual(report.deferred_ids, deferredIds) || deferredCount !== deferredIds.length) {
    throw new ShapeError("does not account for the deferred items");
  }
  return {
    items: [...kept.values()],
    tokensUsed: used,
    tokensBefore: before,
    tokensSaved: saved,
    deferredCount,
    deferredIds,
    basis: "inferred",
  };
}
