/** Judges one reply. What comes out names parts of the model and the description, never a value. */

import { holds } from "./assertions.js";
import { bind, type Variables } from "./binding.js";
import type { Step } from "./model.js";
import type { Operation } from "./operation.js";
import { MISSING, type Missing, resolvePointer, type Value } from "./values.js";

// These say that the request never reached the behavior under test, unless a step asks for that very status.
const TURNED_AWAY: Partial<Record<number, string>> = {
  401: "auth_failed",
  403: "auth_failed",
  407: "auth_failed",
  429: "rate_limited",
};

/** The sequence cannot go on, and that says nothing of the service's behavior. */
export class Incomplete extends Error {
  readonly reason: string;

  constructor(reason: string) {
    super(reason);
    this.reason = reason;
  }
}

export interface Reply {
  readonly status: number;
  readonly contentType: string | null;
  readonly body: Uint8Array;
}

export interface FailedCheck {
  step: string;
  kind: string;
  location: string;
  message: string;
}

export function fingerprint({ step, kind, location }: FailedCheck): string {
  return `${step}:${kind}:${location}`;
}

/** The first check that fails, and the reply's value. */
export function judge(
  step: Step,
  operation: Operation,
  reply: Reply,
  variables: Variables,
): [FailedCheck | null, Value | Missing] {
  const failed = checkStatus(step, reply.status);
  if (failed) return [failed, MISSING];
  const { value, violation } = operation.check(reply.status, reply.contentType, reply.body);
  if (violation) {
    const { kind, location } = violation;
    const message = `The reply breaks the description at ${location}.`;
    return [{ step: step.id, kind: `contract_${kind}`, location, message }, MISSING];
  }
  for (const { id, pointer, op, expected = null } of step.source.assert ?? []) {
    if (!holds(op, resolvePointer(value, pointer), bind(expected, variables))) {
      const message = `Assertion ${id} does not hold: ${op} at ${pointer || "the whole body"}.`;
      return [{ step: step.id, kind: "behavior_assertion", location: id, message }, MISSING];
    }
  }
  return [null, value];
}

/** 202 only promises a reset. */
export function isReset(operation: Operation, { status, contentType, body }: Reply): boolean {
  const done = Math.floor(status / 100) === 2 && status !== 202;
  return done && !operation.check(status, contentType, body).violation;
}

function checkStatus(step: Step, status: number): FailedCheck | null {
  const expected = String(step.source.status ?? (step.source.negative ? "4XX" : "2XX"));
  const reason = TURNED_AWAY[status];
  if (reason && expected !== `${status}`) throw new Incomplete(reason);
  if (expected === `${status}` || expected === `${Math.floor(status / 100)}XX`) return null;
  const message = `The status was ${status}, not ${expected}.`;
  return { step: step.id, kind: "behavior_status", location: expected, message };
}
