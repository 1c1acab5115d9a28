// Moves time on while a call waits, and then lets the work that it left behind run to its end.
import { earliest, now, pending, real, skipTo, standingTimers } from "./clock.mjs";

const GRACE_MS = 1000;
/** A heartbeat never ends, so only this many waits are skipped after the call. */
const SKIPS = 20;
/** How far time is skipped for work that would not keep a program running. */
const BACKGROUND_MS = 60_000;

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
  while (!settled) {
    if (!(await idle()) || settled) break;
    const timer = earliest();
    // With no timer of its own, it waits for one from an earlier case, or forever. The harness times it out.
    if (timer) skipTo(timer);
    else real.setTimeout(() => {}, 5);
  }
  return call;
}

/**
 * @param {import("./run.mjs").Run} run
 * @returns {Promise<number | undefined>} In how many ms the work that is still pending goes on.
 */
export async function drain(run) {
  const horizon = now() + BACKGROUND_MS;
  const grace = real.setTimeout(() => wake?.(false), GRACE_MS).unref();
  /** @type {Set<import("./clock.mjs").Timer>} */
  const skipped = new Set();
  // All clients may share one queue, which a timer from before this case empties.
  const earlier = standingTimers().filter((each) => !each.isDeadline && each.due < horizon);
  let finished = await idle();
  let skips = 0;
  while (finished) {
    let timer = earliest(
      (each) => !each.isDeadline && !skipped.has(each) && (each.hasRef() || each.due < horizon),
    );
    if (timer === undefined || skips++ >= SKIPS)
      timer = earlier.find((each) => each.stands && !skipped.has(each));
    if (timer === undefined) break;
    skipped.add(timer);
    skipTo(timer);
    finished = await idle();
  }
  real.clearTimeout(grace);
  const due = finished ? earliest((timer) => !timer.isDeadline)?.due : now();
  run.lingering = due !== undefined;
  run.over = true;
  for (const timer of pending) if (!timer.isDeadline) timer.stand();
  pending.clear();
  if (!finished) releaseHandles();
  if (run.sockets.size > 0) {
    // A spare connection would be taken up by the next case.
    for (const socket of run.sockets) if (!socket.bytesWritten || socket.bytesRead) socket.destroy();
    await new Promise((resolve) => real.setImmediate(() => real.setImmediate(resolve)));
  }
  return due === undefined ? undefined : Math.max(due - now(), 0);
}
