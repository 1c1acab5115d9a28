// Every clock stands still, and moves only when a wait is skipped.
import { Run, time } from "./run.mjs";

/** After this many readings the SDK is taken to spin on the clock, and each further one moves it on. */
const SPIN = 20_000;
/** Where the monotonic clocks start. An SDK may take 0 for "never". */
const UPTIME_MS = 1000;

function monotonic() {
  if (++time.readings > SPIN) time.now++;
  return time.now + UPTIME_MS;
}

const origin = () => Run.active.wall - Run.active.start - UPTIME_MS;
const wall = () => origin() + monotonic();
const bigint = () => BigInt(monotonic()) * 1_000_000n;

function hrtime([seconds, nanoseconds] = [0, 0]) {
  const passed = bigint() - BigInt(seconds) * 1_000_000_000n - BigInt(nanoseconds);
  return [Number(passed / 1_000_000_000n), Number(passed % 1_000_000_000n)];
}

export function install() {
  Date.now = wall;
  globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
    construct: (target, args, kind) => Reflect.construct(target, args.length > 0 ? args : [wall()], kind),
    apply: () => String(new Date()),
  });
  performance.now = monotonic;
  Object.defineProperty(performance, "timeOrigin", { get: origin, configurable: true });
  Object.assign(process, { hrtime: Object.assign(hrtime, { bigint }), uptime: () => monotonic() / 1000 });
}
