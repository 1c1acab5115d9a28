/**
 * Base URLs and paths.
 *
 * httpx and `fetch` repair a doubtful URL in different ways, so only what both leave alone is accepted.
 */

import * as check from "./arguments.js";
import { InvalidArgumentError } from "./errors.js";

const PATH = /(?:\/(?:[\w.~!$&'()*+,;=:@-]|%[0-9a-f]{2})*)*/.source;
const QUERY = /\?(?:[\w.~!$&()*+,;=:@/?-]|%[0-9a-f]{2})+/.source;
const HOST = /[\w-]+(?:\.[\w-]+)*\.?|\[[0-9a-f:.]+\]/.source;
const OCTET = /(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)/.source;

const BASE_URL = new RegExp(`^(https?://(${HOST})(?::(\\d{1,5}))?)(${PATH})$`, "i");
const TARGET = new RegExp(`^(?=/)(${PATH})(?:${QUERY})?$`, "i");
const DOT_SEGMENT = /\/(?:\.|%2e){1,2}(?:\/|$)/i;
const NUMERIC_HOST = /(?:^|\.)(?:\d+|0x[0-9a-f]*)\.?$/i;
const IPV4 = new RegExp(`^${OCTET}(?:\\.${OCTET}){3}$`);

/** The message never shows the value, which may hold a password. */
export function baseUrl(value: unknown, name: string): string {
  const [, origin, host = "", port, path = ""] = (typeof value === "string" && BASE_URL.exec(value)) || [];
  if (origin === undefined || !isOrigin(origin, host, port) || DOT_SEGMENT.test(path)) {
    throw new InvalidArgumentError(
      `${name} must be an absolute http(s) URL in ASCII, with no credentials, query, fragment or dot segments.`,
    );
  }
  return origin.toLowerCase() + path.replace(/\/+$/, "");
}

/** A path, with or without a query, that the caller has encoded. */
export function target(value: unknown, name: string): string {
  const [whole, path = ""] = (typeof value === "string" && TARGET.exec(value)) || [];
  if (whole === undefined || DOT_SEGMENT.test(path)) {
    throw new InvalidArgumentError(
      `${name} must start with a slash and be percent-encoded, with no fragment or dot segments.`,
    );
  }
  return whole;
}

export function segment(value: unknown, name: string): string {
  const text = check.nonBlank(value, name);
  if (text === "." || text === "..") throw check.refusal(name, "usable as a path segment", text);
  return percentEncoded(text);
}

export function percentEncoded(text: string): string {
  return encodeURIComponent(text).replace(
    /[!'()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

function isOrigin(origin: string, host: string, port: string | undefined): boolean {
  if (port !== undefined && (Number(port) < 1 || Number(port) > 65535)) return false;
  return NUMERIC_HOST.test(host) ? IPV4.test(host) : URL.canParse(origin);
}
