/** The permissions that a run needs. All are checked before the first request. */

import { TOKEN_VARIABLE } from "./credentials.js";
import { GrantError } from "./errors.js";
import { isSecretName } from "./masking.js";
import type { Model, Step } from "./model.js";
import type { Options } from "./options.js";

const LOOPBACK = /^https?:\/\/(?:127\.0\.0\.1|localhost|\[::1\])(?:[:/]|$)/;

/** Every transition counts, because later paths go where the first did not. */
export function checkWrites(model: Model, options: Options): void {
  const writer = model.steps.find((step) => step.writes);
  if (writer !== undefined && !options.allowWrite) {
    throw new GrantError(`Step ${writer.id} sends ${writer.method}, which needs the allow-write grant.`);
  }
}

export function checkResetGrant(options: Options): void {
  if (!options.allowReset)
    throw new GrantError("A run resets the service, which needs the allow-reset grant.");
}

export function checkHost(base: string, hasToken: boolean, steps: readonly Step[], options: Options): void {
  if (LOOPBACK.test(base)) return;
  if (!options.allowRemote) {
    throw new GrantError("Any host but 127.0.0.1, localhost and [::1] needs the allow-remote grant.");
  }
  if (base.startsWith("https:")) return;
  if (hasToken) throw new GrantError(`${TOKEN_VARIABLE} goes to a remote host only over https.`);
  for (const { id, headers } of steps) {
    if ([...headers].some(([name, value]) => isSecretName(name) && value !== null)) {
      throw new GrantError(
        `Step ${id} has a credential in a header, which goes to a remote host only over https.`,
      );
    }
  }
}

export function mayRepeat(model: Model, options: Options): boolean {
  return options.shrinkWrite || !model.steps.some((step) => step.writes);
}
