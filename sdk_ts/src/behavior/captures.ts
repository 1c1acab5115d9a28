/** Takes a value from a reply: from its body, a header or a cookie. */

import { stripped } from "./media-types.js";
import { MISSING, type Missing, resolvePointer, type Value } from "./values.js";

/** By lower-case name. */
export type Headers = ReadonlyMap<string, string[]>;
export type Capture = string | { cookie: string } | { header: string; segment?: number };

/** `MISSING` if it is not there. */
export function captured(source: Capture, headers: Headers, body: Value | Missing): Value | Missing {
  if (typeof source === "string") return resolvePointer(body, source);
  if ("cookie" in source) return cookies(headers).get(source.cookie) ?? MISSING;
  const values = headers.get(source.header.toLowerCase());
  if (values === undefined) return MISSING;
  if (source.segment === undefined) return values.join(", ");
  const segment = values[0]
    ?.replace(/[#?].*/s, "")
    .split("/")
    .filter(Boolean)
    .at(source.segment);
  return segment === undefined ? MISSING : unquoted(segment);
}

export function cookies(headers: Headers): Map<string, string> {
  const pairs = (headers.get("set-cookie") ?? []).map((line) => line.replace(/;.*/s, "").split("="));
  return new Map(pairs.map(([name = "", ...value]) => [stripped(name), stripped(value.join("="))]));
}

/** For the message that it is missing. */
export function sought(source: Capture): string {
  if (typeof source === "string") return `JSON value at "${source}"`;
  if ("cookie" in source) return `cookie "${source.cookie}"`;
  return `${"segment" in source ? "such segment in the " : ""}header "${source.header}"`;
}

/** As Python's `unquote`: a stray `%` stays, and bytes that are not UTF-8 are replaced. */
export function unquoted(text: string): string {
  return text.replace(/(%[0-9A-Fa-f]{2})+/g, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString());
}
