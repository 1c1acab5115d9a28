"""Whole runs against a service that answers with raw bytes."""

import contextlib
import json
import logging
import socketserver
import ssl
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import pytest
import trustme
from click.testing import CliRunner

from cave_sdk import InvalidArgumentError
from cave_sdk.behavior import BehaviorEngine, GrantError
from cave_sdk.behavior._cli import main

Answer = Callable[[], Iterable[bytes]]
ANSWERS = {"responses": {"default": {"content": {"application/json": {"schema": {"type": "object"}}}}}}
ID = {"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}
SPEC = {
    "openapi": "3.1.0",
    "paths": {
        "/reset": {"post": {"operationId": "reset"} | ANSWERS},
        "/items": {"post": {"operationId": "create"} | ANSWERS},
        "/items/{id}": {"get": {"operationId": "read", "parameters": [ID]} | ANSWERS},
    },
}
CREATE = {"id": "create", "operationId": "create", "capture": {"item": "/id"}}
READ = {
    "id": "read",
    "operationId": "read",
    "parameters": {"id": {"$from": "item"}},
    "assert": [{"id": "same", "pointer": "/id", "op": "eq", "expected": {"$from": "item"}}],
}
MODEL = {"format": 1, "name": "m", "initial": {}, "steps": [CREATE, READ]}
GRANTS = {"allow_reset": True, "allow_write": True, "shrink_write": True}
OK = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\n"
ENGINE = BehaviorEngine(SPEC)


def reply(status: int = 200, body: bytes = b'{"id":"SECRET-id"}', more: bytes = b"") -> Answer:
    head = b"HTTP/1.1 %d X\r\ncontent-type: application/json\r\ncontent-length: %d\r\n" % (status, len(body))
    return lambda: [head + more + b"\r\n" + body]


def hang() -> Iterable[bytes]:
    return []


def trickle(start: bytes, drop: bytes) -> Answer:
    return lambda: chain([start], (time.sleep(0.02) or drop for _ in repeat(0)))


class Handler(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        server: Any = self.server
        server.connections += 1
        with contextlib.suppress(OSError):
            while head := b"".join(
                iter(lambda: self.rfile.readline().replace(b"\r\n", b"|").lstrip(b"|"), b"")
            ):
                server.seen.append(head.decode())
                for chunk in server.answers.get(head.split()[1].decode(), reply())():
                    if not chunk:
                        return
                    self.wfile.write(chunk)


@contextlib.contextmanager
def serving(host: str = "127.0.0.1", tls: ssl.SSLContext | None = None) -> Iterator[Any]:
    server: Any = socketserver.ThreadingTCPServer((host, 0), Handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.daemon_threads, server.seen, server.answers, server.connections = True, [], {}, 0
    server.base = f"http{'s' if tls else ''}://{host}:{server.server_address[1]}"
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    with server:
        yield server
        server.shutdown()


@pytest.fixture
def service(monkeypatch: pytest.MonkeyPatch) -> Iterator[Any]:
    monkeypatch.setenv("CAVE_BEHAVIOR_TOKEN", "SECRET-token")
    with serving() as server:
        yield server


def run(service: Any, model: Any = MODEL, reset: Any = "reset", **options: Any) -> dict[str, Any]:
    return ENGINE.run(service.base, model, reset, **GRANTS | options)


def test_a_run_uses_one_connection_and_no_proxy(service: Any, monkeypatch: pytest.MonkeyPatch) -> None:
    with serving() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.base)
        service.base += "/v1/"
        assert run(service)["outcome"] == "passed"
    assert (service.connections, proxy.connections) == (1, 0)
    assert [head.split()[1] for head in service.seen] == ["/v1/reset", "/v1/items", "/v1/items/SECRET-id"]
    assert all("|authorization: Bearer SECRET-token|" in head for head in service.seen)


HOSTILE = {
    "hangs": (hang, "timeout"),
    "trickles headers": (trickle(OK + b"x: ", b"a"), "timeout"),
    "trickles a body": (trickle(OK + b"\r\n", b" "), "timeout"),
    "continues for ever": (trickle(b"HTTP/1.1 100 X\r\n\r\n", b"HTTP/1.1 100 X\r\n\r\n"), "timeout"),
    "floods": (lambda: chain([OK + b"\r\n"], repeat(b"SECRET" * 9999)), "response_too_large"),
    "floods headers": (lambda: chain([OK], repeat(b"x: SECRET\r\n" * 999)), "network_error"),
    "is not HTTP": (lambda: [b"SECRET\r\n\r\n"], "network_error"),
    "breaks off": (lambda: [OK + b'content-length: 99\r\n\r\n{"id":"SECRET-id"}', b""], "network_error"),
    "compresses": (reply(more=b"content-encoding: gzip\r\n"), "response_encoded"),
    "refuses the token": (reply(401), "auth_failed"),
    "limits the rate": (reply(429), "rate_limited"),
    "redirects": (reply(302, more=b"location: /SECRET-place\r\n"), "read:behavior_status:2XX"),
    "is not JSON": (reply(body=b"SECRET\xff"), "read:contract_json:"),
    "nests deeply": (reply(body=b"[" * 99_999), "read:contract_json:"),
    "breaks the schema": (reply(body=b'["SECRET"]'), "read:contract_schema:"),
    "is wrong": (reply(body=b'{"id":"SECRET-other"}'), "read:behavior_assertion:same"),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_service_never_passes_or_leaks(service: Any, name: str, caplog: Any) -> None:
    service.answers["/items/SECRET-id"], ending = HOSTILE[name]
    caplog.set_level(logging.DEBUG)
    report = run(service, timeout_ms=500 if ending == "timeout" else 20_000)
    assert report["outcome"] == ("defect" if ":" in ending else "incomplete")
    assert (report["fingerprint"] or report["stop_reason"]).startswith(ending)
    assert (report["reset_count"] > 1) == (":" in ending)
    assert "SECRET" not in json.dumps(report) + caplog.text
    assert not any("SECRET-place" in head for head in service.seen)


def test_the_total_deadline_cuts_a_request_short(service: Any) -> None:
    service.answers["/items"] = hang
    assert run(service, timeout_ms=10**9, total_timeout_ms=100)["stop_reason"] == "total_timeout"


SLOW_PATTERN, SLOW_TEXT = {"pattern": "^(a+)+$"}, "a" * 99 + "!"


def checking(schema: Any, parameter: Any = None) -> BehaviorEngine:
    """An engine with these schemas for the reply to `read`, as `#/S`, and for its parameter."""
    responses = {"200": {"content": {"application/json": {"schema": {"$ref": "#/S"}}}}}
    read = {"operationId": "read", "parameters": [ID | {"schema": parameter or {}}], "responses": responses}
    paths: Any = SPEC["paths"]
    return BehaviorEngine(SPEC | {"S": schema, "paths": paths | {"/items/{id}": {"get": read}}})


def reading(name: str) -> dict[str, Any]:
    return MODEL | {"steps": [{"id": "read", "operationId": "read", "parameters": {"id": name}}]}


@pytest.mark.parametrize(
    ("schema", "body"),
    [
        (SLOW_PATTERN, SLOW_TEXT),
        ({"patternProperties": {SLOW_PATTERN["pattern"]: {}}}, {SLOW_TEXT: 1}),
        ({"items": {"allOf": [{"minimum": -n} for n in range(2000)]}}, [1] * 400_000),
    ],
    ids=["pattern", "key", "size"],
)
def test_the_total_deadline_cuts_a_check_short(service: Any, schema: Any, body: Any) -> None:
    service.answers["/items/x"] = reply(body=json.dumps(body, separators=(",", ":")).encode())
    engine = checking(schema)
    report = engine.run(service.base, reading("x"), "reset", total_timeout_ms=1000, **GRANTS)
    assert (report["outcome"], report["stop_reason"]) == ("incomplete", "total_timeout")
    service.answers["/items/x"] = reply(body=b'"aa"')
    assert engine.run(service.base, reading("x"), "reset", **GRANTS)["outcome"] == "passed"


def test_the_total_deadline_covers_the_check_of_the_model(service: Any) -> None:
    engine = checking({}, SLOW_PATTERN)
    report = engine.run(service.base, reading(SLOW_TEXT), "reset", total_timeout_ms=500, **GRANTS)
    assert (report["stop_reason"], service.connections) == ("total_timeout", 0)


def test_a_recursive_choice_does_not_multiply_the_work(service: Any) -> None:
    service.answers["/items/x"] = reply(body=b'{"a":' * 50 + b"{}" + b"}" * 50)
    branch = {"properties": {"a": {"$ref": "#/S"}}}
    engine = checking({"oneOf": [branch, {"not": branch}]})
    assert engine.run(service.base, reading("x"), "reset", **GRANTS)["outcome"] == "passed"


def test_a_check_that_overflows_the_stack_is_incomplete(service: Any) -> None:
    service.answers["/items/x"] = reply(body=b"[" * 60 + b"]" * 60)
    schema: Any = {"items": {"$ref": "#/S"}}
    for _ in range(30):
        schema = {"allOf": [schema]}
    report = checking(schema).run(service.base, reading("x"), "reset", **GRANTS)
    assert (report["outcome"], report["stop_reason"]) == ("incomplete", "check_too_deep")


def test_exploring_ends_when_no_new_path_turns_up(service: Any) -> None:
    model = {"format": 1, "name": "m", "initial": {}, "transitions": [CREATE]}
    report = run(service, model, paths=100_000, steps=64, timeout_ms=20_000)
    assert (report["outcome"], report["paths_run"]) == ("passed", 1)


@pytest.mark.parametrize(
    ("path", "answer", "reason"),
    [
        *[("/reset", answer, "reset_failed") for answer in [reply(202), reply(400), reply(body=b"[]")]],
        ("/items", reply(body=b"{}"), "capture_missing"),
        ("/items", reply(body=b'{"id":7}'), "binding_error"),
    ],
)
def test_reset_and_binding_errors_are_incomplete(
    service: Any, path: str, answer: Answer, reason: str
) -> None:
    service.answers[path] = answer
    report = run(service)
    assert (report["outcome"], report["stop_reason"]) == ("incomplete", reason)
    assert service.seen[-1].split()[1] == path


def test_a_hook_must_return_true_in_time(service: Any) -> None:
    never = threading.Event()
    assert run(service, reset=lambda _: 1)["stop_reason"] == "reset_failed"
    assert run(service, reset=lambda _: sys.exit("SECRET"))["stop_reason"] == "reset_failed"
    assert run(service, reset=lambda _: never.wait(), timeout_ms=50)["stop_reason"] == "reset_timeout"
    never.set()
    assert service.seen == []
    assert run(service, reset=lambda deadline: deadline > time.monotonic())["outcome"] == "passed"


def test_an_interrupted_shrink_keeps_its_witness(service: Any) -> None:
    service.answers["/items/SECRET-id"] = reply(500)
    resets = iter([True, True, False])
    report = run(service, reset=lambda _: next(resets))
    assert (report["outcome"], report["witness"]) == ("defect", ["create", "read"])
    assert (report["shrink_reason"], report["interruption"]) == ("interrupted", "reset_failed")


@pytest.mark.parametrize(
    "options", [{"allow_reset": False}, {"allow_write": False}, {"shrink_budget": 129}, {"save_repro": "."}]
)
def test_a_refused_run_sends_nothing(service: Any, options: dict[str, Any]) -> None:
    with pytest.raises(InvalidArgumentError):
        run(service, **options)
    assert service.connections == 0


@pytest.mark.skipif(sys.platform != "linux", reason="needs a second loopback address")
def test_a_remote_host_needs_its_grant_and_verified_tls(
    service: Any, monkeypatch: pytest.MonkeyPatch
) -> None:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.2").configure_cert(tls)
    with serving("127.0.0.2") as plain, serving("127.0.0.2", tls) as untrusted:
        with pytest.raises(GrantError, match="allow-remote"):
            run(plain)
        with pytest.raises(GrantError, match="only over https"):
            run(plain, allow_remote=True)
        assert run(untrusted, allow_remote=True)["stop_reason"] == "network_error"
        assert plain.seen == untrusted.seen == []
        monkeypatch.delenv("CAVE_BEHAVIOR_TOKEN")
        assert run(plain, allow_remote=True)["outcome"] == "passed"


def test_a_saved_witness_is_private_and_fails_the_same_check(service: Any, tmp_path: Path) -> None:
    def stale_third_read() -> Iterable[bytes]:
        since_reset = " ".join(service.seen).rpartition("/reset")[2]
        return (reply(body=b"{}") if since_reset.count("GET") == 3 else reply())()

    service.answers["/items/SECRET-id"] = stale_third_read
    saved = tmp_path / "witness.json"
    saved.touch(0o644)
    once = CREATE | {"requires": {"made": False}, "set": {"made": True}}
    model = {"format": 1, "name": "m", "initial": {"made": False}, "transitions": [once, READ]}
    report = run(service, model, save_repro=saved)
    assert report["witness"] == ["create", "read", "read", "read"]
    assert saved.stat().st_mode & 0o777 == 0o600
    assert list(tmp_path.iterdir()) == [saved]
    assert "SECRET" not in saved.read_text()
    assert run(service, json.loads(saved.read_text()))["fingerprint"] == "read:behavior_assertion:same"


@pytest.mark.parametrize(
    ("parameter", "name", "seed"),
    [({"type": "string"}, "m", None), ({"type": "number", "minimum": 1e20}, "m (needs seed 7)", 7)],
)
def test_a_saved_witness_sends_the_same_generated_inputs(
    service: Any, tmp_path: Path, parameter: Any, name: str, seed: int | None
) -> None:
    engine, saved = checking(False, parameter), tmp_path / "witness.json"
    model = MODEL | {"steps": [{"id": "read", "operationId": "read"}]}
    found = engine.run(service.base, model, "reset", seed=7, save_repro=saved, **GRANTS)
    sent = service.seen[-1]
    again = engine.run(service.base, json.loads(saved.read_text()), "reset", seed=seed, **GRANTS)
    assert (again["model"], again["fingerprint"], service.seen[-1]) == (name, found["fingerprint"], sent)


def test_the_command(service: Any, tmp_path: Path) -> None:
    spec, model, report = (tmp_path / name for name in ("spec", "model", "report"))
    spec.write_text(json.dumps(SPEC), "utf-8-sig")
    model.write_text(json.dumps(MODEL), "utf-8-sig")
    files = [str(spec), "--model", str(model)]

    def command(*flags: str) -> tuple[int, str]:
        target = ["--base", service.base, "--reset-operation", "reset", "--allow-reset"]
        result = CliRunner().invoke(main, ["run", *files, *target, *flags])
        return result.exit_code, result.output

    assert "2. read    GET /items/{id}\n" in CliRunner().invoke(main, ["plan", *files]).output
    assert command() == (2, "Error: Step create sends POST, which needs the allow-write grant.\n")
    assert command("--allow-write", "--report", str(model))[0] == 2
    assert service.seen == []
    assert command("--allow-write") == (
        0,
        "Passed.\n1 path, 1 reset, seed 42.\nWithout --shrink-write, a model that writes runs one path only.\n",
    )
    service.answers["/items/SECRET-id"] = reply(body=b"{}")
    assert command("--allow-write", "--shrink-write", "--report", str(report)) == (
        1,
        "Defect (confirmed): read:behavior_assertion:same\n"
        "Witness: 2 steps, from 2\n"
        "   1. create  POST /items -> 200\n"
        "   2. read    GET /items/{id} -> 200  FAILED\n"
        "Assertion same does not hold: eq at /id.\n"
        "Shrinking reached a local minimum. A shorter witness may still exist.\n"
        f"1 path, {json.loads(report.read_text())['reset_count']} resets, seed 42.\n",
    )
    assert json.loads(report.read_text()) == run(service)
    service.answers["/items"] = reply(body=b"{}")
    assert 'Step create: The reply has no JSON value at "/id".\n' in command("--allow-write")[1]
    service.answers["/items"] = hang
    assert command("--allow-write", "--timeout", "50")[0] == 3
    model.write_text('{\n"a": SECRET}')
    assert command() == (2, "Error: The model is not valid JSON at line 2, column 6.\n")


def test_the_gateway_client_does_not_load_the_engine() -> None:
    code = "import sys, cave_sdk; from cave_sdk import *; a = 'cave_sdk.behavior' in sys.modules; print(a, cave_sdk.BehaviorEngine.__name__)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False BehaviorEngine\n"
