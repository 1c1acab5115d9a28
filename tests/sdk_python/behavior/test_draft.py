"""Drafts for services of several styles. Each must pass when healthy, and find each stale cache."""

import itertools
import json
import re
import runpy
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

import pytest
from click.testing import CliRunner

from cave_sdk.behavior import BehaviorEngine
from cave_sdk.behavior._cli import main

serving = runpy.run_path(str(Path(__file__).parents[3] / "examples/shop/shop.py"))["serving"]
TEXT = {"type": "string"}


def record(required=(), **properties):
    return {"type": "object", "required": list(required), "properties": properties}


def content(schema):
    return {"content": {"application/json": {"schema": schema}}}


@dataclass
class Style:
    """A service of boards with cards. A board that has cards cannot be deleted, and one old board is there."""

    wrapper: str = ""
    page: str = ""
    id: str = "id"
    creates: str = "post"
    updates: str = "put"
    cards: str = "/boards/{board_id}/cards"
    lists: str = "get"
    number: bool = False

    def wrapped(self, value, as_schema=False):
        if not self.wrapper:
            return value
        return record([self.wrapper], **{self.wrapper: value}) if as_schema else {self.wrapper: value}

    def description(self):
        paths = {}
        for collection, extra in (("/boards", {}), (self.cards, self.board_field())):
            for path, item in self.routes(collection, extra).items():
                kinds = {name: self.id_schema() for name in re.findall(r"{(\w+)}", path)}
                named = [{"name": n, "in": "path", "required": True, "schema": s} for n, s in kinds.items()]
                paths[path] = item | {"parameters": named}
        return {"openapi": "3.1.0", "paths": paths}

    def id_schema(self):
        return {"type": "integer"} if self.number else TEXT

    def board_field(self):
        return {} if "{" in self.cards else {"boardId": self.id_schema()}

    def routes(self, collection, extra):
        fields = {"title": TEXT, "due": TEXT | {"format": "date-time"}, **extra}
        chosen = {self.id: TEXT} if self.creates == "named" else {}
        sent = record(
            [*fields, *chosen, "pin"], **fields, **chosen, pin=TEXT | {"writeOnly": True}, zone=TEXT
        )
        entity = record([self.id], **{self.id: self.id_schema()}, **fields)
        body, reply = content(self.wrapped(sent, True)), content(self.wrapped(entity, True))
        reply["content"]["application/json"]["schema"]["properties"] |= {"took": {"type": "number"}}
        patch = content(self.wrapped(record(title={"anyOf": [TEXT, {"type": "null"}]}), True))
        made = {"headers": {"Location": {}}} if self.creates == "location" else reply
        items = {"type": "array", "items": entity}
        listed = {
            "responses": {
                "200": content(record(links={"type": "array"}, **{self.page: items}) if self.page else items)
            }
        }
        item = {"get": {"responses": {"200": reply}}, "delete": {"responses": {"204": {}}}}
        item[self.updates] = {
            "requestBody": patch if self.updates == "patch" else body,
            "responses": {"200": reply, "201": made},
        }
        routes = {collection: {}, f"{collection}/{{{self.id}}}": item}
        if self.creates != "put":
            routes[collection]["post"] = {"requestBody": body, "responses": {"201": made}}
        routes.setdefault(collection + ("/search" if self.lists == "post" else ""), {})[self.lists] = listed
        return routes


class Service:
    def __init__(self, style, stale=(), cached="/cards/"):
        self.style, self.stale, self.cached = style, stale, cached
        self.reset(0)

    def reset(self, _deadline):
        old = 0 if self.style.number else "old"
        self.items, self.cache, self.ids = {f"/boards/{old}": {self.style.id: old}}, {}, itertools.count(1)
        return True

    def __call__(self, environ, start):
        method, path = environ["REQUEST_METHOD"], environ["PATH_INFO"]
        body = json.loads(environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0)) or "{}")
        if path.endswith("/search"):
            method, path = "GET", path.removesuffix("/search")
        status, value, headers = self.answer(method, path, body.get(self.style.wrapper, body))
        if method == "GET" and re.search(self.cached, path) and (status == 200 or path in self.cache):
            status, value = self.cache.setdefault(path, (status, value))
        elif method != "GET" and method not in self.stale:
            self.cache.clear()
        start(f"{status} {HTTPStatus(status).phrase}", [("Content-Type", "application/json"), *headers])
        return [] if value is None else [json.dumps(value).encode()]

    def answer(self, method, path, body):
        style = self.style
        if method in ("POST", "PUT", "PATCH"):
            return self.write(method, path, body)
        if path.endswith(("/boards", "/cards")):
            items = [item for at, item in self.items.items() if at.rpartition("/")[0] == path]
            return 200, {"links": [], style.page: items} if style.page else items, []
        if path not in self.items:
            return 404, {}, []
        if method == "GET":
            return 200, style.wrapped(self.items[path]), []
        if any(
            at.startswith(f"{path}/") or f"/boards/{item.get('boardId')}" == path
            for at, item in self.items.items()
        ):
            return 409, {}, []
        del self.items[path]
        return 204, None, []

    def write(self, method, path, body):
        style = self.style
        board = f"/boards/{body['boardId']}" if "boardId" in body else path.partition("/cards")[0]
        if "zone" in body or ("/cards" in path and board and board not in self.items):
            return 422, {}, []
        if method == "POST":
            path += f"/{body.get(style.id) or next(self.ids)}"
        name, is_new = path.rpartition("/")[2], path not in self.items
        fields = {
            key: "2020-01-01T00:00:00+00:00" if key == "due" else body[key] for key in body if key != "pin"
        }
        kept = self.items[path] if method == "PATCH" else {}
        self.items[path] = kept | fields | {style.id: int(name) if style.number else name}
        if is_new and style.creates == "location":
            return 201, None, [("Location", path)]
        return 201 if is_new else 200, style.wrapped(self.items[path]), []


