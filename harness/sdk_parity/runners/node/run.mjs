// The state of the case that is running.
import { AsyncLocalStorage } from "node:async_hooks";

/**
 * @typedef {{ reset: true } | { status: number, reason: string, headers: [string, string][], body: string }} Reply
 * @typedef {{ get?: string[], index?: unknown, call?: { args?: unknown[], keywords?: unknown } }} Step
 * @typedef {{ steps?: Step[], on?: string, as?: string, drain?: boolean, wait_ms?: number,
 *   handler?: string, args?: unknown[], input?: unknown }} Call
 * @typedef {{ type?: string, id: number, config?: unknown, calls?: Call[], env?: Record<string, string>,
 *   now_ms?: number, seed?: number, draw?: 0 | 1, last?: boolean, surface?: boolean, paced?: boolean,
 *   mock?: Reply[] }} Message
 * @typedef {{ at_ms: number, held_ms?: number, sent?: "late" | "exit", verified?: boolean, port?: number,
 *   mocked?: object }} Request
 */

/** The case cannot be carried out, whatever it expects. */
export class Failure {
  /**
   * @param {"missing" | "limit" | "hang"} kind
   * @param {string} message
   */
  constructor(kind, message, details = {}) {
    this.problem = { kind, message, ...details };
  }
}

/** @param {unknown} error */
export function asProblem(error) {
  if (error instanceof Failure) return { problem: error.problem };
  throw error;
}

/** Virtual milliseconds since the runner started, and how often a clock was read since anything happened. */
export const time = { now: 0, readings: 0 };

export class Run {
  static active = new Run({ id: 0 });

  /** @type {Request[]} */
  requests = [];
  /** @type {Set<Request>} Those that began after the last time that the caller could have had a reply. */
  unanswered = new Set();
  /** @type {Request["sent"]} How a request that starts now counts. */
  phase;
  /** @type {Set<Probe>} Those whose value is being waited for. */
  probes = new Set();
  hasStoppedRequest = false;
  start = time.now;
  draws = 0;
  /** No number has been drawn since the latest request. */
  drawsMiddle = false;

  /** @param {Message} message */
  constructor(message) {
    this.message = message;
    /** The replies that the mock may still give. Emptied by the first real connection. */
    this.script = message.mock ?? [];
    this.wall = message.now_ms ?? Number(process.env.PARITY_NOW_MS ?? Date.now());
    this.seed = message.seed ?? Number(process.hrtime.bigint() % 2n ** 32n) ^ process.pid;
    time.readings = 0;
  }

  get elapsed() {
    return time.now - this.start;
  }

  /** @param {Request} request */
  begin(request) {
    this.requests.push(Object.assign(request, { at_ms: this.elapsed }));
    this.drawsMiddle = true;
    time.readings = 0;
  }

  endCalls() {
    for (const request of this.unanswered) request.sent = "late";
    this.phase = "late";
  }
}

/** Code that runs only to be looked at. A request that it starts is never sent, and its timers then never fire. */
export class Probe {
  stopped = false;
  #began = time.now;
  #onStop;

  constructor(onStop = () => {}) {
    this.#onStop = onStop;
  }

  stop() {
    this.stopped = true;
    if (!Run.active.probes.delete(this)) return;
    Run.active.start += time.now - this.#began; // What it slept on its way there does not count.
    this.#onStop();
  }
}

/** @type {AsyncLocalStorage<Probe | "import">} What the running code descends from, if not from a call. */
export const cause = new AsyncLocalStorage();

/** Whether the request that is about to start must be stopped. */
export function stopsRequest() {
  const probe = cause.getStore();
  if (!(probe instanceof Probe)) return false;
  probe.stop();
  Run.active.hasStoppedRequest = true;
  return true;
}

export const STOPPED = Symbol("stopped");

/**
 * What `read` gives, or STOPPED as soon as it starts a request.
 * @template T
 * @param {() => T | Promise<T>} read
 * @returns {Promise<T | typeof STOPPED>}
 */
export function withoutRequests(read) {
  const { probes } = Run.active;
  return new Promise((resolve, reject) => {
    const probe = new Probe(() => resolve(STOPPED));
    probes.add(probe);
    const reading = cause.run(probe, async () => read());
    reading.finally(() => probes.delete(probe)).then(resolve, reject);
  });
}

/**
 * Runs code of which only the synchronous part counts.
 * @template T
 * @param {() => T} action
 */
export const synchronously = (action) => cause.run(Object.assign(new Probe(), { stopped: true }), action);
