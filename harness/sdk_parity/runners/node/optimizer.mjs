// V8's optimizing compiler repays its work only in a long run. Node also waits for it whenever the event loop
// falls idle, which is after every case. So it is held back until the run has gone on for a while.
import { setFlagsFromString } from "node:v8";
import { real } from "./clock.mjs";

const SHORT_RUN_MS = 400;

/** For after the imports: Node's cache of its own compiled modules holds only under the default flags. */
export function deferOptimizer() {
  setFlagsFromString("--no-opt");
  real.setTimeout(() => setFlagsFromString("--opt"), SHORT_RUN_MS).unref();
}
