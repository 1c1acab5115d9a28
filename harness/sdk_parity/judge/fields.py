"""Sorts the members of an object into its data, and what counts only where another has it too."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from ..model import jsontext
from ..model.case import Case
from ..model.dump import Dump, Instance, Response, Skipped
from ..model.names import fold
from ..model.observation import Observation
from .keys import is_respelling, stands_for


class Unreadable(Exception):
    """The result holds data that cannot be told, so no expectation may pass on it."""


class Replies:
    """What the server said in a case, which is how data is told from plumbing without knowing any name."""

    def __init__(self, case: Case, seen: Observation) -> None:
        self._case = case
        self._seen = seen

    @cached_property
    def bodies(self) -> list[Dump]:
        contents = dict.fromkeys([*self._seen.served, *(reply.content for reply in self._case.replies)])
        return [jsontext.read_body(content) for content in contents if content]

    @cached_property
    def keys(self) -> frozenset[str]:
        """Folded, from any depth."""
        return frozenset(fold(key) for each in self._values if isinstance(each, dict) for key in each)

    @cached_property
    def _values(self) -> list[Dump]:
        return [each for body in self.bodies for each in within(body)]

    def hold(self, value: Dump) -> bool:
        return bool(value) and value is not True and value in self._values

    def are_headers(self, value: Dump) -> bool:
        """Each HTTP library spells a reply's headers in its own way."""
        members = value.entries if isinstance(value, Instance) else value
        names = {name.lower() for name in members} if isinstance(members, Mapping) else set()
        return "content-length" in names or "transfer-encoding" in names


def within(value: Dump) -> Iterator[Dump]:
    """The value, and all that it stores at any depth."""
    yield value
    if isinstance(value, Instance):
        value = {**value.attributes, **value.private}
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from within(item)


class Fields(NamedTuple):
    data: dict[str, Dump]
    optional: dict[str, Dump]
    """Read if the contract or another SDK has a field of that name."""


def fields_of(instance: Instance, wanted: Collection[str], replies: Replies, *, by_alias: bool) -> Fields:
    """`by_alias` prefers wire names, for a place where nothing is renamed."""
    stored = usable(instance.attributes)
    computed = {name: item for name, item in usable(instance.properties).items() if name not in stored}
    if instance.entries is not None:
        fields, aliases = _with_entries(instance, stored, computed), instance.aliases
    elif isinstance(instance.exported, dict):
        fields, aliases = _with_export(instance.exported, stored, computed)
    else:
        fields, aliases = Fields(stored | computed, dict.fromkeys(instance.unset)), instance.aliases
    if instance.items is not None or instance.entries is not None:
        fields = _without_exchange(fields, replies)
    for name, item in list(fields.data.items()):
        if (
            isinstance(item, Instance)
            and item == Instance(item.name)
            and name not in (instance.entries or ())
        ):
            fields.optional[name] = fields.data.pop(name)  # It may be a mark for "not given".
    for name, item in usable(instance.private).items():
        if name.lstrip("_") not in fields.data and (name in wanted or fold(name) in replies.keys):
            fields.data[name] = item  # `_id` or `_links`, which only looks private.
    if not aliases:
        return fields
    data, optional = (
        {_name(name, aliases.get(name, name), wanted, by_alias): item for name, item in part.items()}
        for part in fields
    )
    return Fields(data, optional)


def usable(members: Mapping[str, Dump]) -> dict[str, Dump]:
    return {name: item for name, item in members.items() if not isinstance(item, Skipped)}


def _name(attribute: str, alias: str, wanted: Collection[str], by_alias: bool) -> str:
    """Callers use the attribute, so its alias counts only where the attribute could not have that name."""
    if attribute in wanted or not stands_for(attribute, alias):
        return attribute
    if alias in wanted or by_alias:
        return alias
    return attribute if fold(attribute) == fold(alias) and not attribute.endswith("_") else alias


def _with_entries(instance: Instance, stored: dict[str, Dump], computed: dict[str, Dump]) -> Fields:
    entries = usable(instance.entries or {})
    data = dict(entries)
    for name, item in stored.items():
        if name in entries and item is not None and item != entries[name]:
            raise Unreadable(f'the key and the attribute "{name}" of a {instance.name} differ')
        if name not in entries and item != entries:
            data[name] = item
    shown = set(map(fold, data))
    return Fields(data, {name: item for name, item in computed.items() if fold(name) not in shown})


def _with_export(
    exported: dict[str, Dump], stored: dict[str, Dump], computed: dict[str, Dump]
) -> tuple[Fields, dict[str, str]]:
    """The export gives wire names, and data that is kept in private. Values are those that a caller reads."""
    members, data, aliases = stored | computed, {}, {}
    for key, item in usable(exported).items():
        alike = (name for name in members if is_respelling(name, key))
        moved = (name for name in members if name not in exported and members[name] == item)
        if (name := next(alike, None) or next(moved, None)) is None:
            data[key] = item
        else:
            data[name], aliases[name] = members.pop(name), key
    for name, item in stored.items():
        if name in members and item is not None and not isinstance(item, Instance):
            data[name] = members.pop(name)
    return Fields(data, members), aliases


def _without_exchange(fields: Fields, replies: Replies) -> Fields:
    """A page or a stream may keep the exchange that fetched it: a response, its parsed body, the options."""
    data: dict[str, Dump] = {name: v for name, v in fields.data.items() if not isinstance(v, Response)}
    if len(data) == len(fields.data):
        return fields
    data = {name: item for name, item in data.items() if not replies.are_headers(item)}
    lists = {name for name, item in data.items() if isinstance(item, list)}
    objects = (item for item in data.values() if isinstance(item, dict))
    body = next((item for item in objects if item in replies.bodies or lists & item.keys()), None)
    if body is None:
        return Fields(data, fields.optional)
    keys = set(map(fold, body))
    options = {name: item for name, item in data.items() if isinstance(item, dict) and fold(name) not in keys}
    own = {name: item for name, item in data.items() if name not in options}
    names = set(map(fold, own))
    return Fields({key: item for key, item in body.items() if fold(key) not in names} | own, fields.optional)
