/** The data behind an outcome, with credentials masked. Only `explain` puts it in a report. */

import { references } from "./binding.js";
import { captured, cookies, unquoted } from "./captures.js";
import type { Credentials } from "./credentials.js";
import type { Description } from "./description.js";
import type { Exchange, Trace } from "./execution.js";
import { after, MASK, Mask } from "./masking.js";
import { FORM, MULTIPART, mediaType } from "./media-types.js";
import type { Step } from "./model.js";
import { readJson } from "./responses.js";
import { declaredSlots } from "./security.js";
import { MISSING, pointerKeys, type Value } from "./values.js";
import type { Evidence, Reply } from "./verdicts.js";

// These say nothing of the behavior, and would make each explanation differ from the last.
const NOISE = ["connection", "content-length", "date", "keep-alive", "server", "transfer-encoding"];
const PAIR = /([^?&=#]+)=([^&#]*)/g;
const PART = /form-data; name="([^"]*)"[^\r]*(?:\r\n[^\r]+)*\r\n\r\n(.*?)\r\n--[0-9a-f]{32}/gs;

export type Message = { headers: Record<string, string>; body?: Value };
type Shown = {
  step: string;
  request: Message & { method: string; target: string };
  response: (Message & { status: number }) | null;
};

/** `expected` or `actual` is left out if there is no such value: missing is not null. */
export interface Explanation {
  pointer?: string | null;
  op?: string | null;
  expected?: Value;
  actual?: Value;
  exchanges: Shown[];
}

export function explain(
  trace: Trace,
  steps: readonly Step[],
  description: Description,
  credentials: Credentials,
): Explanation {
  const keys = [...declaredSlots(description.root).values()].map((slot) => slot.name);
  const mask = new Mask(credentials.spellings(), keys);
  mask.add(after(":", credentials.token));
  const signing = steps.flatMap((step) => signingNames(step, mask));
  const exchanges = trace.exchanges.map(shown);
  mask.learn(exchanges);
  for (const exchange of trace.exchanges) learnCaptures(exchange, signing, mask);
  const evidence = trace.evidence && shownEvidence(trace.evidence, mask);
  return { ...evidence, exchanges: exchanges.map((exchange) => masked(exchange, mask)) };
}

/** The captures that are credentials: named so, or sent as one. */
function signingNames(step: Step, mask: Mask): string[] {
  const inputs = [...step.headers, ...Object.entries(step.source.parameters ?? {})];
  const sent = inputs.flatMap(([key, value]) => (mask.covers(key) ? references(value, "") : []));
  return [...sent, ...step.captures.filter((name) => mask.covers(name))];
}

function learnCaptures({ step, request, reply }: Exchange, signing: string[], mask: Mask): void {
  if (reply) {
    mask.add([...cookies(reply.headers).values()]);
    const body = readJson(reply.body, reply.contentType);
    for (const [name, source] of Object.entries(step.source.capture ?? {})) {
      if (signing.includes(name)) mask.add(captured(source, reply.headers, body));
    }
  }
  mask.add((request.headers.cookie ?? "").split(";").map((pair) => after("=", pair)));
  mask.learn(formPairs(request.target).map(([name, value]) => ({ [name]: value })));
}

function shownEvidence(
  { expected, actual, pointer, op }: Evidence,
  mask: Mask,
): Omit<Explanation, "exchanges"> {
  const isSecret = pointerKeys(pointer ?? "").some((key) => mask.covers(key));
  const values = Object.entries({ expected, actual }).filter(([, value]) => value !== MISSING) as [
    string,
    Value,
  ][];
  // What a schema expects is the description's, and no secret.
  const isHidden = (key: string) => isSecret && (key === "actual" || op !== undefined);
  mask.learn([expected, actual]);
  mask.add(values.filter(([key]) => isHidden(key)).map(([, value]) => value));
  return {
    pointer: pointer === undefined ? null : mask.text(pointer),
    op: op ?? null,
    ...Object.fromEntries(values.map(([key, value]) => [key, isHidden(key) ? MASK : mask.apply(value)])),
  };
}

function shown({ step, request, reply }: Exchange): Shown {
  const { method, target, headers } = request;
  const body = shownBody(request.body ?? new Uint8Array(), headers["content-type"] ?? null);
  return {
    step: step.id,
    request: { method, target, headers, ...body },
    response: reply ? shownReply(reply) : null,
  };
}

function shownReply({ status, headers, contentType, body }: Reply): Shown["response"] {
  const kept = [...headers].filter(([name]) => !NOISE.includes(name));
  const joined = Object.fromEntries(kept.map(([name, values]) => [name, values.join(", ")]));
  return { status, headers: joined, ...shownBody(body, contentType) };
}

/** JSON and forms as values, so that their fields have names to be masked by. */
function shownBody(content: Uint8Array, contentType: string | null): { body?: Value } {
  const value = readJson(content, contentType);
  if (value !== MISSING) return { body: value };
  const [text, media] = [Buffer.from(content).toString(), mediaType(contentType ?? "")];
  const parts = media === MULTIPART ? [...text.matchAll(PART)].map((found) => found.slice(1)) : [];
  const fields = new Map<string, string[]>();
  for (const [name = "", item = ""] of media === FORM ? formPairs(text) : parts) {
    fields.set(name, [...(fields.get(name) ?? []), item]);
  }
  const form = Object.fromEntries(
    [...fields].map(([name, items]) => [name, items.length > 1 ? items : items.join()]),
  );
  return content.length > 0 ? { body: fields.size > 0 ? form : text } : {};
}

function formPairs(text: string): [string, string][] {
  return [...text.matchAll(PAIR)].map(([, name = "", value = ""]) => [unquoted(name), unquoted(value)]);
}

function masked({ step, request, response }: Shown, mask: Mask): Shown {
  const message = ({ headers, body }: Message): Message => ({
    headers: mask.apply(headers) as Message["headers"],
    ...(body !== undefined && { body: mask.apply(body) }),
  });
  const target = request.target.replace(PAIR, (pair, name) =>
    mask.covers(unquoted(name)) ? `${name}=${MASK}` : pair,
  );
  return {
    step,
    request: { method: request.method, target: mask.text(target), ...message(request) },
    response: response && { status: response.status, ...message(response) },
  };
}
