"""Where a resource's id and fields lie in a body, and which fields a draft can rely on."""

from dataclasses import dataclass
from typing import Any

from ._masking import is_secret_name
from ._operation import Operation
from ._resources import Resource
from ._shapes import Shape, plain_name
from ._values import MISSING

Keys = tuple[str, ...]

FREE_FIELD = "cave_note"
"""For a resource that takes any fields, and names none that can be changed."""
_WRAPPERS = ("data", "item", "result", "record", "resource")
_LISTS = ("data", "items", "results", "records", "content", "value", "entries")
_FREE_TEXT = (
    "name",
    "title",
    "description",
    "text",
    "body",
    "content",
    "note",
    "notes",
    "label",
    "summary",
    "comment",
    "message",
)
# A service is likely to parse these, or to refuse a change.
_MEANINGFUL = (
    "id",
    "key",
    "slug",
    "code",
    "ref",
    "type",
    "kind",
    "status",
    "state",
    "url",
    "uri",
    "email",
    "version",
    "date",
    "time",
    "zone",
    "username",
    "login",
)
_SCALARS = ("string", "integer", "number", "boolean")


@dataclass(frozen=True)
class Layout:
    root: Shape
    envelope: Keys
    """The way to the object that holds the id."""

    @property
    def holder(self) -> Shape:
        return self.root.at(*self.envelope)

    @property
    def keys(self) -> Keys:
        """The way to the fields. JSON:API keeps them apart from the id."""
        is_apart = self.holder.at("attributes").kind == "object" and "type" in self.holder.properties
        return (*self.envelope, "attributes") if is_apart else self.envelope

    @property
    def fields(self) -> Shape:
        return self.root.at(*self.keys)


def reply_layout(operation: Operation, resource: Resource) -> Layout:
    return _unwrapped(Shape(operation.responses.success_schema()), resource)


def request_layout(operation: Operation, resource: Resource, entity: Shape) -> Layout:
    """`entity` is the resource as it is read. A wrapper is no field of that."""
    offer = operation.body.offer()
    root = Shape(offer.place if offer else None)
    wrappers = [key for key in _wrappers(root, resource) if key not in entity.properties]
    return Layout(root, tuple(wrappers[:1]))


def list_layout(operation: Operation, resource: Resource) -> tuple[Keys, Layout] | None:
    """The way to the list, and the layout of an item. None if the description shows no list."""
    root = Shape(operation.responses.success_schema())
    ways: list[Keys] = [(), *((key,) for key in root.properties)]
    ways += [(key, inner) for key, shape in root.properties.items() for inner in shape.properties]

    def rank(keys: Keys) -> tuple[bool, bool]:
        name = plain_name(keys[-1]) if keys else "data"
        is_named = name in _LISTS or name.startswith(plain_name(resource.name)[:-1])
        return not is_named, root.at(*keys).items.kind != "object"

    lists = sorted((keys for keys in ways if root.at(*keys).kind == "array"), key=rank)
    return (lists[0], _unwrapped(root.at(*lists[0]).items, resource)) if lists else None


def named_id(shape: Shape, resource: Resource) -> str | None:
    """The property that the path's variable is named after: `slug` for `{project_slug}`."""
    variable = plain_name(resource.variable)
    names = [name for name, member in shape.properties.items() if member.kind in (*_SCALARS, None)]
    fitting = [name for name in names if plain_name(name) and variable.endswith(plain_name(name))]
    return max(fitting, key=lambda name: len(plain_name(name)), default=None)


def id_key(shape: Shape, resource: Resource) -> str | None:
    own = plain_name(resource.name)
    names = {plain_name(name): name for name in reversed(shape.properties)}
    usual = ("id", f"{own}id", "uuid", "uid", "guid", "key", "slug")
    return named_id(shape, resource) or next((names[name] for name in usual if name in names), None)


def is_echoed(name: str, sent: Shape, entity: Shape) -> bool:
    """Whether a value should come back just as it was sent. One with a format may be respelled."""
    read = entity.properties.get(name)
    is_hidden = any(shape is not None and shape.get("writeOnly") is True for shape in (sent, read))
    if is_hidden or is_secret_name(name) or (sent.kind == "string" and sent.get("format") is not MISSING):
        return False
    if read is None:
        return (
            entity.is_open
            and (name == FREE_FIELD or not entity.properties)
            and sent.kind in (*_SCALARS, None)
        )
    return sent.kind in _SCALARS and read.kind in (sent.kind, None)


def changeable(fields: Shape, entity: Shape, fixed: list[str]) -> list[str]:
    """The fields for an update to change: free text if there is any, else the one that is safest."""
    usable = {
        name: shape
        for name, shape in fields.properties.items()
        if name not in fixed and shape.get("readOnly") is not True and is_echoed(name, shape, entity)
        if len(versions(name, shape)) > 1
    }
    safe = {name: shape for name, shape in usable.items() if not plain_name(name).endswith(_MEANINGFUL)}
    texts = [name for name, shape in safe.items() if shape.kind == "string" and shape.get("enum") is MISSING]
    if free := [name for name in texts if plain_name(name) in _FREE_TEXT or name in fields.required]:
        return free
    if not safe and fields.is_open and entity.is_open and fields.kind == "object":
        return [FREE_FIELD]
    numbers = [name for name, shape in safe.items() if shape.kind != "string"]
    return [*texts, *numbers, *safe, *(name for name in usable if usable[name].get("enum") is not MISSING)][
        :1
    ]


def is_own_text(name: str, shape: Shape) -> bool:
    """Whether its values are the draft's own words."""
    return shape.accepts(f"second{plain_name(name)}")


def versions(name: str, shape: Shape) -> list[Any]:
    """Up to three different values. Lower-case letters and digits outlast most clean-ups by a service."""
    found = [text for word in ("first", "second", "third") if shape.accepts(text := word + plain_name(name))]
    for seed in range(12):
        if len(found) < 3 and (value := shape.generated(name, seed)) not in found and value is not None:
            found.append(value)
    return found


def _wrappers(shape: Shape, resource: Resource) -> list[str]:
    objects = [name for name, member in shape.properties.items() if member.kind == "object"]
    named = [name for name in objects if plain_name(name) in (*_WRAPPERS, plain_name(resource.name))]
    return named or (objects if len(shape.properties) == 1 else [])


def _unwrapped(root: Shape, resource: Resource) -> Layout:
    keys: Keys = ()
    while len(keys) < 2 and id_key(root.at(*keys), resource) is None:
        shape = root.at(*keys)
        identified = [name for name, member in shape.properties.items() if named_id(member, resource)]
        if not (wrappers := _wrappers(shape, resource) or (identified if len(identified) == 1 else [])):
            break
        keys += (wrappers[0],)
    return Layout(root, keys)
