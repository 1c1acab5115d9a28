"""Values for inputs. Each is a guess that the validator has accepted."""

import math
from dataclasses import dataclass
from typing import Any

from .._arguments import MAX_SAFE_INTEGER
from ._decimals import common_multiple
from ._documents import to_value
from ._patterns import MAX_LENGTH, propose_text
from ._random import Random
from ._schemas import TYPES, Schema
from ._validation import Validator, item_schemas, member_schemas
from ._values import MISSING, same

_TRIES = 24
_BUDGET = 4000
_MAX_DEPTH = 12
_HINTS = {
    "object": ("properties", "required", "additionalProperties", "minProperties"),
    "array": ("items", "prefixItems", "minItems", "contains"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}
# Formats are never checked, but a service is likely to parse them.
_DATE = "20[12][0-9]-0[1-9]-1[0-9]"
_TIME = "1[0-9]:[0-5][0-9]:00Z"
_FORMATS = {
    "byte": "[A-Za-z0-9]{8}",
    "date": _DATE,
    "date-time": f"{_DATE}T{_TIME}",
    "duration": "P[1-9]D",
    "email": r"[a-z]{6}@example\.test",
    "hostname": r"[a-z]{6}\.test",
    "ipv4": r"192\.0\.2\.[1-9]",
    "ipv6": "2001:db8::[1-9]",
    "time": _TIME,
    "uri": r"https://example\.test/[a-z]{6}",
    "uuid": "[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-8[0-9a-f]{3}-[0-9a-f]{12}",
}


_EDGES: list[Any] = [
    None,
    "",
    " ",
    "é中😀",
    "a'b\"c<d>&%/\\",
    "a" * 300,
    0,
    -1,
    0.5,
    2**31,
    MAX_SAFE_INTEGER,
    [],
    {},
]
_BOUNDS = ("minimum", "maximum")
_MAX_EDGE_LENGTH = 4096
_OPTIONAL_DEPTH = 4


@dataclass(frozen=True)
class Variety:
    """How far a value strays from the least that its schema asks for."""

    optional: int = 0
    """How many optional properties in four it has."""
    edges: bool = False
    """Whether one value in three is an edge, such as a bound, `""` or null."""


PLAIN = Variety()


def generate(validator: Validator, schema: Schema, seed: int, variety: Variety = PLAIN) -> Any:
    """A value that satisfies the schema, or `MISSING` if none was found."""
    return _Generator(validator, Random(seed), variety).find([schema], 0, [])


def _all(parts: list[Schema], keyword: str) -> list[Any]:
    return [part[keyword] for part in parts if keyword in part]


class _Generator:
    def __init__(self, validator: Validator, random: Random, variety: Variety) -> None:
        self._variety = variety
        self._validator = validator
        self._random = random
        self._budget = _BUDGET

    def find(self, schemas: list[Schema], depth: int, taken: list[Any]) -> Any:
        # Few tries deep down, so that a branch without end cannot use up the budget.
        for attempt in range(_TRIES):
            if self._budget == 0 or depth > _MAX_DEPTH:
                break
            self._budget -= 1
            parts = [part for schema in schemas for part in self._flatten(schema)]
            value = self._propose(parts, depth, attempt)
            if value is MISSING:
                if depth > 0 and attempt > 0:
                    break
            elif self._fits(schemas, value) and not any(same(value, other) for other in taken):
                return value
        return MISSING

    def _fits(self, schemas: list[Schema], value: Any) -> bool:
        return all(self._validator.accepts(schema, value) for schema in schemas)

    def _pick(self, options: list[Any]) -> Any:
        return options[self._random.below(len(options))] if options else MISSING

    def _flatten(self, schema: Schema) -> list[Schema]:
        """The schemas that apply to one value, with a branch picked at each choice."""
        inner = [self._validator.schemas.targets[schema["target"]]] if "target" in schema else []
        inner += schema.get("allOf", ())
        inner += [self._pick(schema[keyword]) for keyword in ("anyOf", "oneOf") if keyword in schema]
        if "if" in schema:
            inner += [schema[key] for key in self._pick([("if", "then"), ("else",)]) if key in schema]
        return [schema, *(part for other in inner for part in self._flatten(other))]

    def _propose(self, parts: list[Schema], depth: int, attempt: int) -> Any:
        if listed := [[value] for value in _all(parts, "const")] + _all(parts, "enum"):
            options = [value for value in listed[0] if self._fits(parts, value)]
            return self._pick([value for value in options if value is not None] or options)
        if self._variety.edges and attempt == 0 and (edge := self._edge(parts, depth)) is not MISSING:
            return edge
        match self._type(parts, attempt):
            case "object":
                return self._object(parts, depth, attempt)
            case "array":
                return self._array(parts, depth, attempt)
            case "string":
                return self._string(parts, attempt)
            case "integer" | "number" as name:
                return self._number(parts, name == "integer", attempt)
            case "boolean":
                return self._random.below(2) == 1
            case "null":
                return None
        return MISSING

    def _edge(self, parts: list[Schema], depth: int) -> Any:
        """Text with a format is left alone: formats are not checked, so an edge would break it unseen."""
        if self._random.below(3):
            return MISSING
        options = [*_EDGES, *(bound for keyword in _BOUNDS for bound in _all(parts, keyword))]
        options += ["a" * int(size) for size in _all(parts, "maxLength") if size <= _MAX_EDGE_LENGTH]
        if any(name in _FORMATS for name in _all(parts, "format")):
            options = [None]
        fitting = [
            value for value in options if (depth > 0 or value is not None) and self._fits(parts, value)
        ]
        return self._pick(fitting)

    def _type(self, parts: list[Schema], attempt: int) -> Any:
        declared = _all(parts, "type")
        allowed = [
            name
            for name in TYPES
            if all(name in names or (name == "integer" and "number" in names) for names in declared)
        ]
        if "number" in allowed:
            allowed.remove("integer")
        hinted = [name for name in allowed if any(_all(parts, key) for key in _HINTS.get(name, ()))]
        order = hinted + [name for name in allowed if name not in hinted]
        if not order:
            return MISSING
        return order[attempt % len(order) if declared or attempt >= _TRIES // 2 else 0]

    def _object(self, parts: list[Schema], depth: int, attempt: int) -> Any:
        names = {name for required in _all(parts, "required") for name in required}
        exempt = {name for marked in _all(parts, "exempt") for name in marked}
        optional = sorted({name for known in _all(parts, "properties") for name in known} - names - exempt)
        # An optional member may be all that tells the branches of a `oneOf` apart.
        size = max([len(names) + (attempt % 2 if attempt > 3 else 0), *_all(parts, "minProperties")])
        while len(names) < size:
            name = self._pick(optional) if optional else self._name(parts, depth, sorted(names))
            if not isinstance(name, str):
                return MISSING
            optional = [other for other in optional if other != name]
            names.add(name)
        needs = _all(parts, "dependentRequired")
        while more := {new for need in needs for name in names for new in need.get(name, ())} - names:
            names |= more
        value = {}
        for name in sorted(names):
            value[name] = self.find([s for part in parts for s in member_schemas(part, name)], depth + 1, [])
            if value[name] is MISSING:
                return MISSING
        if self._variety.optional and depth < _OPTIONAL_DEPTH:
            return self._widened(value, parts, [name for name in optional if name not in value], depth)
        return value

    def _widened(self, value: dict[str, Any], parts: list[Schema], names: list[str], depth: int) -> Any:
        """With some optional members. One that cannot be made, or does not go with the rest, is left out."""
        for name in names:
            if self._budget > _BUDGET // 2 and self._random.below(4) < self._variety.optional:
                member = self.find([s for part in parts for s in member_schemas(part, name)], depth + 1, [])
                if member is not MISSING and self._fits(parts, wider := value | {name: member}):
                    value = wider
        return value

    def _name(self, parts: list[Schema], depth: int, taken: list[str]) -> Any:
        patterns = sorted(pattern for known in _all(parts, "patternProperties") for pattern in known)
        shape = {"type": ["string"], **({"pattern": self._pick(patterns)} if patterns else {})}
        return self.find([shape, *_all(parts, "propertyNames")], depth + 1, taken)

    def _array(self, parts: list[Schema], depth: int, attempt: int) -> Any:
        wanted = [part for part in parts if "contains" in part]
        least = max([0, *_all(parts, "minItems"), *(part.get("minContains", 1) for part in wanted)])
        size = min([max(least, 1 if attempt == 0 and depth < 3 else 0), *_all(parts, "maxItems")])
        items: list[Any] = []
        while len(items) < size:
            schemas = [schema for part in parts for schema in item_schemas(part, len(items))]
            schemas += [
                part["contains"] for part in wanted if size - len(items) <= part.get("minContains", 1)
            ]
            items.append(self.find(schemas, depth + 1, items if any(_all(parts, "uniqueItems")) else []))
            if items[-1] is MISSING:
                return MISSING
        return items

    def _string(self, parts: list[Schema], attempt: int) -> Any:
        least = max([0, *_all(parts, "minLength")])
        if least > MAX_LENGTH:
            return MISSING
        length = int(min([max(least, 4 + self._random.below(8)), *_all(parts, "maxLength")]))
        formats = [_FORMATS[name] for name in _all(parts, "format") if name in _FORMATS and attempt < 2]
        patterns = formats + _all(parts, "pattern") or ["[a-z]*"]
        text = propose_text(patterns[attempt % len(patterns)], length, self._random)
        padding = "a" * (least - len(text))
        return padding + text if attempt % 2 else text + padding

    def _number(self, parts: list[Schema], is_integer: bool, attempt: int) -> Any:
        above, below = _all(parts, "exclusiveMinimum"), _all(parts, "exclusiveMaximum")
        low = max([-math.inf, *_all(parts, "minimum"), *above])
        high = min([math.inf, *_all(parts, "maximum"), *below])
        steps = _all(parts, "multipleOf")
        digits, exponent = common_multiple([*steps, 1] if is_integer or not steps else steps)
        step = float(f"{digits}e{exponent}")
        if math.isinf(step):
            return 0
        first, last = math.floor(_clamp(low / step)), math.ceil(_clamp(high / step))
        first = max(first, 1 if last > 1 and attempt < _TRIES // 2 else min(last - 99, 0))
        values = [float(f"{n * digits}e{exponent}") for n in range(first, min(first + 99, last) + 1)]
        values = [value for value in values if low <= value <= high and value not in above + below]
        if not (is_integer or steps) and attempt % 2:
            values = [value + 0.5 for value in values]
        value = self._pick(values or [low / 2 + high / 2, low, high])
        return to_value(value) if math.isfinite(value) else MISSING


def _clamp(count: float) -> float:
    limit = MAX_SAFE_INTEGER - 99
    return max(-limit, min(count, limit))
