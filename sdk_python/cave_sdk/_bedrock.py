"""Says where the gateway serves Amazon Bedrock."""

from dataclasses import dataclass
from typing import Literal

from . import _arguments as check

BedrockEndpoint = Literal["runtime", "mantle"]

_PREFIXES: dict[BedrockEndpoint, str] = {"runtime": "/bedrock", "mantle": "/bedrock/anthropic"}


@dataclass(frozen=True)
class BedrockRoute:
    """Requests for this endpoint go under `gateway_prefix`."""

    region: str
    endpoint: BedrockEndpoint
    gateway_prefix: str
    instrumented: bool = True
    sdk_only: bool = False


def bedrock_route(region: object, endpoint: object) -> BedrockRoute:
    chosen = check.choice("runtime" if endpoint is None else endpoint, "endpoint", list(_PREFIXES))
    return BedrockRoute(check.non_blank(region, "region"), chosen, _PREFIXES[chosen])
