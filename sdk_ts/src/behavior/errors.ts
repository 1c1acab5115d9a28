/** What the engine refuses, and what cuts a run short. */

import { InvalidArgumentError } from "../errors.js";

/** The base of the engine's refusals. */
export class BehaviorInputError extends InvalidArgumentError {
  override readonly code: string = "cave_behavior_input";
}

/** The OpenAPI description is malformed, or uses something that is not supported. */
export class DescriptionError extends BehaviorInputError {
  override readonly code = "cave_behavior_description";
}

/** The model is malformed, or does not fit the description. */
export class ModelError extends BehaviorInputError {
  override readonly code = "cave_behavior_model";
}

/** The run needs a permission that was not given. */
export class GrantError extends BehaviorInputError {
  override readonly code = "cave_behavior_grant";
}

/** The sequence cannot go on, and that says nothing of the service's behavior. It never leaves a run. */
export class Incomplete extends Error {
  constructor(
    readonly reason: string,
    readonly detail: string | null = null,
  ) {
    super(reason);
  }
}
