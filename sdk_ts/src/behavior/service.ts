/**
 * The engine's only contact with the service: HTTP, deadlines and the reset hook or command.
 *
 * Requests go through an agent of the run's own rather than `fetch`, whose global dispatcher may be a proxy
 * or may trust any certificate.
 */

import { spawn } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import type { Deadline } from "./deadline.js";
import { Incomplete } from "./errors.js";
import type { Request } from "./operation.js";
import type { Reply } from "./verdicts.js";

/** Returns true once the service is reset. The signal aborts at its deadline. */
export type ResetHook = (signal: AbortSignal) => boolean | Promise<boolean>;

const MAX_RESPONSE_BYTES = 1024 * 1024;
// As in httpx.
const MAX_HEADER_BYTES = 100 * 1024;
const HEADERS = {
  accept: "application/json, */*;q=0.5",
  "accept-encoding": "identity",
  "user-agent": "cave-behavior",
};

export class Service {
  readonly #url: URL;
  readonly #prefix: string;
  readonly #timeout: number;
  readonly #end: number;
  readonly #client: typeof http | typeof https;
  readonly #agent: http.Agent;

  constructor(base: string, timeoutMs: number, deadline: Deadline) {
    this.#url = new URL(base);
    this.#prefix = this.#url.pathname.replace(/\/$/, "");
    this.#timeout = timeoutMs;
    this.#end = deadline.end;
    this.#client = this.#url.protocol === "https:" ? https : http;
    // Spelled out, because NODE_TLS_REJECT_UNAUTHORIZED would otherwise decide.
    this.#agent = new this.#client.Agent({ keepAlive: true, rejectUnauthorized: true });
  }

  async send(request: Request): Promise<Reply> {
    if (request.delayMs) await sleep(Math.max(0, Math.min(request.delayMs, this.#end - performance.now())));
    return this.#inTime(() => this.#exchange(request), "timeout", "network_error");
  }

  async call(hook: ResetHook): Promise<void> {
    const controller = new AbortController();
    try {
      const done = await this.#inTime(() => hook(controller.signal), "reset_timeout", "reset_failed");
      if (done !== true) throw new Incomplete("reset_failed", "The reset hook did not return true.");
    } catch (error) {
      controller.abort();
      throw error;
    }
  }

  /** Its output is dropped, since it may hold data. If it overruns, all that it started is ended. */
  async runCommand(command: string): Promise<void> {
    let end = () => {};
    const run = () => {
      const child = spawn(command, { shell: true, stdio: "ignore", detached: true });
      end = () => {
        if (child.pid && child.exitCode === null && child.signalCode === null)
          process.kill(-child.pid, "SIGKILL");
      };
      process.once("exit", end);
      return once(child, "exit");
    };
    try {
      const [code] = await this.#inTime(run, "reset_timeout", "reset_failed");
      const ending = code === null ? "was ended by a signal" : `exited with ${code}`;
      if (code !== 0) throw new Incomplete("reset_failed", `The reset command ${ending}.`);
    } finally {
      process.off("exit", end);
      end();
    }
  }

  /** Also breaks off a request that was left behind. */
  close(): void {
    this.#agent.destroy();
  }

  async #inTime<T>(task: () => T | Promise<T>, late: string, broken: string): Promise<T> {
    const now = performance.now();
    if (now >= this.#end) throw new Incomplete("total_timeout");
    const deadline = Math.min(now + this.#timeout, this.#end);
    const reason = deadline === this.#end ? "total_timeout" : late;
    let timer: NodeJS.Timeout | undefined;
    const result = await new Promise<T | Incomplete>((resolve) => {
      timer = setTimeout(() => resolve(new Incomplete(reason)), Math.ceil(deadline - now));
      // The cause is dropped: it may quote the peer, who may have echoed a secret.
      (async () => task())().then(resolve, (error) =>
        resolve(error instanceof Incomplete ? error : new Incomplete(broken)),
      );
    });
    clearTimeout(timer);
    // A hook that blocks the event loop returns before the timer can fire.
    if (performance.now() >= deadline) throw new Incomplete(reason);
    if (result instanceof Incomplete) throw result;
    return result;
  }

  async #exchange({ method, target, headers, body }: Request): Promise<Reply> {
    const given = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]);
    const framing = body === null ? {} : { "content-length": Buffer.byteLength(body) };
    const options = {
      method,
      path: this.#prefix + target,
      headers: { ...HEADERS, ...Object.fromEntries(given), ...framing },
      agent: this.#agent,
      maxHeaderSize: MAX_HEADER_BYTES,
    };
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      this.#client
        .request(this.#url, options, resolve)
        .on("error", reject)
        .on("close", reject)
        .end(body ?? undefined);
    });
    return read(response);
  }
}

async function read(response: http.IncomingMessage): Promise<Reply> {
  const { statusCode: status = 0, headers } = response;
  if (status < 200) throw new Incomplete("network_error");
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response) {
    size += chunk.length;
    if (size > MAX_RESPONSE_BYTES) throw new Incomplete("response_too_large");
    chunks.push(chunk);
  }
  if (size > 0 && !["", "identity"].includes(headers["content-encoding"]?.toLowerCase() ?? "")) {
    throw new Incomplete("response_encoded");
  }
  const all = new Map(Object.entries(response.headersDistinct) as [string, string[]][]);
  return { status, headers: all, contentType: headers["content-type"] ?? null, body: Buffer.concat(chunks) };
}
