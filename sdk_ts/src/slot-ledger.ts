/** Remembers what each prefix slot held, so that a change that would spoil the cache is refused. */

import * as check from "./arguments.js";
import { StabilityError } from "./errors.js";
import { canonical, type Json, sha256 } from "./json.js";

const MAX_SLOTS = 10_000;

/** Holds digests only, and forgets the least recently used slot when it is full. */
export class SlotLedger {
  readonly #digests = new Map<string, string>();

  /** Record every slot, or throw and record none. */
  record(sessionId: string, slots: readonly { id: string; content: Json }[]): void {
    const entries = slots.map(({ id, content }) => ({
      id,
      key: sha256(canonical([sessionId, id])),
      digest: sha256(canonical(content)),
    }));
    for (const { id, key, digest } of entries) {
      if ((this.#digests.get(key) ?? digest) !== digest) throw changed(sessionId, id);
    }
    for (const { key, digest } of entries) {
      this.#digests.delete(key);
      this.#digests.set(key, digest);
    }
    for (const oldest of this.#digests.keys()) {
      if (this.#digests.size <= MAX_SLOTS) break;
      this.#digests.delete(oldest);
    }
  }
}

function changed(sessionId: string, slotId: string): StabilityError {
  const message =
    `Slot ${check.describe(slotId)} changed within session ${check.describe(sessionId)}. ` +
    "Mark it volatile, or start a new session.";
  return new StabilityError(message, { sessionId, slotId });
}
