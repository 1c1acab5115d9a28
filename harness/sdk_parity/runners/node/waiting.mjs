// Moves time on. Only real work keeps the event loop alive, so it falls idle exactly when the case only waits.
import { Failure, Run, synchronously, time } from "./run.mjs";
import { connections } from "./sockets.mjs";
import { pending, real } from "./timers.mjs";

/** @typedef {import("./timers.mjs").Timer} Timer */

const HORIZON_MS = 300_000;
/** A heartbeat never ends, so a drain skips only this many waits one by one. Those from import cost each case. */
const DRAIN_SKIPS = { own: 5000, fromImport: 20 };
/** Nor does it go on one by one once a heartbeat has sent this many requests. */
const DRAIN_REQUESTS = 20;
const CALL_SKIPS = 200_000;
/** A loop that stays busy for a second with no request in flight is not waited for. */
const [LOOK_MS, LOOKS] = [100, 10];

/** @type {(idle: boolean) => void} */
let wake = () => {};
let looks = 0;
/** The SDK opened a server, a port or a worker while it loaded, so something may yet wake an idle loop. */
let hasHandles = false;
/** @type {Set<Function>} The exit handlers that the SDK registered while it loaded. */
let fromImport = new Set();

/** @returns {Promise<boolean>} True once the event loop has nothing left to do; false if woken before. */
function idle() {
  looks = 0;
  return new Promise((resolve) => {
    wake = resolve;
  });
}

export function install() {
  const emit = process.emit;
  // "beforeExit" says that the loop is idle. The SDK's listeners must not take it for the program's end.
  process.emit = /** @type {any} */ (
    (/** @type {string} */ event, /** @type {unknown[]} */ ...args) =>
      event === "beforeExit"
        ? real.setImmediate(wake, true) && true
        : Reflect.apply(emit, process, [event, ...args])
  );
  const look = () => {
    looks = [...connections].some((connection) => connection.isInFlight) ? 0 : looks + 1;
    if (looks >= LOOKS) wake(false);
  };
  real.setInterval(look, LOOK_MS).unref();
}

/** @param {import("node:net").Socket} channel */
export function endLoading(channel) {
  fromImport = new Set([...process.rawListeners("beforeExit"), ...process.rawListeners("exit")]);
  for (const handle of /** @type {any} */ (process)._getActiveHandles()) {
    hasHandles ||= handle !== channel;
    handle.unref?.();
  }
}

/** @param {(timer: Timer) => boolean} wanted */
function earliest(wanted = () => true) {
  let first;
  for (const timer of pending) {
    if (timer.isVoid) timer.close();
    else if (wanted(timer) && (first === undefined || timer.due < first.due)) first = timer;
  }
  return first;
}

/** @param {Timer} timer */
function skipTo(timer, moment = timer.due) {
  const ms = moment - time.now;
  if (ms > 0) {
    for (const connection of connections) connection.hold(ms);
    Object.assign(time, { now: moment, readings: 0 });
  }
  // In a turn of its own, where an error that it throws ends the program as it would without the runner.
  real.setImmediate(() => pending.has(timer) && timer.fire());
}

/** A getter may wait for a request that another has started, and that was stopped. */
function stopStuckProbes() {
  const { probes, hasStoppedRequest } = Run.active;
  const stuck = [...probes].filter((probe) => hasStoppedRequest && !earliest((each) => each.cause === probe));
  for (const probe of stuck) real.setImmediate(() => probe.stop());
  return stuck.length > 0;
}

/**
 * @template T
 * @param {Promise<T>} work
 * @returns {Promise<T>}
 */
export async function withVirtualTime(work) {
  let settled = false;
  const done = () => {
    settled = true;
    wake(false);
  };
  work.then(done, done);
  for (let [skips, busyMs] = [0, 0]; ; ) {
    const isIdle = await idle();
    if (settled) return work;
    const timer = earliest();
    // While the loop is busy, as with a worker, a timer takes its real time.
    busyMs += LOOKS * LOOK_MS;
    if (!isIdle && timer && busyMs < timer.due - time.now) continue;
    busyMs = 0;
    const isSilent = [...connections].some((connection) => connection.isSilent);
    if (!isSilent && stopStuckProbes()) continue;
    if (timer && skips++ < CALL_SKIPS) skipTo(timer);
    else if (timer || (isIdle && (isSilent || !hasHandles))) {
      work.catch(() => {});
      throw new Failure("hang", `waits for ever on ${isSilent ? "a reply" : "something"} that never comes`);
    } else real.setTimeout(() => {}, 5);
  }
}

/** @returns {Promise<boolean>} False if the event loop stays busy. */
async function drain() {
  const horizon = time.now + HORIZON_MS;
  const wanted = (/** @type {Timer} */ timer) => timer.hasRef() || timer.due <= horizon;
  const left = { ...DRAIN_SKIPS };
  const kind = (/** @type {Timer} */ timer) => (timer.isFromImport ? "fromImport" : "own");
  const { requests } = Run.active;
  for (const most = requests.length + DRAIN_REQUESTS; ; ) {
    if (!(await idle())) return false;
    const timer = earliest((each) => wanted(each) && left[kind(each)] > 1);
    if (timer === undefined || requests.length >= most) break;
    left[kind(timer)]--;
    skipTo(timer);
  }
  // The last turn goes to all, so that a heartbeat cannot use up that of slower work.
  const last = new Set([...pending].filter(wanted));
  for (let timer = earliest(wanted); timer; timer = earliest((each) => last.has(each))) {
    last.delete(timer);
    skipTo(timer, timer.repeats ? Math.max(timer.due, horizon) : timer.due);
    if (!(await idle())) return false;
  }
  return true;
}

/**
 * @param {"beforeExit" | "exit"} event
 * @param {boolean} all With those from import time.
 * @returns {boolean} Whether there were any.
 */
function runExitHandlers(event, all) {
  const handlers = process.rawListeners(event).filter((handler) => all || !fromImport.has(handler));
  for (const handler of handlers) {
    process.removeListener(event, /** @type {() => void} */ (handler));
    // After "exit" a program is gone, so nothing that such a handler starts ever goes out.
    if (event === "exit") synchronously(() => handler.call(process, 0));
    else handler.call(process, 0);
  }
  return handlers.length > 0;
}

/**
 * @param {boolean} all With the handlers from import time.
 * @returns {Promise<boolean>} False if the event loop stays busy.
 */
async function exit(all) {
  Run.active.phase = "exit";
  const isQuiet = !runExitHandlers("beforeExit", all) || (await drain());
  runExitHandlers("exit", all);
  return isQuiet;
}

/**
 * Lets the work that the calls left behind run to its end, as a program that ends there would.
 * @param {boolean} isLast Nothing more will run in this process.
 * @returns {Promise<boolean>} Whether the case has no live work left.
 */
export async function finish(isLast) {
  const earlier = new Set(pending);
  let isQuiet = await drain();
  isQuiet = (await exit(isLast)) && isQuiet;
  const spare = [...connections].filter((connection) => !connection.isUsed);
  for (const connection of spare) connection.socket.destroy();
  if (spare.length > 0) isQuiet &&= await idle();
  for (const timer of [...pending]) {
    // Work from import time starts each case in the same phase.
    if (timer.isFromImport) timer.refresh();
    else if (timer.isVoid || (earlier.has(timer) && !timer.repeats && !timer.hasRef())) pending.delete(timer);
    else isQuiet = false;
  }
  if (isQuiet && connections.size === 0) return true;
  // The process will be retired, so this is the last chance of the handlers from import time.
  if (!isLast) await exit(true);
  return false;
}
