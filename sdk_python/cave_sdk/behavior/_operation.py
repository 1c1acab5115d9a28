"""One operation of a description: what it takes, the request for it, and what it may answer."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from .. import _json
from ._documents import NotDataError, to_value
from ._errors import ModelError
from ._generation import generate
from ._parameters import Parameter, read_parameters
from ._random import derive
from ._references import Place
from ._responses import MAX_BODY_DEPTH, Checked, Responses, is_json, media_type
from ._schemas import Schema, Schemas
from ._validation import Validator
from ._values import MISSING

_VARIABLE = re.compile(r"\{([^{}]*)\}")
_TEMPLATE = re.compile(r"/([^{}?#\\%]|%[0-9A-Fa-f]{2}|\{[^{}]*\})*")
_DOT_SEGMENT = re.compile(r"/(\.|%2[eE]){1,2}(/|\Z)")


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    headers: dict[str, str]
    body: bytes | None


class Operation:
    def __init__(self, id: str, method: str, path: str, item: Place) -> None:
        self.id = id
        self.method = method.upper()
        self.path = path
        place = item.child(method)
        if self.method == "TRACE":
            raise place.refusal("is not supported")
        if not _TEMPLATE.fullmatch(path) or _DOT_SEGMENT.search(path):
            raise place.refusal("must be under a path that starts with / and has no query or dot segment")
        self._validator = Validator(Schemas("readOnly"))
        lists = [item.child("parameters"), place.child("parameters")]
        self._parameters = read_parameters(lists, self._validator.schemas)
        if set(_VARIABLE.findall(path)) != {p.name for p in self._parameters if p.where == "path"}:
            raise place.refusal("must declare just the path parameters that its path names")
        self._body = place.child("requestBody").followed()
        self._needs_body = self._body.mapping().get("required") is True
        self._content = self._read_content()
        self._responses = Responses(place.child("responses"))
        self._check_supported((), False)

    def check_inputs(
        self, parameter_names: Iterable[str], has_body: bool, status: int | None, negative: bool
    ) -> None:
        """Refuses a step that could never pass."""
        names = sorted(parameter_names)
        for name in names:
            count = sum(parameter.name == name for parameter in self._parameters)
            if count != 1:
                raise self._refusal(f'has {"more than one" if count else "no"} parameter "{name}"')
        if has_body and self._body.value is MISSING:
            raise self._refusal("takes no body")
        self._check_supported(names, has_body)
        if negative and not has_body:
            raise self._refusal("needs a body in a negative step")
        if negative and status is not None and status // 100 != 4:
            raise self._refusal("must be expected to answer 4xx in a negative step")
        if status is not None and not self.declares(status):
            raise self._refusal(f"does not declare the status {status}")
        first = 400 if negative else 200
        if status is None and not any(map(self.declares, range(first, first + 100))):
            raise self._refusal(f"declares no {first // 100}xx status")

    def complete(self, parameters: Mapping[str, Any], body: Any, seed: int) -> tuple[dict[str, Any], Any]:
        """The inputs, with a generated value for each required one that is left out."""
        generated = {
            parameter.name: self._generate(parameter.schema, self._label(parameter), seed)
            for parameter in self._parameters
            if parameter.required and parameter.name not in parameters
        }
        if self._content and self._needs_body and body is MISSING:
            body = self._generate(self._content[1], self._label(None), seed)
        return {**parameters, **generated}, body

    def build(self, parameters: Mapping[str, Any], body: Any, negative: bool, seed: int) -> Request:
        pairs: dict[str, list[tuple[str, str]]] = {"query": [], "header": []}
        segments = {}
        for parameter in self._parameters:
            given = parameters.get(parameter.name, MISSING)
            if given is MISSING and not parameter.required:
                continue
            label = self._label(parameter)
            encoded = parameter.pairs(self._value(given, parameter.schema, label, False, seed), label)
            if parameter.where == "path":
                segments[parameter.name] = encoded[0][1]
            else:
                pairs[parameter.where] += encoded
        headers, content = dict(pairs["header"]), None
        if self._content and (body is not MISSING or self._needs_body):
            headers["content-type"], schema = self._content
            value = self._value(body, schema, self._label(None), negative, seed)
            content = _json.canonical(value).encode()
        path = "".join(
            segments[piece] if index % 2 else quote(piece, safe="/%!$&'()*+,;=:@")
            for index, piece in enumerate(_VARIABLE.split(self.path))
        )
        query = "&".join(map("=".join, pairs["query"]))
        return Request(self.method, f"{path}?{query}" if query else path, headers, content)

    def declares(self, status: int) -> bool:
        return self._responses.declares(status)

    def check(self, status: int, content_type: str | None, body: bytes) -> Checked:
        return self._responses.check(status, content_type, body, is_head=self.method == "HEAD")

    def _read_content(self) -> tuple[str, Schema] | None:
        """The JSON type in which a body is sent, and its schema."""
        offers = [
            ("application/json" if "*" in name else media_type(name), media.child("schema"))
            for name, media in self._body.child("content").entries()[::-1]
            if is_json(name) or media_type(name) in ("*/*", "application/*")
        ]
        if not offers:
            return None
        name, schema = next((offer for offer in offers if offer[0] == "application/json"), offers[-1])
        return name, {"at": schema.at} if schema.value is MISSING else self._validator.schemas.read(schema)

    def _check_supported(self, names: Iterable[str], has_body: bool) -> None:
        for parameter in self._parameters:
            if parameter.unsupported and (parameter.required or parameter.name in names):
                raise parameter.place.refusal(f"is not supported: it is {parameter.unsupported}")
        if has_body or self._needs_body:
            if self._content is None:
                raise self._body.refusal("is not supported: only JSON bodies can be sent")
            if self.method in ("GET", "HEAD"):
                raise self._body.refusal(f"is not supported: {self.method} cannot carry a body")

    def _label(self, parameter: Parameter | None) -> str:
        what = f'{parameter.where} parameter "{parameter.name}"' if parameter else "body"
        return f'The {what} of "{self.id}"'

    def _generate(self, schema: Schema, label: str, seed: int) -> Any:
        value = generate(self._validator, schema, derive(seed, label))
        if value is MISSING:
            raise ModelError(f"{label} could not be generated from {schema['at']}. Give it in the step.")
        return value

    def _value(self, given: Any, schema: Schema, label: str, negative: bool, seed: int) -> Any:
        if given is MISSING:
            given = self._generate(schema, label, seed)
        try:
            value = to_value(given, MAX_BODY_DEPTH)
        except NotDataError as error:
            raise ModelError(f"{label} {error}.") from None
        location = self._validator.locate(schema, value)
        if negative and location is None:
            raise ModelError(f"{label} satisfies its schema, but the step is negative.")
        if not negative and location is not None:
            raise ModelError(f"{label} breaks its schema at {location}.")
        return value

    def _refusal(self, problem: str) -> ModelError:
        return ModelError(f'The operation "{self.id}" {problem}.')
