/** A witness as a runnable model. */

import { canonical } from "../json.js";
import type { Description } from "./description.js";
import { ModelError } from "./errors.js";
import { stepsAlong } from "./execution.js";
import { type Model, readModel, type Step } from "./model.js";

/** Null if repeated steps take it past the limits of a model. */
export function witnessText(model: Model, description: Description, path: readonly number[]): string | null {
  const steps = stepsAlong(model, path);
  const ids = distinctIds(steps);
  const written = steps.map((step, position) => ({ ...step.source, id: ids[position] as string }));
  const head = { format: 1, initial: model.initial, name: model.name };
  try {
    readModel({ ...head, steps: written }, description);
  } catch (error) {
    if (error instanceof ModelError) return null;
    throw error;
  }
  const lines = written.map((step) => `  ${canonical(step)}`).join(",\n");
  return `${canonical(head).slice(0, -1)},"steps":[\n${lines}\n]}\n`;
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
