// Virtual time. No timer of a case keeps the event loop alive, so the loop falls idle exactly when nothing
// else is going on, and only then do the clocks jump. While a request is in flight, timers fire in real time.
import { AsyncResource } from "node:async_hooks";
import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers";
import promises from "node:timers/promises";
import { promisify } from "node:util";
import { current, Run } from "./run.mjs";

export const real = { setTimeout, clearTimeout, setImmediate, now: performance.now.bind(performance) };

/** How far time is skipped for work that would not keep a program running. */
export const BACKGROUND_MS = 60_000;
const LONGEST = 2 ** 31 - 1;
/** Milliseconds skipped in all cases. The wall clock is ahead only by what the active case has skipped. */
let ahead = 0;
/** @type {Set<Timer>} The pending timers of the active case. */
export const pending = new Set();
/** @type {Map<string, Set<Timer>>} A few of the timers that loading and earlier cases left, by their callbacks' code. */
const standing = new Map();
const STANDING_ALIKE = 4;
/** @type {Set<NodeJS.Timeout>} The real timers that were set while the adapter loaded. */
const loading = new Set();
/** @type {Map<number, Timer>} Those that were turned into a number. */
const numbered = new Map();
let lastNumber = 2 ** 40;

export const now = () => real.now() + ahead;

export class Timer {
  /** @type {NodeJS.Timeout | undefined} */
  #real;
  #referenced = true;
  #cleared = false;
  #number = 0;
  #callback;
  #delay;
  #run = Run.active;
  /** The gap between requests that it would be a sleep in, or -1. */
  #gap = -1;
  #start = 0;
  #source;
  /** @type {Set<Timer> | undefined} Where it stands, once it has outlived its case. */
  #place;
  due = 0;
  /** It only aborts something, so it is no pending work. */
  isDeadline = false;

  /**
   * @param {() => void} callback
   * @param {unknown} delay
   * @param {boolean} repeats
   * @param {Function} source The SDK's own callback.
   */
  constructor(callback, delay, repeats, source = callback) {
    this.#source = source;
    const ms = Number(delay);
    const resource = new AsyncResource("Timeout");
    this.#callback = () => resource.runInAsyncScope(callback, this);
    this.#delay = ms > 0 && ms <= LONGEST ? ms : ms > LONGEST ? 1 : 0;
    this.repeats = repeats;
    this.refresh();
  }

