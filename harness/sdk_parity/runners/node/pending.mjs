// Moves time on while a call waits, and then lets the work that it left behind run to its end.
import { BACKGROUND_MS, earliest, now, pending, real, skipTo, standingTimers } from "./clock.mjs";

const GRACE_MS = 1000;
/** A heartbeat never ends, so only this many waits are skipped one by one after the call. */
const SKIPS = 20;

/** @type {((idle: boolean) => void) | undefined} */
let wake;
process.on("beforeExit", () => wake && real.setImmediate(wake, true));

/** @returns {Promise<boolean>} True once the event loop has nothing left to do; false if woken before. */
function idle() {
  return new Promise((resolve) => {
    wake = resolve;
  });
}

/** A server or a port that the SDK holds open would keep the loop from ever falling idle. */
export function releaseHandles() {
  for (const handle of /** @type {any} */ (process)._getActiveHandles()) handle.unref?.();
}

/**
 * @template T
 * @param {Promise<T>} call
 * @returns {Promise<T>}
 */
export async function withVirtualTime(call) {
  let settled = false;
  const done = () => {
    settled = true;
    wake?.(false);
  };
  call.then(done, done);
  const woken = new Set();
  while (!settled) {
    if (!(await idle()) || settled) break;
    // It may be waiting for a timer from before this case. Beside one of its own, each of those gets one turn.
    const own = earliest();
    const timer =
      standingTimers().find(
        (each) => !own || (each.due < own.due && !woken.has(each) && woken.size < SKIPS),
      ) ?? own;
    if (timer !== own) woken.add(timer);
    // With no timer at all it may wait forever, and the harness times it out.
    if (timer) skipTo(timer);
    else real.setTimeout(() => {}, 5);
  }
  return call;
}

/**
 * Fires the case's own timers.
 * @param {number} horizon
 * @param {Set<import("./clock.mjs").Timer>} done Those that have had their turn.
 * @returns {Promise<boolean>} False if the grace period ran out.
 */
async function finishOwn(horizon, done = new Set()) {
  /** @param {import("./clock.mjs").Timer} timer */
  const wanted = (timer) => !timer.isDeadline && !done.has(timer) && (timer.hasRef() || timer.due < horizon);
  for (let skips = 1; skips < SKIPS; skips++) {
    const timer = earliest(wanted);
    if (timer === undefined) return true;
    skipTo(timer);
    if (!(await idle())) return false;
  }
  // The last turn goes to all, so that a heartbeat cannot use up that of slower work.
  for (const timer of [...pending].filter(wanted).sort((one, other) => one.due - other.due)) {
    if (!pending.has(timer)) continue;
    skipTo(timer, timer.repeats ? Math.max(timer.due, horizon) : timer.due);
    if (!(await idle())) return false;
  }
  return true;
}

/**
 * All clients may share one queue, which a timer from before this case empties.
 * @param {import("./clock.mjs").Timer[]} earlier
 * @param {number} horizon
 * @returns {Promise<boolean>} False if the grace period ran out.
 */
async function wakeEarlier(earlier, horizon) {
  const ownBefore = new Set(pending);
  for (const timer of earlier) {
    if (!timer.stands) continue;
    skipTo(timer, Math.max(timer.due, horizon));
    if (!(await idle())) return false;
  }
  return finishOwn(now() + BACKGROUND_MS, ownBefore);
}

/**
 * @param {import("./run.mjs").Run} run
 * @returns {Promise<number | undefined>} In how many ms the work that is still pending goes on.
 */
export async function drain(run) {
  const horizon = now() + BACKGROUND_MS;
  const grace = real.setTimeout(() => wake?.(false), GRACE_MS).unref();
  let finished = await idle();
  if (pending.size > 0) finished &&= await finishOwn(horizon);
  const earlier = standingTimers();
  if (earlier.length > 0) finished &&= await wakeEarlier(earlier, horizon);
  real.clearTimeout(grace);
  const due = finished ? earliest((timer) => !timer.isDeadline)?.due : now();
  run.lingering = due !== undefined;
  run.over = true;
  for (const timer of pending) timer.stand();
  pending.clear();
  if (!finished) releaseHandles();
  if (run.sockets.size > 0) {
    // A spare connection would be taken up by the next case.
    for (const socket of run.sockets) if (!socket.bytesWritten || socket.bytesRead) socket.destroy();
    await new Promise((resolve) => real.setImmediate(() => real.setImmediate(resolve)));
  }
  return due === undefined ? undefined : Math.max(due - now(), 0);
}
