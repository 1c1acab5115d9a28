// Timers in virtual time. None fires by itself, and none keeps the event loop alive: waiting.mjs fires them.
import { AsyncResource } from "node:async_hooks";
import { subscribe } from "node:diagnostics_channel";
import net from "node:net";
import timers from "node:timers";
import promises from "node:timers/promises";
import { promisify } from "node:util";
import { cause, Probe, time } from "./run.mjs";

export const real = { setTimeout, clearTimeout, setInterval, setImmediate };

const LONGEST = 2 ** 31 - 1;
/** @type {Set<Timer>} In the order in which they were set. */
export const pending = new Set();
/** Above the numbers of Node's own timers. */
let lastNumber = 2 ** 40;

export class Timer {
  #number = ++lastNumber;
  cause = cause.getStore();
  #referenced = true;
  #cleared = false;
  #resource = new AsyncResource("Timeout");
  #callback;
  #delay;
  due = 0;

  /**
   * @param {() => void} callback
   * @param {unknown} delay
   */
  constructor(callback, delay, repeats = false) {
    const ms = Number(delay);
    this.#callback = callback;
    this.#delay = Math.max(ms > LONGEST ? 1 : Math.round(ms) || 0, Number(repeats));
    this.repeats = repeats;
    this.refresh();
  }

  get isFromImport() {
    return this.cause === "import";
  }

  get isVoid() {
    return this.cause instanceof Probe && this.cause.stopped;
  }

  refresh() {
    this.due = time.now + this.#delay;
    pending.delete(this);
    if (!this.#cleared) pending.add(this);
    return this;
  }

  fire() {
    if (this.repeats) this.refresh();
    else pending.delete(this);
    this.#resource.runInAsyncScope(this.#callback);
  }

  close() {
    this.#cleared = true;
    pending.delete(this);
    return this;
  }

  ref() {
    this.#referenced = true;
    return this;
  }

  unref() {
    this.#referenced = false;
    return this;
  }

  hasRef() {
    return this.#referenced;
  }

  [Symbol.toPrimitive]() {
    return this.#number;
  }

  [Symbol.dispose]() {
    this.close();
  }
}

/**
 * A sleep of the runner's own, which may be longer than Node's timers can be.
 * @param {number} ms
 */
export const pause = (ms) =>
  new Promise((resolve) => {
    new Timer(() => resolve(undefined), 0).due += Math.round(ms);
  });

/** @param {boolean} repeats */
function starter(repeats) {
  /** @type {(callback: Function, delay?: unknown, ...args: unknown[]) => Timer | NodeJS.Timeout} */
  return (callback, delay, ...args) => {
    if (typeof callback !== "function") return real.setTimeout(callback); // It throws Node's own error.
    /** @type {Timer} */
    const timer = new Timer(() => callback.apply(timer, args), delay, repeats);
    return timer;
  };
}

/** @param {any} timer The timer, or its number. */
function clear(timer) {
  const ours = Object(timer) === timer ? timer : [...pending].find((each) => Number(each) === Number(timer));
  if (ours instanceof Timer) ours.close();
  else real.clearTimeout(timer);
}

/** @type {(delay?: number, value?: unknown, options?: import("node:timers").TimerOptions) => Promise<unknown>} */
function sleep(delay, value, { signal, ref = true } = {}) {
  return new Promise((resolve, reject) => {
    const abort = () => {
      timer.close();
      const error = new Error("The operation was aborted", { cause: signal?.reason });
      reject(Object.assign(error, { name: "AbortError", code: "ABORT_ERR" }));
    };
    const timer = new Timer(() => {
      signal?.removeEventListener("abort", abort);
      resolve(value);
    }, delay);
    if (!ref) timer.unref();
    if (signal?.aborted) abort();
    else signal?.addEventListener("abort", abort, { once: true });
  });
}

/** @type {(delay?: number, value?: unknown, options?: import("node:timers").TimerOptions) => AsyncGenerator} */
async function* ticks(delay = 1, value = undefined, options = undefined) {
  for (let due = time.now + delay; ; due += delay) yield await sleep(due - time.now, value, options);
}

function replaceAbortTimeout() {
  const timeout = AbortSignal.timeout;
  AbortSignal.timeout = (delay) => {
    if (!Number.isInteger(delay) || delay < 0 || delay > LONGEST) return timeout(delay);
    const controller = new AbortController();
    const reason = () => new DOMException("The operation was aborted due to timeout", "TimeoutError");
    new Timer(() => controller.abort(reason()), delay).unref();
    return controller.signal;
  };
}

/** @type {WeakMap<object, Timer>} The virtual timer of a socket, or of one of undici's timers. */
const standIns = new WeakMap();

/** A socket's time-out runs on a timer inside Node, which each read and write sets anew. */
function replaceSocketTimeout() {
  const { setTimeout } = net.Socket.prototype;
  net.Socket.prototype.setTimeout = function (ms, listener) {
    setTimeout.call(this, ms, listener);
    setTimeout.call(this, 0);
    standIns.get(this)?.close();
    if (ms > 0 && !this.destroyed) {
      if (!standIns.has(this)) this.once("close", () => standIns.get(this)?.close());
      standIns.set(this, new Timer(() => this.emit("timeout"), Math.min(ms, LONGEST)).unref());
    }
    return Object.assign(this, { timeout: ms });
  };
}

/** @param {net.Socket} socket */
export const noteActivity = (socket) => standIns.get(socket)?.refresh();

/**
 * undici counts long time-outs in ticks of 499 ms, so 5 s would show as 5,489 ms. The first of its timers
 * that can be reached leads to their class, whose timers are exact from then on.
 * @param {any} socket
 */
function sharpenUndici(socket) {
  const parser = Object.getOwnPropertySymbols(socket).find((key) => key.description === "parser");
  const coarse = parser && socket[parser]?.timeout;
  if (typeof coarse?._onTimeout !== "function" || !coarse.clear || standIns.has(coarse)) return;
  coarse.clear();
  const shared = Object.getPrototypeOf(coarse);
  shared.clear = function () {
    this._state = -1; // How undici cancels one that was set before now.
    standIns.get(this)?.close();
  };
  shared.refresh = function () {
    this.clear();
    standIns.set(this, new Timer(() => this._onTimeout(this._timerArg), this._idleTimeout).unref());
  };
  coarse.refresh();
}

export function install() {
  const setTimeout = Object.assign(starter(false), { [promisify.custom]: sleep });
  const replacements = { setTimeout, setInterval: starter(true), clearTimeout: clear, clearInterval: clear };
  Object.assign(globalThis, replacements);
  Object.assign(timers, replacements);
  Object.assign(promises, { setTimeout: sleep, setInterval: ticks });
  promises.scheduler.wait = async (delay, options) => void (await sleep(delay, undefined, options));
  replaceAbortTimeout();
  replaceSocketTimeout();
  subscribe("undici:client:sendHeaders", (/** @type {any} */ { socket }) =>
    process.nextTick(sharpenUndici, socket),
  );
}
