/** A witness as a runnable model. */

import { canonical } from "../json.js";
import type { Description } from "./description.js";
import { ModelError } from "./errors.js";
import { stepSeed, stepsAlong } from "./execution.js";
import { type Model, readModel, type Step, type StepSource } from "./model.js";
import { MISSING } from "./values.js";

/**
 * Generated inputs are written out, so that it sends the same under any seed.
 *
 * If a model cannot hold them, its name gives the seed instead. Null if it is too large even so.
 */
export function witnessText(
  model: Model,
  description: Description,
  path: readonly number[],
  seed: number,
): string | null {
  const steps = stepsAlong(model, path);
  const ids = distinctIds(steps);
  for (const [name, sources] of [
    [model.name, steps.map((step) => withInputs(step, description, seed))],
    [`${model.name} (needs seed ${seed})`, steps.map((step) => step.source)],
  ] as const) {
    const head = { format: 1, initial: model.initial, name };
    const written = sources.map((source, position) => ({ ...source, id: ids[position] as string }));
    try {
      readModel({ ...head, steps: written }, description);
    } catch (error) {
      if (error instanceof ModelError) continue;
      throw error;
    }
    const lines = written.map((step) => `  ${canonical(step)}`).join(",\n");
    return `${canonical(head).slice(0, -1)},"steps":[\n${lines}\n]}\n`;
  }
  return null;
}

function withInputs(step: Step, description: Description, seed: number): StepSource {
  const { parameters: given = {}, body: written = MISSING } = step.source;
  const operation = description.operation(step.operationId);
  const [parameters, body] = operation.complete(given, written, stepSeed(seed, step), step.headers);
  const source = Object.keys(parameters).length > 0 ? { ...step.source, parameters } : step.source;
  return body === MISSING ? source : { ...source, body };
}

/** The last use of a transition keeps its id, so that the failing step keeps its fingerprint. */
function distinctIds(steps: Step[]): string[] {
  const ids = steps.map((step) => step.id);
  for (const [position, name] of ids.entries()) {
    if (!ids.includes(name, position + 1)) continue;
    let count = 1;
    while (ids.includes(`${name.slice(0, 60)}--${count}`)) count++;
    ids[position] = `${name.slice(0, 60)}--${count}`;
  }
  return ids;
}
