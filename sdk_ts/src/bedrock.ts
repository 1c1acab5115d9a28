/** Says where the gateway serves Amazon Bedrock. */

import * as check from "./arguments.js";

export type BedrockEndpoint = "runtime" | "mantle";

const PREFIXES = { runtime: "/bedrock", mantle: "/bedrock/anthropic" };

/** Requests for this endpoint go under `gatewayPrefix`. */
export interface BedrockRoute {
  region: string;
  endpoint: BedrockEndpoint;
  gatewayPrefix: string;
  instrumented: boolean;
  sdkOnly: boolean;
}

export function bedrockRoute(region: unknown, endpoint: unknown): BedrockRoute {
  const chosen = check.choice(endpoint ?? "runtime", "endpoint", ["runtime", "mantle"]);
  return {
    region: check.nonBlank(region, "region"),
    endpoint: chosen,
    gatewayPrefix: PREFIXES[chosen],
    instrumented: true,
    sdkOnly: false,
  };
}
