import logging
import pickle
import traceback
from typing import Any

import pytest

from cave_sdk import Cave, CaveError, ConnectionFailedError, HTTPError, InvalidArgumentError

pytestmark = pytest.mark.anyio

KEY = "fake-gateway-key"
UPSTREAM_KEY = 'fake-"upstream"-key'


def shown(error: BaseException) -> str:
    return "".join([*traceback.format_exception(error), repr(error), repr(vars(error))])


async def test_no_repr_shows_the_key(connect: Any) -> None:
    cave = connect()
    trace = cave.trace()
    for handle in (cave, cave.openai, cave.tools(catalog=[]), cave.exporter(), trace, trace.artifacts):
        assert KEY not in repr(handle) + repr(vars(handle))


async def test_an_error_body_does_not_echo_keys(gateway: Any, connect: Any, settle: Any) -> None:
    gateway.answer(rb'["fake-gateway-key", "fake-\"upstream\"-key"]', status=401)
    with pytest.raises(HTTPError) as caught:
        await settle(connect().raw("/x", {}, upstream_key=UPSTREAM_KEY))
    assert caught.value.body == '["[redacted]", "[redacted]"]'
    assert KEY not in shown(caught.value)


async def test_a_protocol_error_does_not_echo_the_key(gateway: Any, connect: Any, settle: Any) -> None:
    gateway.script = lambda: [f"authorization: Bearer {KEY}\r\n\r\n".encode()]
    with pytest.raises(ConnectionFailedError, match="redacted") as caught:
        await settle(connect().plan())
    assert KEY not in shown(caught.value)


@pytest.mark.parametrize("wrong", [{"api_key": f"{KEY}\n"}, {"base_url": f"http://me:{KEY}@127.0.0.1"}])
def test_a_refused_setting_is_not_quoted(settings: Any, wrong: dict[str, str]) -> None:
    with pytest.raises(InvalidArgumentError) as caught:
        Cave(**settings | wrong)
    assert KEY not in shown(caught.value)


def test_a_fallback_is_logged_without_the_key(
    gateway: Any, cave: Cave, caplog: pytest.LogCaptureFixture
) -> None:
    gateway.answer(KEY.encode(), status=500)
    with caplog.at_level(logging.DEBUG):
        assert cave.compress("text").output == "text"
    assert "Carrying on after POST /sdk/v1/compress: the gateway answered 500." in caplog.messages
    assert KEY not in caplog.text


def test_errors_survive_pickling() -> None:
    error = pickle.loads(pickle.dumps(HTTPError("refused", path="/x", status=403, body="no")))
    assert (type(error), str(error)) == (HTTPError, "refused")
    assert vars(error) == {"path": "/x", "status": 403, "body": "no"}


def test_an_invalid_argument_is_a_value_error(cave: Cave) -> None:
    with pytest.raises(ValueError, match='endpoint must be runtime or mantle, not "agents"') as caught:
        cave.bedrock("sa-east-1", "agents")  # type: ignore[arg-type]
    assert isinstance(caught.value, CaveError)


def test_a_misspelt_option_is_refused(gateway: Any, cave: Cave) -> None:
    with pytest.raises(TypeError, match="'latency'"):
        cave.raw("/x", {}, latency="batch")  # type: ignore[call-arg]
    with pytest.raises(TypeError, match="'tokens'"):
        cave.exporter().record_span("answer", tokens=1)  # type: ignore[call-arg]
    assert gateway.requests == []
