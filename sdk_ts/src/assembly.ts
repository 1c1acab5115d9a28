/** Lays prompt slots out as a provider's request, with the cacheable part first. */

import * as check from "./arguments.js";
import { InvalidArgumentError } from "./errors.js";
import { canonical, hashable, type Json, type JsonObject, present, sha256 } from "./json.js";
import type { SlotLedger } from "./slot-ledger.js";

export const ASSEMBLY_HEADER = "x-cave-assembly";

const STABILITIES = ["stable", "session", "volatile"] as const;
const CACHE_HINTS = ["gateway", "self", "none"] as const;

/** One part of a prompt. Stable and session slots form the cacheable prefix. */
export interface Slot {
  id: string;
  stability: (typeof STABILITIES)[number];
  content: unknown;
}

export interface AssembleOptions {
  provider: string;
  model: string;
  sessionId: string;
  slots: readonly Slot[];
  /** Who marks the cache breakpoints. Defaults to `gateway`. */
  emitCacheHints?: check.Maybe<(typeof CACHE_HINTS)[number]>;
}

/** A request body, and facts about its prefix. */
export interface Assembly {
  request: JsonObject;
  headers: Record<string, string>;
  prefixHash: string;
  breakpoints: string[];
  stableTokens: number;
  tokenBasis: "estimated_bytes_div_4";
  basis: "inferred";
  volatileBelowBreakpoint: boolean;
}

type CheckedSlot = { id: string; stability: Slot["stability"]; content: Json };

interface Prompt {
  model: string;
  slots: CheckedSlot[];
  prefix: CheckedSlot[];
  tools: Json;
  system: string[];
  volatile: string[];
}

type Layout = [request: JsonObject, hashedPrefix: string, breakpoints: string[]];

export function assemble(ledger: SlotLedger, options: AssembleOptions): Assembly {
  const given = check.keywords(options, ["provider", "model", "sessionId", "slots", "emitCacheHints"]);
  const layOut =
    LAYOUTS.get(check.trim(check.nonBlank(given.provider, "provider")).toLowerCase()) ?? layOutOther;
  const session = check.nonBlank(given.sessionId, "sessionId");
  const prompt = promptOf(check.nonBlank(given.model, "model"), given.slots);
  const ownHints = check.choice(given.emitCacheHints ?? "gateway", "emitCacheHints", CACHE_HINTS) === "self";

  const [request, prefix, breakpoints] = layOut(prompt, ownHints);
  const prefixHash = sha256(prefix);
  ledger.record(session, prompt.prefix);
  return {
    request,
    headers: { [ASSEMBLY_HEADER]: `v1;slots=${prompt.slots.length};prefix=${prefixHash.slice(0, 12)};vbb=1` },
    prefixHash,
    breakpoints,
    stableTokens: Math.ceil(Buffer.byteLength(prefix) / 4),
    tokenBasis: "estimated_bytes_div_4",
    basis: "inferred",
    volatileBelowBreakpoint: true,
  };
}

function promptOf(model: string, given: readonly Slot[] | undefined): Prompt {
  const slots = check.sequence(given, "slots").map((slot, index) => slotOf(slot, `slots[${index}]`));
  const ids = slots.map((slot) => slot.id);
  check.distinct(ids, "Slot ids");
  slots.sort((a, b) => STABILITIES.indexOf(a.stability) - STABILITIES.indexOf(b.stability));
  const prefix = slots.filter((slot) => slot.stability !== "volatile");
  const tools = prefix.find((slot) => slot.id === "tools" && Array.isArray(slot.content));
  return {
    model,
    slots,
    prefix,
    tools: tools?.content ?? null,
    system: prefix.filter((slot) => slot !== tools).map(textOf),
    volatile: slots.slice(prefix.length).map(textOf),
  };
}

function slotOf(value: unknown, name: string): CheckedSlot {
  const slot = check.mapping(value, name);
  if (slot.content === undefined) throw new InvalidArgumentError(`${name}.content is required.`);
  return {
    id: check.nonBlank(slot.id, `${name}.id`),
    stability: check.choice(slot.stability, `${name}.stability`, STABILITIES),
    content: hashable(slot.content, `${name}.content`),
  };
}

function textOf({ content }: CheckedSlot): string {
  return typeof content === "string" ? content : canonical(content);
}

function blocks(texts: string[]): Json[] {
  return texts.map((text) => ({ type: "text", text }));
}

function layOutAnthropic({ model, tools, system, volatile }: Prompt, ownHints: boolean): Layout {
  const request = present<Json>({ model, tools, system: system.length > 0 ? blocks(system) : null });
  const prefix = canonical(request);
  request.messages = volatile.length > 0 ? [{ role: "user", content: blocks(volatile) }] : [];
  for (const part of ownHints ? ["tools", "system"] : []) {
    const entries = (request[part] ?? []) as Json[];
    const last = entries.at(-1);
    if (check.isRecord(last)) {
      request[part] = entries.with(-1, { ...last, cache_control: { type: "ephemeral" } });
      return [request, prefix, [`${part}[${entries.length - 1}]`]];
    }
  }
  return [request, prefix, []];
}

function layOutOpenAI(prompt: Prompt, ownHints: boolean): Layout {
  const system = prompt.system.join("\n\n");
  const messages = [
    ...(system ? [{ role: "system", content: system }] : []),
    ...prompt.volatile.map((content) => ({ role: "user", content })),
  ];
  const request = present<Json>({ model: prompt.model, tools: prompt.tools, messages });
  const cached = [prompt.tools, system || null].filter((part) => part !== null).map(canonical);
  const prefix = [`model=${prompt.model}`, ...cached].join("\0");
  if (ownHints && cached.length > 0) {
    return [{ ...request, prompt_cache_key: sha256(prefix).slice(0, 32) }, prefix, ["prompt_cache_key"]];
  }
  return [request, prefix, []];
}

function layOutOther({ model, slots, prefix }: Prompt): Layout {
  return [{ model, slots }, canonical(prefix), []];
}

const LAYOUTS = new Map([
  ["anthropic", layOutAnthropic],
  ["openai", layOutOpenAI],
]);
