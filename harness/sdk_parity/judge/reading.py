"""Makes a result of what a runner dumped, for every language.

Some objects can be read in two true ways, as a page is its fields and also its items. A model decides: the
contract's value, or another SDK's. What a reading leaves out is kept, for the SDKs to agree on.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from ..model.case import Case
from ..model.dump import Awaitable, Dump, Instance, Response, Skipped
from ..model.names import fold, snake
from ..model.observation import Observation
from ..model.pointer import child
from ..model.sdk import Sdk
from ..model.values import ABSENT, Absent, Value, named_members
from ..model.verdict import Difference
from .compare import differing, equal, item_at
from .fields import Fields, Replies, Unreadable, fields_of, usable, within
from .keys import renamed

_HOLDERS = frozenset({dict, list, Instance, Awaitable, Response, Skipped})


class Reading(NamedTuple):
    value: Value
    left_out: Mapping[str, Value] = {}
    """By place."""
    kinds: Mapping[str, str] = {}
    """The places of streams, and of values that are still to be awaited."""
    collisions: Sequence[Difference] = ()
    unreadable: str = ""


class Reader:
    """Reads for one SDK in one case."""

    def __init__(self, case: Case, sdk: Sdk, seen: Observation) -> None:
        self.sdk = sdk
        self.replies = Replies(case, seen)
        self.opaque = case.scope.opaque
        self._case = case

    @cached_property
    def given_keys(self) -> frozenset[str]:
        """Folded: the keys with a capital inside the case's arguments, which may be the user's own."""
        arguments: Dump = [self._case.args, list((self._case.input or {}).values())]
        keys = (key for each in within(arguments) if type(each) is dict for key in each)
        return frozenset(fold(key) for key in keys if not key.islower())

    def read(self, dump: Dump | Absent, model: Value, at: str, *, verbatim: bool = False) -> Reading:
        if dump is ABSENT:
            return Reading(ABSENT)
        if equal(model, dump) and not (type(dump) in (dict, list) and self.given_keys):
            return Reading(model)
        walk = _Walk(self)
        try:
            value = walk.value(dump, model, at, verbatim)
        except Unreadable as cause:
            return Reading(ABSENT, unreadable=f"the result cannot be read: {cause}. {_WAY_OUT}")
        return Reading(value, walk.left_out, walk.kinds, walk.collisions)


_WAY_OUT = "Return its data from a handler"


def read_alike(dumps: Mapping[Reader, Dump | Absent], at: str) -> dict[str, Reading]:
    """Each SDK's value, read in the way that brings them closest. SDKs that keep their keys lead."""
    readers = sorted(dumps, key=lambda reader: (reader.sdk.absent_is_null, reader.sdk.snake_results))
    best: tuple[int, dict[str, Reading]] | None = None
    for leader in readers:
        model = leader.read(dumps[leader], ABSENT, at).value
        for other in readers:
            if other is not leader:
                model = _joined(model, other.read(dumps[other], model, at).value)
        readings = {reader.sdk.name: reader.read(dump, model, at) for reader, dump in dumps.items()}
        first = readings[leader.sdk.name].value
        distance = sum(len(differing(first, each.value, at)) for each in readings.values())
        if best is None or distance < best[0]:
            best = distance, readings
        if distance == 0:
            break
    return best[1] if best else {}


def _joined(model: Value, other: Value) -> Value:
    """The model, with the fields that only the other has."""
    if isinstance(model, dict) and isinstance(other, dict):
        return other | {key: _joined(item, other.get(key)) for key, item in model.items()}
    if isinstance(model, list) and isinstance(other, list):
        return [_joined(item, item_at(other, index)) for index, item in enumerate(model)]
    return model


