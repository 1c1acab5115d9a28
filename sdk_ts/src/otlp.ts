/** The OTLP/JSON encoding of attributes and of an export request. */

import * as check from "./arguments.js";
import { type Call, replyObject, type Settled } from "./call.js";
import type { Json, JsonObject } from "./json.js";

const SCOPE = { name: "caveman-cloud", version: "1.0.0" };

export function exportCall(
  serviceName: string,
  agent: string,
  spans: JsonObject[],
): Call<JsonObject> | Settled<JsonObject> {
  if (spans.length === 0) return { result: { ok: true, spans_accepted: 0, spans_total: 0 } };
  const resource = { attributes: keyValues({ "service.name": serviceName, "cave.agent": agent }) };
  const body = { resourceSpans: [{ resource, scopeSpans: [{ scope: SCOPE, spans }] }] };
  return { method: "POST", path: "/v1/traces", parse: replyObject, body, auth: "api-key" };
}

/** Encode plain JSON data. Nulls are left out, and keys in `doubles` are doubles even when whole. */
export function keyValues(attributes: JsonObject, doubles: readonly string[] = []): JsonObject[] {
  return Object.entries(attributes)
    .filter(([, value]) => value !== null)
    .map(([key, value]) => ({
      key,
      value: doubles.includes(key) ? { doubleValue: value } : anyValue(value),
    }));
}

function anyValue(value: Json): JsonObject {
  if (typeof value === "string") return { stringValue: value };
  if (typeof value === "boolean") return { boolValue: value };
  if (typeof value === "number" || typeof value === "bigint") return numberValue(value);
  return { stringValue: jsonText(value) };
}

/** The gateway reads no list or object. */
function jsonText(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(jsonText)}]`;
  if (typeof value === "object" && value !== null) {
    return `{${Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}:${jsonText(item)}`)}}`;
  }
  return typeof value === "bigint" ? String(value) : JSON.stringify(value);
}

function numberValue(value: number | bigint): JsonObject {
  const whole = check.asInteger(value);
  if (whole !== null && BigInt.asIntN(64, whole) === whole) return { intValue: String(whole) };
  if (typeof value === "bigint") throw check.refusal("An integer in attributes", "within 64 bits", value);
  return { doubleValue: value };
}