STYLES = {
    "plain": Style(number=True),
    "envelopes": Style(wrapper="data", page="results", updates="patch", id="uuid"),
    "an envelope of another name": Style(wrapper="payload", page="payload"),
    "a foreign key": Style(cards="/cards", number=True, updates="patch", lists="post"),
    "a Location header": Style(creates="location", page="items"),
    "a Location header and numbers": Style(creates="location", number=True),
    "named by the client": Style(creates="named", id="slug"),
    "created by PUT": Style(creates="put", id="key"),
}


def draft(folder, description, *options):
    (folder / "spec.json").write_text(json.dumps(description))
    arguments = ["draft", str(folder / "spec.json"), "--out", str(folder / "model.json"), *options]
    result = CliRunner().invoke(main, arguments)
    return result.exit_code, result.output


def run(folder, service):
    assert draft(folder, service.style.description())[0] == 0
    engine = BehaviorEngine(service.style.description())
    model = json.loads((folder / "model.json").read_text())
    grants = {"allow_reset": True, "allow_write": True, "shrink_write": True}
    with serving(service) as base:
        return engine.run(base, model, service.reset, paths=8, timeout_ms=20_000, **grants)


@pytest.mark.parametrize("name", STYLES)
def test_a_healthy_service_passes(tmp_path, name):
    report = run(tmp_path, Service(STYLES[name]))
    assert (report["outcome"], report["failed_check"], report["uncovered_transitions"]) == (
        "passed",
        None,
        [],
    )


@pytest.mark.parametrize("name", STYLES)
@pytest.mark.parametrize(
    ("stale", "cached", "witness"),
    [
        (("PUT", "PATCH"), "/cards/", "create_board create_card read_card update_card read_card"),
        (("DELETE",), "/cards/", "create_board create_card read_card delete_card gone_card"),
        (("PUT", "PATCH"), "/boards$", "create_board list_board update_board list_board"),
        (("DELETE",), "/boards$", "create_board list_board delete_board unlisted_board"),
    ],
)
def test_a_stale_cache_gets_a_shortest_witness(tmp_path, name, stale, cached, witness):
    report = run(tmp_path, Service(STYLES[name], stale, cached))
    assert " ".join(report["witness"]).replace("_again", "") == witness
    assert report["property_failure_confirmed"]


def test_what_is_left_out_is_named_and_can_be_drafted_alone(tmp_path):
    paths = {}
    for number in range(9):
        plain = json.dumps(Style().description()["paths"]).replace("/boards", f"/b{number}s")
        paths |= {path: item for path, item in json.loads(plain).items() if "cards" not in path}
    description = {"openapi": "3.1.0", "paths": paths}
    left_out = "Left out: /b8s/{id}. A model holds 64 transitions. Draft another with --only.\n"
    assert draft(tmp_path, description)[1].endswith(left_out)
    assert draft(tmp_path, description, "--only", "/b8s", "--force") == (
        0,
        "Drafted 8 transitions.\n  /b8s/{id}: create, update, update_again, delete, read, gone, list, unlisted\n",
    )


def test_an_edited_model_is_not_replaced(tmp_path):
    (tmp_path / "model.json").write_text("mine")
    refusal = "Error: The file at --out may hold your edits. Name another, or give --force.\n"
    assert draft(tmp_path, Style().description()) == (2, refusal)
    assert (tmp_path / "model.json").read_text() == "mine"


def test_a_description_with_no_resource_gives_no_model(tmp_path):
    code, output = draft(tmp_path, {"openapi": "3.1.0", "paths": {"/health": {"get": {}}}})
    assert (code, "has no resource to draft" in output, (tmp_path / "model.json").exists()) == (
        2,
        True,
        False,
    )