class _Walk:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._sdk = reader.sdk
        self._replies = reader.replies
        self.left_out: dict[str, Value] = {}
        self.kinds: dict[str, str] = {}
        self.collisions: list[Difference] = []

    def value(self, dump: Dump, model: Value, at: str, verbatim: bool) -> Value:
        match dump:
            case dict():
                self._note_given_keys(dump, at)
                return self._object(Fields(usable(dump), {}), model, at, verbatim)
            case list():
                return self._items(dump, model, at, verbatim)
            case Instance():
                return self._instance(dump, model, at, verbatim)
            case Awaitable(value):
                read = self.value(value, model, at, verbatim)
                self.kinds[at] = "awaitable"
                return read
            case Response(status, body):
                return {"status": status} if body is None else {"status": status, "body": body}
            case Skipped.MACHINERY:
                raise Unreadable(f"{at} is a library's object that shows no data")
            case Skipped.CYCLE:
                return {"$cycle": True}
            case Skipped():
                return {}
        return dump

    def _note_given_keys(self, mapping: Mapping[str, Dump], at: str) -> None:
        """A key that went in and comes back in a plain mapping is spelled alike, whatever the language."""
        if given := self._reader.given_keys:
            self.left_out |= {f"{child(at, snake(key))}/$key": key for key in mapping if fold(key) in given}

    def _items(self, items: Sequence[Dump], model: Value, at: str, verbatim: bool) -> list[Value]:
        models = model if isinstance(model, list) else []
        return [
            self.value(item, item_at(models, index), f"{at}/{index}", verbatim)
            for index, item in enumerate(items)
        ]

    def _object(self, fields: Fields, model: Value, at: str, verbatim: bool) -> dict[str, Value]:
        wanted, renames = named_members(model), self._sdk.snake_results and not verbatim
        read: dict[str, Value] = {}
        keys: dict[str, str] = {}
        for key, item in (fields.data | fields.optional if fields.optional else fields.data).items():
            name = renamed(key, wanted) if renames else key
            if key in fields.optional and (name not in wanted or name in read):
                self._leave_out({key: item}, at)
            elif name in read:
                note = f'"{keys[name]}" and "{key}" are one key in snake_case'
                both = {keys[name]: read[name], key: self.value(item, ABSENT, at, verbatim)}
                self.collisions.append(Difference(child(at, name), wanted.get(name, ABSENT), both, note))
            elif type(item) in _HOLDERS:
                inside = verbatim or fold(name) in self._reader.opaque
                keys[name], read[name] = (
                    key,
                    self.value(item, wanted.get(name, ABSENT), child(at, name), inside),
                )
            else:
                keys[name], read[name] = key, item  # type: ignore[assignment]
        if self._sdk.absent_is_null:
            read |= {key: None for key, item in wanted.items() if item is None and key not in read}
        return read

    def _leave_out(self, members: Mapping[str, Dump], at: str) -> None:
        for name, item in members.items():
            if not isinstance(item, Response) and not self._replies.are_headers(item):
                try:
                    value = _Walk(self._reader).value(item, ABSENT, at, False)
                except Unreadable:
                    continue
                self.left_out[child(at, snake(name))] = value

    def _instance(self, instance: Instance, model: Value, at: str, verbatim: bool) -> Value:
        wanted = named_members(model)
        fields = fields_of(instance, wanted, self._replies, by_alias=verbatim)
        if instance.items is not None:
            return self._iterable(instance, instance.items, fields, model, at, verbatim)
        if instance.value is not None:
            if all(item == instance.value for item in fields.data.values()):
                return self.value(instance.value, model, at, verbatim)
            return self._object(_beside(instance, fields, "value", instance.value), model, at, verbatim)
        response = next((item for item in fields.data.values() if isinstance(item, Response)), None)
        if response and wanted.keys() == {"status", "body"} and not wanted.keys() <= fields.data.keys():
            self._leave_out({name: v for name, v in fields.data.items() if name not in wanted}, at)
            return self.value(response, model, at, verbatim)
        if fields.data or fields.optional or instance.entries is not None:
            return self._object(fields, model, at, verbatim)
        return self._sealed(instance, model, at, verbatim)

    def _iterable(
        self, instance: Instance, items: Sequence[Dump], fields: Fields, model: Value, at: str, verbatim: bool
    ) -> Value:
        shown = _shows(fields.data, list(items))
        if isinstance(model, list) or not fields.data:
            is_page = False
        elif named_members(model):
            is_page = True
        else:
            from_the_reply = not self._replies.keys.isdisjoint(map(fold, fields.data))
            is_page = (shown or from_the_reply or not instance.stream) and [*fields.data.values()] != [items]
        if is_page:
            whole = fields if shown else _beside(instance, fields, "items", list(items))
            return self._object(whole, model, at, verbatim)
        self._leave_out(fields.data | fields.optional, at)
        if instance.stream:
            self.kinds[at] = "stream"
        return self._items(items, model, at, verbatim)

    def _sealed(self, instance: Instance, model: Value, at: str, verbatim: bool) -> Value:
        """An object with no public field is its text, or a handle, or else it hides its data."""
        if instance.exported is not None:
            return self.value(instance.exported, model, at, verbatim)
        held = [
            each for each in within(dict(instance.private)) if not isinstance(each, dict | list | Instance)
        ]
        is_handle = any(isinstance(each, Skipped) or _is_url(each) for each in held)
        if instance.text is None and not is_handle and any(each is not None for each in held):
            raise Unreadable(f"a {instance.name} has no public field, and keeps its data private")
        # A handle's own ids and settings are its own affair. What it took from a reply is not.
        taken = {str(each) for each in held if self._replies.hold(each)}
        self.left_out[f"{at}/$private"] = [*sorted(taken)]
        return {} if instance.text is None else instance.text


def _is_url(value: Dump) -> bool:
    return isinstance(value, str) and value.startswith(("http://", "https://"))


def _shows(data: Mapping[str, Dump], items: list[Dump]) -> bool:
    """Whether the items are the fields themselves, or one field's elements, keys, values or pairs."""

    def views(value: Dump) -> list[object]:
        members = value.attributes if isinstance(value, Instance) else value
        if not isinstance(members, Mapping):
            return [value]
        return [[*members], [*members.values()], [list(pair) for pair in members.items()], *members.values()]

    return any(items in views(each) for each in (dict(data), *data.values()))


def _beside(instance: Instance, fields: Fields, name: str, own: Dump) -> Fields:
    if fields.data.get(name, own) != own:
        raise Unreadable(f'a {instance.name} has a field "{name}" that is not its own {name}')
    return Fields(fields.data | {name: own}, fields.optional)
