/** Tests a running HTTP service against a state model and an OpenAPI description. */

export { BehaviorEngine, type PlanOptions, type ProbeOptions, type RunOptions } from "./engine.js";
export { BehaviorInputError, DescriptionError, GrantError, ModelError } from "./errors.js";
export type { PlanReport, ProbeReport, RunReport } from "./report.js";
export type { ResetHook } from "./service.js";
