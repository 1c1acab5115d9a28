/** The single requests of a probe, each as the inputs of a step. */

import { canonical } from "../json.js";
import { ModelError } from "./errors.js";
import { PLAIN, type Variety } from "./generation.js";
import type { Operation } from "./operation.js";
import { type Parameter, pairs } from "./parameters.js";
import { derive, Random } from "./random.js";
import { isObject, MISSING, type Missing, sortedEntries, type Value, type ValueObject } from "./values.js";

export type Inputs = { parameters: ValueObject; body?: Value };

const FULL: Variety = { optional: 4, edges: false };

/** An operation's name, as a step may be called. */
export function stepId(name: string, taken: readonly string[]): string {
  const stem = (name.match(/[A-Za-z0-9_-]+/g) ?? []).join("_").slice(0, 60) || "operation";
  let id = stem;
  for (let count = 2; taken.includes(id); count++) id = `${stem}_${count}`;
  return id;
}

/**
 * What is required; the whole body; everything; then by turns one optional input, and a mix with edges.
 *
 * It has no end. Null stands for a case that could not be made, or that has been given before.
 */
export function* cases(operation: Operation, seed: number): Generator<Inputs | null, void> {
  const seen = new Set<string>();
  for (const inputs of proposals(operation, seed)) {
    const key = canonical(inputs);
    yield seen.has(key) ? null : inputs;
    seen.add(key);
  }
}

function* proposals(operation: Operation, seed: number): Generator<Inputs | null, void> {
  const [least, full] = [generated(operation, seed, PLAIN, 0), generated(operation, seed, FULL, 4)];
  yield least;
  yield generated(operation, seed, FULL, 0);
  yield full;
  const each = least && full ? singles(least, full) : [];
  for (let turn = 0; ; turn++) {
    yield* each.slice(turn, turn + 1);
    const share = 1 + (turn % 4);
    yield generated(
      operation,
      derive(seed, `${turn}`),
      { optional: share, edges: turn % 3 < 2 },
      Math.floor(share / 2),
    );
  }
}

/** A bad value in one optional input gets the request refused, which would hide what the others do. */
function singles(least: Inputs, full: Inputs): Inputs[] {
  return (["body", "parameters"] as const).flatMap((key) => {
    const [given = {}, offered] = [least[key], full[key]];
    if (!isObject(given) || !isObject(offered)) return [];
    const optional = sortedEntries(offered).filter(([name]) => !Object.hasOwn(given, name));
    return optional.map(([name, value]) => ({ ...least, [key]: { ...given, [name]: value } }));
  });
}

function generated(
  operation: Operation,
  seed: number,
  variety: Variety,
  parameterShare: number,
): Inputs | null {
  const random = new Random(derive(seed, "parameters"));
  const chosen = operation.parameters.filter(
    (each) => isOptional(operation, each) && random.below(4) < parameterShare,
  );
  const values = chosen.map((each) => [each.name, optionalValue(operation, each, seed, variety)]);
  const offer = variety.optional > 0 && !["GET", "HEAD"].includes(operation.method) && operation.body.offer();
  try {
    const whole = offer ? operation.generate(offer.schema, "body", seed, variety) : MISSING;
    const given = Object.fromEntries(values.filter(([, value]) => value !== MISSING));
    const [parameters, body] = operation.complete(given, whole, seed, undefined, variety);
    return body === MISSING ? { parameters } : { parameters, body };
  } catch (error) {
    if (error instanceof ModelError) return null;
    throw error;
  }
}

function isOptional(operation: Operation, parameter: Parameter): boolean {
  const isUnique = operation.parameters.filter((other) => other.name === parameter.name).length === 1;
  return isUnique && !(parameter.required || parameter.unsupported || operation.isKey(parameter));
}

/** `MISSING` if its value cannot be made or spelled, so that the rest of the request is still sent. */
function optionalValue(
  operation: Operation,
  parameter: Parameter,
  seed: number,
  variety: Variety,
): Value | Missing {
  try {
    const value = operation.generate(parameter.schema, parameter.name, seed, variety);
    pairs(parameter, value, parameter.name);
    return value;
  } catch (error) {
    if (error instanceof ModelError) return MISSING;
    throw error;
  }
}
