/** Judges one reply. What comes out names parts of the model and the description, never a value. */

import { holds } from "./assertions.js";
import { bind, type Variables } from "./binding.js";
import { Incomplete } from "./errors.js";
import type { Step } from "./model.js";
import type { Operation } from "./operation.js";
import { MAX_BODY_DEPTH, type Violation } from "./responses.js";
import { MISSING, type Missing, resolvePointer, type Value } from "./values.js";

// These say that the request never reached the behavior under test, unless a step asks for that very status.
const TURNED_AWAY: Partial<Record<number, string>> = {
  401: "auth_failed",
  403: "auth_failed",
  407: "auth_failed",
  429: "rate_limited",
};
const VIOLATIONS = {
  status: "has a status that is not declared at",
  content_type: "has no content type that is declared at",
  json: `is not JSON of at most ${MAX_BODY_DEPTH} levels, and so breaks`,
  schema: "breaks the description at",
};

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
    const message = `The reply ${explain(violation)}.`;
    return [{ step: step.id, kind: `contract_${kind}`, location, message }, MISSING];
  }
  for (const { id, pointer, op, expected = null } of step.source.assert ?? []) {
    // In a body that was not read everything is missing, so `absent` would hold whatever it says.
    if (reply.body.length > 0 && value === MISSING) {
      const message = `Assertion ${id} cannot hold: the reply's content type is not JSON.`;
      return [{ step: step.id, kind: "behavior_assertion", location: id, message }, MISSING];
    }
    if (!holds(op, resolvePointer(value, pointer), bind(expected, variables))) {
      const message = `Assertion ${id} does not hold: ${op} at ${pointer || "the whole body"}.`;
      return [{ step: step.id, kind: "behavior_assertion", location: id, message }, MISSING];
    }
  }
  return [null, value];
}

/** 202 only promises a reset. */
export function checkReset(operation: Operation, { status, contentType, body }: Reply): void {
  if (Math.floor(status / 100) !== 2 || status === 202) {
    throw new Incomplete("reset_failed", `The reset answered ${status}.`);
  }
  const { violation } = operation.check(status, contentType, body);
  if (violation) throw new Incomplete("reset_failed", `The reply to the reset ${explain(violation)}.`);
}

function explain({ kind, location }: Violation): string {
  return `${VIOLATIONS[kind]} ${location}`;
}

function checkStatus(step: Step, status: number): FailedCheck | null {
  const expected = String(step.source.status ?? (step.source.negative ? "4XX" : "2XX"));
  const reason = TURNED_AWAY[status];
  if (reason && expected !== `${status}`) throw new Incomplete(reason);
  if (expected === `${status}` || expected === `${Math.floor(status / 100)}XX`) return null;
  const message = `The status was ${status}, not ${expected}.`;
  return { step: step.id, kind: "behavior_status", location: expected, message };
}
