/** The permissions that a run needs. All are checked before the first request. */

import { GrantError } from "./errors.js";
import type { Model } from "./model.js";
import type { Options } from "./options.js";

export const TOKEN_VARIABLE = "CAVE_BEHAVIOR_TOKEN";
const LOOPBACK = /^https?:\/\/(?:127\.0\.0\.1|localhost|\[::1\])(?:[:/]|$)/;

/** Every transition counts, because later paths go where the first did not. */
export function checkWrites(model: Model, options: Options): void {
  const writer = model.steps.find((step) => step.writes);
  if (writer !== undefined && !options.allowWrite) {
    throw new GrantError(`Step ${writer.id} sends ${writer.method}, which needs the allow-write grant.`);
  }
}

export function checkRun(model: Model, base: string, hasToken: boolean, options: Options): void {
  if (!options.allowReset)
    throw new GrantError("A run resets the service, which needs the allow-reset grant.");
  checkWrites(model, options);
  if (LOOPBACK.test(base)) return;
  if (!options.allowRemote) {
    throw new GrantError("Any host but 127.0.0.1, localhost and [::1] needs the allow-remote grant.");
  }
  if (hasToken && !base.startsWith("https:")) {
    throw new GrantError(`${TOKEN_VARIABLE} goes to a remote host only over https.`);
  }
}

export function mayRepeat(model: Model, options: Options): boolean {
  return options.shrinkWrite || !model.steps.some((step) => step.writes);
}
