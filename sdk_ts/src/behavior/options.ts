/** The options of `plan`, `run` and `probe`, with their defaults and limits. */

import * as check from "../arguments.js";
import { MAX_STEPS } from "./model.js";
import { WAIVABLE } from "./verdicts.js";

const LONGEST_MS = 2 ** 31 - 1;
const LONGEST_TIME = 1_000_000;
const RANGES: Partial<Record<string, [number, number]>> = {
  seed: [0, 2 ** 32 - 1],
  // A witness must fit in a model.
  steps: [1, MAX_STEPS],
  paths: [1, 100_000],
  shrinkBudget: [0, 128],
  timeoutMs: [1, LONGEST_MS],
  totalTimeoutMs: [1, LONGEST_MS],
};
export const DEFAULTS = {
  allowReset: false,
  allowWrite: false,
  shrinkWrite: false,
  allowRemote: false,
  checkPermissions: false,
  explain: false,
  seed: 42,
  steps: 32,
  paths: 100,
  shrinkBudget: 32,
  timeoutMs: 1500,
  totalTimeoutMs: 60_000,
  time: null as number | null,
  waive: [] as readonly string[],
};

export type Options = Readonly<typeof DEFAULTS>;

/** Null stands for the default of all but a flag. An inherited property grants nothing. */
export function readOptions(given: object): Options {
  const own = new Map(Object.entries(given));
  const values = Object.keys(DEFAULTS).map((name) => [name, read(name, own.get(name))]);
  const chosen: Partial<Options> = Object.fromEntries(values.filter(([, value]) => value !== undefined));
  if (check.isAbsent(chosen.time)) return { ...DEFAULTS, ...chosen };
  // The usual time is left for the last step, and for shrinking.
  const totalTimeoutMs = Math.ceil(chosen.time * 1000) + DEFAULTS.totalTimeoutMs;
  return { ...DEFAULTS, paths: Number.MAX_SAFE_INTEGER, totalTimeoutMs, ...chosen };
}

function read(name: string, value: unknown): unknown {
  const range = RANGES[name];
  if (!range && name !== "time" && name !== "waive")
    return value === undefined ? value : check.boolean(value, name);
  if (check.isAbsent(value)) return undefined;
  if (range) return Number(check.integer(value, name, ...range));
  if (name === "waive") {
    return check
      .sequence(value as unknown[], name)
      .map((kind) => check.choice(kind, "Each kind in waive", WAIVABLE));
  }
  const seconds = check.number(value, name);
  if (seconds <= 0 || seconds > LONGEST_TIME) {
    throw check.refusal(name, `a number of seconds above 0, and at most ${LONGEST_TIME}`, value);
  }
  return seconds;
}
