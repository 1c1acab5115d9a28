"""The transitions of one resource: created, read back, listed, updated, deleted and gone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ._description import Description, Route
from ._errors import ModelError
from ._layouts import (
    Keys,
    Layout,
    changeable,
    id_key,
    is_echoed,
    is_own_text,
    list_layout,
    named_id,
    reply_layout,
    request_layout,
    versions,
)
from ._masking import is_secret_name
from ._media_types import media_type
from ._operation import VARIABLE, Operation
from ._parameters import Parameter
from ._resources import Resource, outline
from ._shapes import Shape, plain_name
from ._swagger import parameter_schema
from ._values import MISSING, join_pointer, same

Transition = dict[str, Any]

_PAGE_SIZES = ("limit", "pagesize", "perpage", "size", "maxresults", "top")
_LARGEST_PAGE = 1000


@dataclass(frozen=True)
class Identity:
    key: str | None
    """The property that holds it."""
    kind: str | None
    capture: Any = None
    constant: Any = None
    """If the client chooses it."""


@dataclass(frozen=True)
class Write:
    operation: Operation
    inputs: Transition
    echoed: dict[str, Any]
    """The fields that should be read back as they were sent."""


class Lifecycle:
    """`owner` gives the resource that an outline of a path, or a name such as `project_id`, stands for."""

    def __init__(
        self, resource: Resource, description: Description, owner: Callable[[str], "Lifecycle | None"]
    ) -> None:
        self.resource = resource
        self.name = name = resource.name
        self.live, self._fields, self._id, self._etag = (
            f"{name}_{end}" for end in ("live", "fields", "id", "etag")
        )
        self.parents: list[Lifecycle] = []
        self.gaps: list[str] = []
        """What is not checked, and why."""
        self._description = description
        self._owner = owner
        self._needs_etag = False
        if resource.create is None:
            raise ModelError("No operation creates one.")
        self._create = self._operation(resource.create)
        self._read = resource.read and self._operation(resource.read)
        self._listing = resource.listing and self._operation(resource.listing)
        self._listed = self._listing and list_layout(self._listing, resource)
        if self._read:
            self._layout = reply_layout(self._read, resource)
        elif self._listed:
            self._layout = self._listed[1]
        else:
            raise ModelError("No operation reads or lists it.")
        self._identity = self._find_identity()
        self.transitions = self._transitions()
        self.initial = self.transitions[0]["set"] | {self.live: False}

    def reference(self, kind: str | None) -> Any:
        """Its id, for a place that takes this kind of value."""
        if self._identity.capture is None:
            return self._identity.constant
        is_alike = (kind == "string") == (self._identity.kind == "string")
        return {"$from": self._id} if is_alike else {"$text": f"{{{self._id}}}"}

    def tour(self) -> list[str]:
        """Each write with a look after it, so that a cache is filled before the next one makes it stale."""
        verbs = [each for write in ("create", "update", "update_again") for each in (write, "read", "list")]
        ids = [step["id"] for step in self.transitions]
        wanted = (f"{verb}_{self.name}" for verb in [*verbs, "delete", "gone", "unlisted"])
        return [id for id in wanted if id in ids]

    def _operation(self, route: Route) -> Operation:
        return self._description.operation(self._description.name(route))

    def _find_identity(self) -> Identity:
        resource, create = self.resource, self._create
        if create.method == "PUT":
            shape = next(
                _shape(each) for each in create.parameters if each.name == VARIABLE.findall(create.path)[-1]
            )
            return Identity(
                named_id(self._layout.holder, resource), shape.kind, None, versions(self.name, shape)[0]
            )
        reply = reply_layout(create, resource)
        sent = request_layout(create, resource, self._layout.holder).holder
        chosen = named_id(sent, resource)
        if named_id(reply.holder, resource) is None and chosen in sent.required:
            return Identity(chosen, sent.at(chosen).kind, None, sent.at(chosen).sample(chosen))
        if key := id_key(reply.holder, resource):
            return Identity(key, reply.holder.at(key).kind, join_pointer("", *reply.envelope, key))
        if _declares_header(create, "location") or not reply.holder.is_open:
            return Identity(None, "string", {"header": "Location", "segment": -1})
        if any(map(is_secret_name, sent.required)):
            raise ModelError("It takes a credential, and the description does not say what names a new one.")
        # The reply is not described, so it is taken to be what a read gives.
        known = reply if reply.envelope else self._layout
        key = id_key(self._layout.holder, resource) or "id"
        return Identity(key, self._layout.holder.at(key).kind, join_pointer("", *known.envelope, key))

    def _transitions(self) -> list[Transition]:
        updating = [self._operation(route) for route in self.resource.updates]
        changes = {each.id: self._changeable(each) for each in updating}
        self.gaps += [
            f"{each.id} has no field that is safe to change." for each in updating if not changes[each.id]
        ]
        updating = [each for each in updating if changes[each.id]]
        changing = [name for names in changes.values() for name in names] or self._changeable(self._create)
        created = self._write(self._create, changing, 0)
        # Two updates, so that one can follow another with a change.
        updates = [self._write(each, changes[each.id], n) for n, each in enumerate((updating * 2)[:2], 1)]
        kept = {
            name: value
            for name, value in created.echoed.items()
            if all(_keeps(each, name, value) for each in updates)
        }
        writes = [self._writing("create", created, False, {self.live: True, self._fields: created.echoed})]
        for verb, write in zip(("update", "update_again"), updates, strict=False):
            writes.append(self._writing(verb, write, True, {self._fields: kept | write.echoed}))
        tracked = {name for write in (created, *updates) for name in write.echoed}
        if not tracked:
            self.gaps.append("No field is known to come back as it was sent.")
        if self.resource.delete is None:
            return [*writes, *self._looks(tracked, False)]
        delete = self._step("delete", self._operation(self.resource.delete), True)
        return [*writes, delete | {"set": {self.live: False}}, *self._looks(tracked, True)]

    def _changeable(self, operation: Operation) -> list[str]:
        fields = self._request(operation).fields
        fixed = [
            name
            for name in fields.properties
            if name in (self._identity.key, named_id(fields, self.resource))
        ]
        return changeable(fields, self._layout.fields, fixed)

    def _request(self, operation: Operation) -> Layout:
        if _is_json_patch(operation):
            return self._request(self._create)
        return request_layout(operation, self.resource, self._layout.holder)

    def _write(self, operation: Operation, changing: list[str], version: int) -> Write:
        layout, entity = self._request(operation), self._layout.fields
        fields = layout.fields
        names = [name for name in changing if name in fields.properties or fields.is_open]
        values = {name: versions(name, fields.at(name)) for name in names}
        changed = {name: each[version % len(each)] for name, each in values.items() if each}
        inputs = self._inputs(operation)
        if _is_json_patch(operation):
            edits = [
                {"op": "add", "path": join_pointer("", *layout.keys, name), "value": changed[name]}
                for name in changed
            ]
            return Write(operation, inputs | {"body": edits}, changed)
        if operation.body.offer() is None:
            return Write(operation, inputs, {})
        body = self._filled(layout.root, layout.keys, changed, version > 0 or operation.method == "PUT")
        sent = body
        for key in layout.keys:
            sent = sent[key]
        constants = {name: value for name, value in sent.items() if not isinstance(value, dict)}
        echoed = {
            name: value for name, value in constants.items() if is_echoed(name, fields.at(name), entity)
        }
        return Write(operation, inputs | {"body": body}, echoed)

    def _filled(self, shape: Shape, keys: Keys, changed: dict[str, Any], has_id: bool) -> dict[str, Any]:
        """The required members on the way to the fields, and there the changed ones too."""
        given = {keys[0]: self._filled(shape.at(keys[0]), keys[1:], changed, has_id)} if keys else changed
        members = {}
        for name in shape.required:
            if has_id and name == self._identity.key:
                members[name] = self.reference(shape.at(name).kind)
            elif name not in given:
                members[name] = self._value(name, shape.at(name))
        return members | given

    def _value(self, name: str, shape: Shape) -> Any:
        parent = self._parent(name)
        return parent.reference(shape.kind) if parent else shape.sample(name)

    def _parent(self, key: str) -> "Lifecycle | None":
        parent = self._owner(key)
        if parent is not None:
            self.parents += [each for each in [*parent.parents, parent] if each not in self.parents]
        return parent

    def _inputs(self, operation: Operation) -> Transition:
        """Each required parameter is written out, so that it is the same in every step."""
        parameters, headers = {}, {}
        for parameter in operation.parameters:
            if parameter.where == "path":
                parameters[parameter.name] = self._segment(operation, parameter)
            elif parameter.required and parameter.name.lower() == "if-match":
                self._needs_etag |= _declares_header(self._create, "etag")
                headers["If-Match"] = {"$from": self._etag} if self._needs_etag else "*"
            elif parameter.required and not operation.is_key(parameter):
                parameters[parameter.name] = self._value(parameter.name, _shape(parameter))
        return {key: value for key, value in (("parameters", parameters), ("headers", headers)) if value}

    def _segment(self, operation: Operation, parameter: Parameter) -> Any:
        shape, variable = _shape(parameter), f"{{{parameter.name}}}"
        before, _, after = operation.path.partition(variable)
        item = outline(before + variable + after.split("/")[0])
        if item == outline(self.resource.path):
            return self.reference(shape.kind)
        if parent := self._parent(item) or self._parent(parameter.name):
            return parent.reference(shape.kind)
        if "example" in parameter.place.mapping():
            return parameter.place.value["example"]
        if all(
            shape.get(keyword) is MISSING for keyword in ("example", "examples", "default", "enum", "const")
        ):
            raise ModelError(
                f"No operation creates its {variable}, and the description gives no example of one."
            )
        return shape.sample(parameter.name)

    def _step(
        self, verb: str, operation: Operation, live: bool, inputs: Transition | None = None
    ) -> Transition:
        inputs = self._inputs(operation) if inputs is None else inputs
        requires = {self.live: live} | ({} if live else {parent.live: True for parent in self.parents})
        return {"id": f"{verb}_{self.name}", "operationId": operation.id, "requires": requires, **inputs}

    def _writing(self, verb: str, write: Write, live: bool, assigned: dict[str, Any]) -> Transition:
        captures = {} if live or self._identity.capture is None else {self._id: self._identity.capture}
        captures |= {self._etag: {"header": "ETag"}} if self._needs_etag else {}
        step = self._step(verb, write.operation, live, write.inputs) | {"set": assigned}
        return step | ({"capture": captures} if captures else {})

    def _looks(self, tracked: set[str], deletes: bool) -> list[Transition]:
        looks = []
        if self._read:
            kept = [_assertion("fields_kept", self._layout.keys, "contains", {"$from": self._fields})]
            looks.append(self._step("read", self._read, True) | ({"assert": kept} if tracked else {}))
        if self._read and deletes:
            # Some services will not say whether a thing exists that is not the caller's.
            looks.append(self._step("gone", self._read, False) | {"status": [404, 410, 403]})
        looks += self._listings(tracked, deletes)
        writes = filter(None, [self.resource.create, *self.resource.updates, self.resource.delete])
        is_delayed = any(
            "202" in route.item.child(route.method).child("responses").mapping() for route in writes
        )
        return [look | ({"poll": {}} if is_delayed else {}) for look in looks]

    def _listings(self, tracked: set[str], deletes: bool) -> list[Transition]:
        if not (self._listing and self._listed):
            self.gaps.append("No operation is described as listing it.")
            return []
        keys, item = self._listed
        marks = {}
        if (identity := self._listed_id(item)) is not None:
            marks["listed"] = identity
        entity = self._layout.fields
        is_whole = all(
            name in item.fields.properties or (item.fields.is_open and entity.is_open) for name in tracked
        )
        if tracked and is_whole and item.root.kind in ("object", None):
            marks["fields_listed"] = _nested(item.keys, {"$from": self._fields})
        if not marks:
            self.gaps.append("Its list shows neither an id nor the fields that were sent.")
            return []
        inputs = self._list_inputs(self._listing)
        present = [_assertion(name, keys, "contains", mark) for name, mark in marks.items()]
        looks = [self._step("list", self._listing, True, inputs) | {"assert": present}]
        # With no id to go by, it takes a field that no other item would share.
        is_unique = any(is_own_text(name, entity.at(name)) for name in tracked)
        if deletes and (identity is not None or is_unique):
            absent = [_assertion("unlisted", keys, "not_contains", next(iter(marks.values())))]
            looks.append(self._step("unlisted", self._listing, False, inputs) | {"assert": absent})
        return looks

    def _listed_id(self, item: Layout) -> Any:
        """What an item of the list holds if it is this one. None if that cannot be said."""
        known = self._identity
        if item.root.kind in ("string", "integer"):
            return self.reference(item.root.kind) if item.root.kind in ("string", known.kind) else None
        key = known.key if known.key in item.holder.properties else id_key(item.holder, self.resource)
        if known.key not in (None, key) and key is not None:
            return None
        key = key or (known.key if item.holder.is_open else None)
        kind = item.holder.at(key or "").kind or known.kind
        if key is None or (known.kind is not None and kind not in ("string", known.kind)):
            return None
        return _nested((*item.envelope, key), self.reference(kind if known.kind else None))

    def _list_inputs(self, listing: Operation) -> Transition:
        """The largest page, since the new item may come after those that a reset leaves."""
        inputs = self._inputs(listing)
        for parameter in listing.parameters:
            shape = _shape(parameter)
            if plain_name(parameter.name) in _PAGE_SIZES and isinstance(shape.get("default"), int):
                largest = 100 if shape.get("maximum") is MISSING else min(shape.get("maximum"), _LARGEST_PAGE)
                if largest > shape.get("default") and shape.accepts(largest):
                    inputs.setdefault("parameters", {})[parameter.name] = largest
        return inputs | ({"read_only": True} if listing.method == "POST" else {})


def _keeps(update: Write, name: str, value: Any) -> bool:
    """A PUT may drop what it does not send."""
    return same(update.echoed[name], value) if name in update.echoed else update.operation.method != "PUT"


def _shape(parameter: Parameter) -> Shape:
    place = parameter.place
    return Shape(parameter_schema(place) if place.version == "2.0" else place.child("schema"))


def _is_json_patch(operation: Operation) -> bool:
    offer = operation.body.offer()
    return offer is not None and media_type(offer.content_type) == "application/json-patch+json"


def _declares_header(operation: Operation, name: str) -> bool:
    replies = [
        each.followed() for status, each in operation.place.child("responses").entries() if status[0] == "2"
    ]
    return any(header.lower() == name for reply in replies for header in reply.child("headers").mapping())


def _nested(keys: Keys, value: Any) -> Any:
    return {keys[0]: _nested(keys[1:], value)} if keys else value


def _assertion(id: str, keys: Keys, op: str, expected: Any) -> dict[str, Any]:
    return {"id": id, "pointer": join_pointer("", *keys), "op": op, "expected": expected}
