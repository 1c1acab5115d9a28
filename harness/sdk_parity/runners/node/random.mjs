// The harness chooses the numbers that the SDK draws. Random bytes and UUIDs are left alone.
import crypto from "node:crypto";
import { Run } from "./run.mjs";

/** After this many lowest or highest draws the stream takes over, so that a loop that rejects them ends. */
const PINNED = 1000;

/** 32 bits of the case's stream (Mulberry32). */
function bits() {
  const seed = (Run.active.seed + 0x6d2b79f5) | 0;
  Run.active.seed = seed;
  let mixed = Math.imul(seed ^ (seed >>> 15), seed | 1);
  mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
  return (mixed ^ (mixed >>> 14)) >>> 0;
}

function random() {
  const run = Run.active;
  const { draw } = run.message;
  if (run.draws++ < PINNED && draw !== undefined) return draw * (1 - Number.EPSILON / 2);
  const next = (bits() * 2 ** 21 + (bits() >>> 11)) / 2 ** 53;
  if (!run.drawsMiddle) return next;
  run.drawsMiddle = false;
  return 0.5 + next * 1e-9;
}

export function install() {
  Math.random = random;
  const checked = crypto.randomInt;
  crypto.randomInt = (/** @type {any[]} */ ...args) => {
    const callback = typeof args.at(-1) === "function" ? args.pop() : undefined;
    const [low, high] = args[1] === undefined ? [0, args[0]] : args;
    checked(low, high); // It throws Node's own error for a bad range.
    const number = low + Math.floor(random() * (high - low));
    return /** @type {any} */ (callback ? process.nextTick(callback, undefined, number) : number);
  };
}