  refresh() {
    if (this.#cleared) return this;
    const run = current();
    this.#run = run;
    this.#gap = run.awaitsReply ? -1 : run.marks.length;
    this.#start = run.slept;
    this.due = now() + Math.max(this.#delay, 1);
    if (run.over || run.id === 0 || (this.#place && this.repeats)) this.stand();
    else pending.add(this);
    this.arm();
    return this;
  }

  get stands() {
    return this.#place?.has(this) ?? false;
  }

  /** Keeps it for later cases to wake. Each client may leave one, and a few of those stand for all. */
  stand() {
    if (this.isDeadline || this.#delay > BACKGROUND_MS) return;
    const code = Function.prototype.toString.call(this.#source);
    this.#place = standing.get(code) ?? new Set();
    if (this.#place.size < STANDING_ALIKE) standing.set(code, this.#place.add(this));
  }

  /** Sets its real timer for the time that is left. */
  arm() {
    real.clearTimeout(this.#real);
    this.#real = real.setTimeout(() => this.fire(false), Math.ceil(this.due - now()) || 1);
    // While the adapter loads, a timer may be all that it is waiting for.
    if (this.#run.id > 0 || this.#run.over) this.#real.unref();
    else loading.add(this.#real);
  }

  /** @param {boolean} skipped */
  fire(skipped) {
    const run = this.#run;
    const isSleep = skipped || (this.#referenced && !this.repeats && !this.isDeadline);
    if (isSleep && this.#gap === run.marks.length) {
      const [end, socket] = [this.#start + this.#delay, run.latest];
      if (skipped || socket === undefined || socket.destroyed) run.sleepUntil(end);
      // A reply is still arriving. If the timer's work, promises included, breaks it off, it was a time-out.
      else queueMicrotask(() => process.nextTick(() => socket.destroyed || run.sleepUntil(end)));
    }
    pending.delete(this);
    this.#place?.delete(this);
    real.clearTimeout(this.#real);
    if (this.repeats) this.refresh();
    else numbered.delete(this.#number);
    this.#callback();
  }

  close() {
    this.#cleared = true;
    pending.delete(this);
    this.#place?.delete(this);
    numbered.delete(this.#number);
    real.clearTimeout(this.#real);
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
    this.#number ||= ++lastNumber;
    numbered.set(this.#number, this);
    return this.#number;
  }

  [Symbol.dispose]() {
    this.close();
  }
}

/**
 * The pending timer that is due first.
 * @param {(timer: Timer) => boolean} wanted
 */
export function earliest(wanted = () => true) {
  let first;
  for (const timer of pending)
    if (wanted(timer) && (first === undefined || timer.due < first.due)) first = timer;
  return first;
}

export function endLoading() {
  Run.active.over = true;
  for (const timer of loading) timer.unref();
  loading.clear();
}

/** @returns {Timer[]} */
export function standingTimers() {
  if (standing.size === 0) return [];
  const all = [...standing.values()].flatMap((alike) => [...alike].filter((timer) => !timer.isDeadline));
  return all.sort((one, other) => one.due - other.due);
}

/**
 * @param {Timer} timer
 * @param {number} moment It may be past the timer's own.
 */
export function skipTo(timer, moment = timer.due) {
  const ms = Math.max(moment - now(), 0);
  ahead += ms;
  Run.active.skipped += ms;
  for (const other of pending) if (other !== timer && ms > 0) other.arm();
  timer.fire(true);
}

/** @param {boolean} repeats */
function starter(repeats) {
  /** @type {(callback: Function, delay?: unknown, ...args: unknown[]) => Timer | NodeJS.Timeout} */
  return (callback, delay, ...args) => {
    if (typeof callback !== "function") return real.setTimeout(callback); // It throws Node's own error.
    const timer = new Timer(() => callback.apply(timer, args), delay, repeats, callback);
    return timer;
  };
}

/** @param {any} timer */
function clear(timer) {
  const ours =
    timer instanceof Timer ? timer : typeof timer === "object" ? undefined : numbered.get(Number(timer));
  if (ours) ours.close();
  else real.clearTimeout(timer);
}

/**
 * @param {number} [delay]
 * @param {unknown} [value]
 * @param {{ signal?: AbortSignal, ref?: boolean }} [options]
 */
function sleep(delay, value, { signal } = {}) {
  return new Promise((resolve, reject) => {
    const abort = () => {
      timer.close();
      const error = new Error("The operation was aborted", { cause: signal?.reason });
      reject(Object.assign(error, { name: "AbortError", code: "ABORT_ERR" }));
    };
    const wake = () => {
      signal?.removeEventListener("abort", abort);
      resolve(value);
    };
    const timer = new Timer(wake, delay, false);
    if (signal?.aborted) abort();
    else signal?.addEventListener("abort", abort, { once: true });
  });
}

/**
 * @param {number} [delay]
 * @param {unknown} [value]
 * @param {{ signal?: AbortSignal }} [options]
 */
async function* ticks(delay, value, options) {
  for (;;) yield await sleep(delay, value, options);
}

function installTimers() {
  const replacements = {
    setTimeout: Object.assign(starter(false), { [promisify.custom]: sleep }),
    setInterval: starter(true),
    clearTimeout: clear,
    clearInterval: clear,
  };
  Object.assign(globalThis, replacements);
  Object.assign(timers, replacements);
  Object.assign(promises, { setTimeout: sleep, setInterval: ticks });
  Object.assign(promises.scheduler, {
    wait: (/** @type {number} */ delay, options = {}) => sleep(delay, undefined, options),
  });
  const timeout = AbortSignal.timeout;
  AbortSignal.timeout = (delay) => {
    if (!Number.isInteger(delay) || delay < 0 || delay > LONGEST) return timeout(delay);
    const controller = new AbortController();
    const abort = () =>
      controller.abort(new DOMException("The operation was aborted due to timeout", "TimeoutError"));
    new Timer(abort, delay, false).unref().isDeadline = true;
    return controller.signal;
  };
  syncBuiltinESMExports();
}

function installClocks() {
  const wall = Date.now;
  Date.now = () => wall() + Math.ceil(Run.active.skipped);
  globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
    construct: (target, args, kind) => Reflect.construct(target, args.length > 0 ? args : [Date.now()], kind),
  });
  performance.now = now;
  const exact = process.hrtime.bigint;
  const bigint = () => exact() + BigInt(Math.round(ahead * 1e6));
  const hrtime = (since = [0, 0]) => {
    const nanoseconds = bigint() - BigInt(since[0] ?? 0) * 1_000_000_000n - BigInt(since[1] ?? 0);
    return [Number(nanoseconds / 1_000_000_000n), Number(nanoseconds % 1_000_000_000n)];
  };
  Object.assign(process, { hrtime: Object.assign(hrtime, { bigint }) });
}

export function install() {
  installTimers();
  installClocks();
}
