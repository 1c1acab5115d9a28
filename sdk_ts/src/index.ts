/** A client for the Cave LLM gateway. */

export type { Artifacts, PageOptions } from "./artifacts.js";
export type { AssembleOptions, Assembly, Slot } from "./assembly.js";
export type { BedrockRoute } from "./bedrock.js";
export { type BreakerOptions, RetryLoopBreaker } from "./breaker.js";
export type { CallOptions } from "./call.js";
export type { CheckpointOptions, Expansion } from "./checkpoints.js";
export { Cave, type CaveOptions } from "./client.js";
export type { Compression, CompressOptions } from "./compression.js";
export type { ContextItem, ContextPack, PackOptions } from "./context-pack.js";
export {
  BadResponseError,
  CaveError,
  ConnectionFailedError,
  GatewayError,
  HTTPError,
  InvalidArgumentError,
  JobsUnavailableError,
  RetryLoopError,
  StabilityError,
  TimedOutError,
} from "./errors.js";
export type { ToolOptions } from "./events.js";
export type { Exporter, ExporterOptions } from "./exporter.js";
export type { JobOptions, Jobs } from "./jobs.js";
export type { Json, JsonObject } from "./json.js";
export type { ModelOptions, OpenAIProvider, Provider } from "./models.js";
export type { SpanIds, SpanOptions } from "./spans.js";
export type { SearchOptions, Tool, ToolSearch } from "./tool-search.js";
export type { ToolSet, ToolSetOptions } from "./tool-set.js";
export type { Trace, TraceOptions } from "./trace.js";
