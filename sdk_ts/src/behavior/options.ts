/** The options of `plan` and `run`, with their defaults and limits. */

import * as check from "../arguments.js";
import { MAX_STEPS } from "./model.js";

const LONGEST_MS = 2 ** 31 - 1;
const RANGES: Partial<Record<string, [number, number]>> = {
  seed: [0, 2 ** 32 - 1],
  // A witness must fit in a model.
  steps: [1, MAX_STEPS],
  paths: [1, 100_000],
  shrinkBudget: [0, 128],
  timeoutMs: [1, LONGEST_MS],
  totalTimeoutMs: [1, LONGEST_MS],
};
const DEFAULTS = {
  allowReset: false,
  allowWrite: false,
  shrinkWrite: false,
  allowRemote: false,
  checkPermissions: false,
  seed: 42,
  steps: 32,
  paths: 100,
  shrinkBudget: 32,
  timeoutMs: 1500,
  totalTimeoutMs: 60_000,
};

export type Options = Readonly<typeof DEFAULTS>;

/** Null stands for the default of a number, but is no flag. An inherited property grants nothing. */
export function readOptions(given: object): Options {
  const own = new Map(Object.entries(given));
  const values = Object.entries(DEFAULTS).map(([name, fallback]) => {
    const [value = fallback, range] = [own.get(name), RANGES[name]];
    if (!range) return [name, check.boolean(value, name)];
    return [name, Number(check.integer(value ?? fallback, name, ...range))];
  });
  return Object.fromEntries(values);
}
