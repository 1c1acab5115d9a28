/** Trace and span ids, as W3C Trace Context defines them. */

import { randomBytes } from "node:crypto";

export const TRACE_ID_LENGTH = 32;
export const SPAN_ID_LENGTH = 16;

const HEX = /^[0-9a-fA-F]+$/;

/** The id in lower case, unless it is missing, malformed or all zeros. */
export function asId(value: unknown, length: number): string | null {
  const isId = typeof value === "string" && value.length === length && HEX.test(value) && /[^0]/.test(value);
  return isId ? value.toLowerCase() : null;
}

export function mintId(length: number): string {
  return asId(randomBytes(length / 2).toString("hex"), length) ?? mintId(length);
}
