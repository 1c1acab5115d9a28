// The fast path for fetch: plain requests are answered here. Any other goes to the real one, and so to a socket.
import tls from "node:tls";
import { plainResponse } from "./response.mjs";
import { Run, stopsRequest } from "./run.mjs";
import { real } from "./timers.mjs";

const PLAIN_OPTIONS = new Set(["method", "headers", "body", "signal", "redirect", "credentials", "duplex"]);
const PLAIN_METHODS = new Set(["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]);
const FRAMING =
  /^(host|content-length|transfer-encoding|connection|keep-alive|upgrade|expect|range|if-.*|sec-.*)$/;
const PLAIN_VALUE = /^[ -~]*$/;
const LARGEST = 1 << 20;
const DISPATCHERS = [1, 2].map((version) => Symbol.for(`undici.globalDispatcher.${version}`));

/**
 * The request as the real fetch would send it, or undefined if only that one can tell.
 * @param {unknown} input
 * @param {RequestInit} init
 */
function plainRequest(input, init) {
  const { method = "GET", body, signal, redirect = "follow" } = init;
  if (!(typeof input === "string" || input instanceof URL) || !URL.canParse(String(input))) return undefined;
  if (Object.entries(init).some(([name, value]) => value !== undefined && !PLAIN_OPTIONS.has(name)))
    return undefined;
  if (!PLAIN_METHODS.has(method) || !["follow", "manual", "error"].includes(redirect)) return undefined;
  if (signal != null && (!(signal instanceof AbortSignal) || signal.aborted)) return undefined;
  if (body != null && (typeof body !== "string" || method === "GET" || body.length > LARGEST))
    return undefined;
  const url = new URL(input);
  // fetch refuses some low ports, and a URL with credentials.
  const oddPort = url.port !== "" && Number(url.port) <= 10080 && !/^(80|443|3000|8\d\d\d)$/.test(url.port);
  if (!/^https?:$/.test(url.protocol) || url.username || url.password || oddPort) return undefined;
  const headers = new Map(new Headers(init.headers));
  for (const [name, value] of headers) if (FRAMING.test(name) || !PLAIN_VALUE.test(value)) return undefined;
  if (headers.has("set-cookie")) return undefined;
  const content = Buffer.from(body ?? "");
  const defaults = {
    host: url.host,
    connection: "keep-alive",
    ...(body != null && { "content-type": "text/plain;charset=UTF-8" }),
    accept: "*/*",
    "accept-language": "*",
    "sec-fetch-mode": "cors",
    "user-agent": "node",
    "accept-encoding": url.protocol === "https:" ? "br, gzip, deflate" : "gzip, deflate",
    ...((content.length > 0 || method.startsWith("P")) && { "content-length": String(content.length) }),
  };
  for (const [name, value] of Object.entries(defaults)) if (!headers.has(name)) headers.set(name, value);
  const target = url.origin + url.pathname + url.search;
  return { method, url: target, headers: [...headers], body: content.toString("base64"), library: "fetch" };
}

/**
 * @param {import("./run.mjs").Reply} reply
 * @param {string} url
 * @param {AbortSignal | null} [signal]
 */
function respond(reply, url, signal) {
  if ("reset" in reply) {
    const cause = Object.assign(new Error("read ECONNRESET"), {
      errno: -104,
      code: "ECONNRESET",
      syscall: "read",
    });
    throw new TypeError("fetch failed", { cause });
  }
  const { status, reason, headers, body } = reply;
  const init = { status, statusText: reason, headers };
  const content = status === 204 || status === 205 ? null : Buffer.from(body, "base64");
  return plainResponse(content, init, url, signal);
}

/** What decides how the real fetch connects. With a dispatcher or TLS checks of the SDK's, only it can tell. */
const plumbing = () => [
  ...DISPATCHERS.map((name) => Reflect.get(globalThis, name)),
  tls.connect,
  tls.checkServerIdentity,
];

/** The SDK must not have been imported. */
export function install() {
  void Response; // Node loads fetch on first use.
  const realFetch = globalThis.fetch;
  const own = plumbing();
  // Node itself may have been told to use a proxy.
  const isDirect = own.some((part) => part?.constructor.name === "Agent");
  const isUntouched = () =>
    isDirect &&
    process.env.NODE_TLS_REJECT_UNAUTHORIZED !== "0" &&
    plumbing().every((part, at) => !own[at] || part === own[at]);
  globalThis.fetch = async function fetch(input, init) {
    if (stopsRequest()) return new Promise(() => {});
    const run = Run.active;
    const reply = run.script[run.requests.length];
    const mocked = reply && isUntouched() && plainRequest(input, init ?? {});
    if (!reply || !mocked) {
      run.script = [];
      return realFetch(input, init);
    }
    const request = {
      at_ms: 0,
      sent: run.phase,
      mocked,
      verified: mocked.url.startsWith("https:") || undefined,
    };
    run.begin(request);
    run.unanswered.add(request);
    // A real reply never comes in the same turn of the loop.
    await new Promise((resolve) => real.setImmediate(resolve));
    run.unanswered.clear();
    init?.signal?.throwIfAborted();
    return respond(reply, mocked.url, init?.signal);
  };
}
