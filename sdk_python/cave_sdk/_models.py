"""Model calls, passed through the gateway with their bodies unchanged."""

from collections.abc import Mapping
from typing import Any, TypedDict, Unpack

from . import _arguments as check
from . import _urls
from ._assembly import ASSEMBLY_HEADER, Assembly
from ._call import SLOW_TIMEOUT_MS, Call, verbatim
from ._exchange import UPSTREAM_KEY_HEADER
from ._json import plain_object
from ._sender import AsyncSender, Sender


class ModelOptions(TypedDict, total=False):
    """The keyword arguments of every model call."""

    upstream_key: str | None
    tool_session: str | None
    assembly: Assembly | Mapping[str, Any] | None
    latency_class: str | None
    timeout_ms: int | None


class Provider:
    """The gateway's route to one provider."""

    def __init__(self, sender: Sender, prefix: str) -> None:
        self._sender = sender
        self.prefix = prefix

    def raw(self, path: str, body: Mapping[str, Any], **options: Unpack[ModelOptions]) -> Any:
        """POST `body` to `path` under this provider's prefix, and return the parsed reply."""
        return self._sender.send(_model_call(self.prefix, path, body, options), options.get("timeout_ms"))


class Endpoint:
    def __init__(self, provider: Provider, path: str) -> None:
        self._provider = provider
        self._path = path

    def create(self, body: Mapping[str, Any], **options: Unpack[ModelOptions]) -> Any:
        """POST `body`, and return the parsed reply."""
        return self._provider.raw(self._path, body, **options)


class Chat:
    def __init__(self, provider: Provider) -> None:
        self.completions = Endpoint(provider, "/chat/completions")


class OpenAIProvider(Provider):
    """Adds `responses.create` and `chat.completions.create`."""

    def __init__(self, sender: Sender) -> None:
        super().__init__(sender, "/openai/v1")
        self.responses = Endpoint(self, "/responses")
        self.chat = Chat(self)


class ModelRoutes:
    """The model calls that a client and a trace both offer."""

    def __init__(self, sender: Sender) -> None:
        self._sender = sender
        self.openai = OpenAIProvider(sender)
        self.anthropic = Provider(sender, "/anthropic")
        self.gemini = Provider(sender, "/gemini")
        self.vertex = Provider(sender, "/vertex")

    def raw(self, path: str, body: Mapping[str, Any], **options: Unpack[ModelOptions]) -> Any:
        """POST `body` to any gateway path, such as a Bedrock route, and return the parsed reply."""
        return Provider(self._sender, "").raw(path, body, **options)


class AsyncProvider:
    """The gateway's route to one provider."""

    def __init__(self, sender: AsyncSender, prefix: str) -> None:
        self._sender = sender
        self.prefix = prefix

    async def raw(self, path: str, body: Mapping[str, Any], **options: Unpack[ModelOptions]) -> Any:
        """POST `body` to `path` under this provider's prefix, and return the parsed reply."""
        call = _model_call(self.prefix, path, body, options)
        return await self._sender.send(call, options.get("timeout_ms"))


class AsyncEndpoint:
    def __init__(self, provider: AsyncProvider, path: str) -> None:
        self._provider = provider
        self._path = path

    async def create(self, body: Mapping[str, Any], **options: Unpack[ModelOptions]) -> Any:
        """POST `body`, and return the parsed reply."""
        return await self._provider.raw(self._path, body, **options)


class AsyncChat:
    def __init__(self, provider: AsyncProvider) -> None:
        self.completions = AsyncEndpoint(provider, "/chat/completions")


class AsyncOpenAIProvider(AsyncProvider):
    """Adds `responses.create` and `chat.completions.create`."""

    def __init__(self, sender: AsyncSender) -> None:
        super().__init__(sender, "/openai/v1")
        self.responses = AsyncEndpoint(self, "/responses")
        self.chat = AsyncChat(self)


class AsyncModelRoutes:
    """The model calls that a client and a trace both offer."""

    def __init__(self, sender: AsyncSender) -> None:
        self._sender = sender
        self.openai = AsyncOpenAIProvider(sender)
        self.anthropic = AsyncProvider(sender, "/anthropic")
        self.gemini = AsyncProvider(sender, "/gemini")
        self.vertex = AsyncProvider(sender, "/vertex")

    async def raw(self, path: str, body: Mapping[str, Any], **options: Unpack[ModelOptions]) -> Any:
        """POST `body` to any gateway path, such as a Bedrock route, and return the parsed reply."""
        return await AsyncProvider(self._sender, "").raw(path, body, **options)


def _model_call(prefix: str, path: object, body: object, options: ModelOptions) -> Call[Any]:
    check.keywords(options, ModelOptions.__optional_keys__)
    headers = {
        UPSTREAM_KEY_HEADER: check.optional(check.header_value, options.get("upstream_key"), "upstream_key"),
        "x-cave-tool-session": check.optional(
            check.header_value, options.get("tool_session"), "tool_session"
        ),
        ASSEMBLY_HEADER: check.optional(_assembly_header, options.get("assembly"), "assembly"),
        "x-cave-async": check.optional(_async_header, options.get("latency_class"), "latency_class"),
    }
    target = prefix + _urls.target(path, "path")
    return Call("POST", target, verbatim, plain_object(body, "body"), headers, timeout_ms=SLOW_TIMEOUT_MS)


def _assembly_header(value: object, name: str) -> str:
    fields = vars(value) if isinstance(value, Assembly) else check.mapping(value, name)
    headers = check.mapping(fields.get("headers"), f"{name}.headers")
    return check.header_value(headers.get(ASSEMBLY_HEADER), f'{name}.headers["{ASSEMBLY_HEADER}"]')


def _async_header(value: object, name: str) -> str:
    return "false" if check.string(value, name) == "interactive" else "true"
