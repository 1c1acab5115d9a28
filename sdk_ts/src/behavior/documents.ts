/** Strict JSON and YAML 1.2, read into plain values. */

import { createRequire } from "node:module";
import type * as Yaml from "js-yaml";
import { isRecord } from "../arguments.js";
import { DescriptionError, ModelError } from "./errors.js";
import { isObject, type Value } from "./values.js";

export const MAX_DEPTH = 200;
const MAX_ALIASED = 1_000_000;
const JSON_OBJECT = /^[ \t\r\n]*\{/;
const UTF8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
// js-yaml's own core schema also reads `0b1` and `-0x1` as numbers, which YAML 1.2 does not.
const SCALARS: [string, RegExp, (text: string) => unknown][] = [
  ["null", /^(~|null|Null|NULL|)$/, () => null],
  ["bool", /^(true|True|TRUE|false|False|FALSE)$/, (text) => /^t/i.test(text)],
  ["int", /^([-+]?\d+|0o[0-7]+|0x[\da-fA-F]+)$/, Number],
  ["float", /^([-+]?((\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?|\.(inf|Inf|INF))|\.(nan|NaN|NAN))$/, Number],
];

/** The message completes a sentence about the input, and quotes none of it. */
export class NotDataError extends Error {}

/** `what` is a noun such as "model". Only a description may be YAML, so `yaml` also picks the error. */
export function parseDocument(data: Uint8Array | string, what: string, { yaml }: { yaml: boolean }): Value {
  try {
    const source = text(data).replace(/^\ufeff/, "");
    if (/^[ \t\r\n]*$/.test(source)) throw new NotDataError("is empty");
    return !yaml || JSON_OBJECT.test(source) ? toValue(parseJson(source)) : parseYaml(source);
  } catch (error) {
    if (!(error instanceof NotDataError)) throw error;
    throw new (yaml ? DescriptionError : ModelError)(`The ${what} ${error.message}.`);
  }
}

export function parseReply(data: Uint8Array | string, maxDepth: number): Value {
  try {
    return toValue(JSON.parse(text(data)), maxDepth, true);
  } catch (error) {
    throw error instanceof SyntaxError ? new NotDataError("is not valid JSON") : error;
  }
}

/** A copy in which every number is a finite double. An undefined property is absent. */
export function toValue(value: unknown, levels = MAX_DEPTH, loneSurrogates = false): Value {
  if (typeof value === "string") {
    if (!loneSurrogates && !value.isWellFormed()) {
      throw new NotDataError("holds text that is not well-formed Unicode");
    }
    return value;
  }
  if (value === null || typeof value === "boolean") return value;
  if (Array.isArray(value) || isRecord(value)) {
    if (levels === 0) throw new NotDataError("is nested too deeply");
    if (Array.isArray(value)) return Array.from(value, (item) => toValue(item, levels - 1, loneSurrogates));
    const members = Object.entries(value).filter(([, item]) => item !== undefined);
    return Object.fromEntries(
      members.map(([key, item]) => [
        toValue(key, 0, loneSurrogates),
        toValue(item, levels - 1, loneSurrogates),
      ]),
    );
  }
  if (!(typeof value === "number" || typeof value === "bigint") || !Number.isFinite(Number(value))) {
    throw new NotDataError("holds a value that JSON cannot represent");
  }
  return Number(value) + 0;
}

function text(data: Uint8Array | string): string {
  if (typeof data === "string") return data;
  try {
    return UTF8.decode(data);
  } catch {
    const lenient = Buffer.from(Buffer.from(data).toString());
    const first = data.findIndex((byte, index) => byte !== lenient[index]);
    const line = data.subarray(0, first).filter((byte) => byte === 10).length + 1;
    throw new NotDataError(`is not UTF-8 at line ${line}`);
  }
}

function parseJson(source: string): unknown {
  try {
    return JSON.parse(source);
  } catch {
    // V8's message quotes the input and often has no position. This parser's always ends in one.
    const { parse } = createRequire(import.meta.url)("lossless-json") as typeof import("lossless-json");
    let offset = 0;
    try {
      parse(source, null, { onDuplicateKey: ({ newValue }) => newValue });
    } catch (error) {
      offset = Number(/(\d+)$/.exec(String(error))?.[1] ?? 0);
    }
    throw new NotDataError(jsonFault(source, offset));
  }
}

function jsonFault(source: string, offset: number): string {
  const before = source.slice(0, offset).trimEnd();
  const after = source.slice(offset).trim();
  const lines = source.slice(0, offset).split("\n");
  const last = before.split("\n").length;
  if (!after) return `is cut off at line ${last}`;
  if (before.endsWith(",") && /^[\]}]/.test(after)) {
    return `has a trailing comma at line ${last}, which JSON does not allow`;
  }
  if (/^(\/[/*]|#)/.test(after)) return `has a comment at line ${lines.length}, which JSON does not allow`;
  return `is not valid JSON at line ${lines.length}, column ${[...(lines.at(-1) ?? "")].length + 1}`;
}

/** Counts one for each value, and one more for every 64 characters of a string. */
function expandsPast(documents: unknown[], limit: number): boolean {
  const pending = [...documents];
  let size = pending.length;
  while (pending.length > 0 && size <= limit) {
    const value = pending.pop();
    if (typeof value === "string") size += Math.floor(value.length / 64);
    if (typeof value !== "object" || value === null) continue;
    const members = Array.isArray(value) ? value : Object.entries(value).flat();
    size += members.length;
    for (const member of members) pending.push(member);
  }
  return size > limit;
}

function parseYaml(source: string): Value {
  const yaml = createRequire(import.meta.url)("js-yaml") as typeof Yaml;
  let documents: unknown[];
  try {
    documents = yaml.loadAll(toValue(source) as string, null, { schema: coreSchema(yaml) });
  } catch (error) {
    const mark = error instanceof yaml.YAMLException ? error.mark : undefined;
    if (mark && (error as Yaml.YAMLException).reason === "duplicated mapping key") {
      throw new NotDataError(`repeats a key at line ${mark.line + 1}`);
    }
    throw new NotDataError(
      `is not valid YAML${mark ? ` at line ${mark.line + 1}, column ${mark.column + 1}` : ""}`,
    );
  }
  if (expandsPast(documents, source.length + MAX_ALIASED)) {
    throw new NotDataError("has YAML aliases that expand to more than 1,000,000 values");
  }
  if (documents.length > 1) throw new NotDataError("holds more than one YAML document");
  const value = toValue(documents[0] ?? null);
  if (source.includes("<<") && hasMergeKey(value)) {
    throw new NotDataError("uses the merge key <<, which YAML 1.2 does not have. Use $ref or allOf");
  }
  return value;
}

/** Read as a plain key, it would drop the merged constraints without a word. */
function hasMergeKey(value: Value): boolean {
  if (isObject(value)) return Object.hasOwn(value, "<<") || Object.values(value).some(hasMergeKey);
  return Array.isArray(value) && value.some(hasMergeKey);
}

function coreSchema(yaml: typeof import("js-yaml")): import("js-yaml").Schema {
  const implicit = SCALARS.map(([name, form, construct]) => {
    const resolve = (text: string | null) => form.test(text ?? "");
    return new yaml.Type(`tag:yaml.org,2002:${name}`, { kind: "scalar", resolve, construct });
  });
  return yaml.FAILSAFE_SCHEMA.extend({ implicit });
}
