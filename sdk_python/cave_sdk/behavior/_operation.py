"""One operation of a description: what it takes, the request for it, and what it may answer."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from ._bodies import Body, encode_body
from ._documents import NotDataError, to_value
from ._errors import ModelError
from ._faults import find_fault
from ._generation import PLAIN, Variety, generate
from ._parameters import IGNORED_HEADERS, Parameter, check_header_value, read_parameters, undeclared_query
from ._random import derive
from ._references import Place
from ._responses import MAX_BODY_DEPTH, Checked, Responses
from ._schemas import Schema, Schemas
from ._security import wanted_slots
from ._validation import Validator
from ._values import MISSING

VARIABLE = re.compile(r"\{([^{}]*)\}")
_TEMPLATE = re.compile(r"/([^{}?#\\%]|%[0-9A-Fa-f]{2}|\{[^{}]*\})*")
_DOT_SEGMENT = re.compile(r"/(\.|%2[eE]){1,2}(/|\Z)")
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,14}")


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    headers: dict[str, str]
    body: bytes | None
    delay_ms: int = 0
    """How long to wait before it is sent."""


@dataclass(frozen=True)
class Extras:
    """What a step gives beside its parameters and its body."""

    headers: Mapping[str, str | None] = field(default_factory=dict)
    """By lower-case name. `None` leaves one out."""
    texts: Collection[str] = ()
    """The parameters that are built text, which may spell a whole number."""


NO_EXTRAS = Extras()


class Operation:
    def __init__(self, id: str, method: str, path: str, item: Place) -> None:
        self.id = id
        self.method = method.upper()
        self.path = path
        self.place = place = item.child(method)
        if self.method == "TRACE":
            raise place.refusal("is not supported")
        if not _TEMPLATE.fullmatch(path) or _DOT_SEGMENT.search(path):
            raise place.refusal("must be under a path that starts with / and has no query or dot segment")
        self._validator = Validator(Schemas("readOnly"))
        declared = [each.followed() for owner in (item, place) for each in owner.child("parameters").items()]
        in_body = [each for each in declared if _is_in_body(each)]
        others = [each for each in declared if not _is_in_body(each)]
        self.parameters = read_parameters(others, self._validator.schemas)
        if set(VARIABLE.findall(path)) != {p.name for p in self.parameters if p.where == "path"}:
            raise place.refusal("must declare just the path parameters that its path names")
        self.body = Body(place, in_body, self._validator.schemas)
        self.responses = Responses(place)
        self.slots = wanted_slots(place)
        self._accept = self.responses.accept()
        self._check_supported((), False)

    def check_inputs(
        self, parameter_names: Iterable[str], has_body: bool, negative: bool, content_type: str | None = None
    ) -> None:
        """Refuses a step that could never pass."""
        names = sorted(parameter_names)
        for name in names:
            count = sum(parameter.name == name for parameter in self.parameters)
            if count > 1:
                raise self._refusal(f'has more than one parameter "{name}"')
            if count == 0:
                self._check_undeclared(name, names)
        if has_body and self.body.place.value is MISSING:
            raise self._refusal("takes no body")
        self._check_supported(names, has_body)
        self.body.offer(content_type)
        if negative and not has_body:
            raise self._refusal("needs a body in a negative step")

    def check_declares(self, first: int) -> None:
        """For a step that names no status, and so expects a declared one of the hundred from `first`."""
        if not any(map(self.responses.declares, range(first, first + 100))):
            raise self._refusal(f"declares no {first // 100}xx status")

    def complete(
        self,
        parameters: Mapping[str, Any],
        body: Any,
        seed: int,
        headers: Mapping[str, Any] = NO_EXTRAS.headers,
        variety: Variety = PLAIN,
    ) -> tuple[dict[str, Any], Any]:
        """The inputs, with a generated value for each required one that is left out. An API key is none."""
        generated = {
            parameter.name: self.generate(parameter.schema, self._label(parameter), seed, variety)
            for parameter in self.parameters
            if parameter.required and parameter.name not in parameters
            if not (_is_among(parameter, headers) or self.is_key(parameter))
        }
        offer = self.body.offer(headers.get("content-type"))
        if offer and self.body.required and body is MISSING:
            body = self.generate(offer.schema, self._label(None), seed, variety)
        return {**parameters, **generated}, body

    def build(
        self, parameters: Mapping[str, Any], body: Any, negative: bool, seed: int, extras: Extras = NO_EXTRAS
    ) -> Request:
        pairs = self._pairs(parameters, seed, extras)
        headers = ({"accept": self._accept} if self._accept else {}) | dict(pairs["header"])
        given = {name: value for name, value in extras.headers.items() if value is not None}
        content = None
        offer = self.body.offer(given.get("content-type"))
        if offer and (body is not MISSING or self.body.required):
            value = self._value(body, offer.schema, self._label(None), negative, seed)
            content_type = given.get("content-type", offer.content_type)
            given["content-type"], content = encode_body(offer, content_type, value, self._label(None))
        for name, text in (headers | given).items():
            check_header_value(text, f'The header "{name}"')
        segments = dict(pairs["path"])
        path = "".join(
            segments[quote(piece, safe="")] if index % 2 else quote(piece, safe="/%!$&'()*+,;=:@")
            for index, piece in enumerate(VARIABLE.split(self.path))
        )
        query = "&".join(map("=".join, pairs["query"]))
        return Request(self.method, f"{path}?{query}" if query else path, headers | given, content)

    def check(self, status: int, content_type: str | None, body: bytes) -> Checked:
        return self.responses.check(status, content_type, body, is_head=self.method == "HEAD")

    def is_key(self, parameter: Parameter) -> bool:
        """Whether a security scheme puts the token there."""
        name = parameter.name.lower() if parameter.where == "header" else parameter.name
        return any((slot.where, slot.name) == (parameter.where, name) for slot in self.slots)

    def generate(self, schema: Schema, label: str, seed: int, variety: Variety = PLAIN) -> Any:
        value = generate(self._validator, schema, derive(seed, label), variety)
        self._validator.forget()
        if value is MISSING:
            raise ModelError(f"{label} could not be generated from {schema['at']}. Give it in the step.")
        return value

    def _pairs(
        self, parameters: Mapping[str, Any], seed: int, extras: Extras
    ) -> dict[str, list[tuple[str, str]]]:
        pairs: dict[str, list[tuple[str, str]]] = {"path": [], "query": [], "header": []}
        unknown = sorted(parameters.keys() - {parameter.name for parameter in self.parameters})
        for parameter in [*self.parameters, *(undeclared_query(name, self.place) for name in unknown)]:
            given = parameters.get(parameter.name, MISSING)
            if (given is MISSING and not parameter.required) or _is_among(parameter, extras.headers):
                continue
            is_number = parameter.name in extras.texts and _WHOLE_NUMBER.fullmatch(given)
            if is_number and self._validator.accepts(parameter.schema, int(given)):
                given = int(given)
            label = self._label(parameter)
            value = self._value(given, parameter.schema, label, False, seed)
            pairs[parameter.where] += parameter.pairs(value, label)
        return pairs

    def _check_undeclared(self, name: str, names: list[str]) -> None:
        """It goes in the query, unless it looks like a slip, which would test something else in silence."""
        meant = [p.name for p in self.parameters if p.name.lower() == name.lower()]
        meant += [p.name for p in self.parameters if p.where == "path" and p.name not in names]
        if meant:
            raise self._refusal(f'has no parameter "{name}". Give "{meant[0]}"')
        if name.lower() in IGNORED_HEADERS:
            raise self._refusal(f'has no parameter "{name}". Put it in headers')

    def _check_supported(self, names: Iterable[str], has_body: bool) -> None:
        for parameter in self.parameters:
            is_needed = parameter.required and not self.is_key(parameter)
            if parameter.unsupported and (is_needed or parameter.name in names):
                raise parameter.place.refusal(f"is not supported: it is {parameter.unsupported}")
        if has_body or self.body.required:
            if self.body.offer() is None:
                raise self.body.place.refusal("is not supported: only JSON bodies and forms can be sent")
            if self.method in ("GET", "HEAD"):
                raise self.body.place.refusal(f"is not supported: {self.method} cannot carry a body")

    def _label(self, parameter: Parameter | None) -> str:
        what = f'{parameter.where} parameter "{parameter.name}"' if parameter else "body"
        return f'The {what} of "{self.id}"'

    def _value(self, given: Any, schema: Schema, label: str, negative: bool, seed: int) -> Any:
        if given is MISSING:
            given = self.generate(schema, label, seed)
        try:
            value = to_value(given, MAX_BODY_DEPTH)
        except NotDataError as error:
            raise ModelError(f"{label} {error}.") from None
        fault = find_fault(self._validator, schema, value)
        if negative and fault is None:
            raise ModelError(f"{label} satisfies its schema, but the step is negative.")
        if not negative and fault is not None:
            raise ModelError(f"{label} breaks its schema at {fault.location}{fault.sentence()}.")
        return value

    def _refusal(self, problem: str) -> ModelError:
        return ModelError(f'The operation "{self.id}" {problem}.')


def _is_in_body(parameter: Place) -> bool:
    return parameter.version == "2.0" and parameter.mapping().get("in") in ("body", "formData")


def _is_among(parameter: Parameter, headers: Mapping[str, Any]) -> bool:
    """Whether a step's `headers` settle it. A cookie is only ever sent that way, or as the token."""
    return parameter.where == "cookie" or (parameter.where == "header" and parameter.name.lower() in headers)
