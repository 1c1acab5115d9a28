"""Where an operation's security schemes want a credential."""

from dataclasses import dataclass

from ._references import Place


@dataclass(frozen=True)
class Slot:
    kind: str
    """`bearer`, `basic` or `key`."""
    where: str = "header"
    name: str = "authorization"
    """In lower case if it is a header's."""


BEARER, BASIC = Slot("bearer"), Slot("basic")


def declared_slots(root: Place) -> dict[str, Slot]:
    """By the name of the scheme."""
    is_swagger = root.version == "2.0"
    schemes = (
        root.child("securityDefinitions") if is_swagger else root.child("components").child("securitySchemes")
    )
    return {name: _slot(scheme) for name, scheme in schemes.entries()}


def wanted_slots(operation: Place) -> list[Slot]:
    """All that the operation names. Where the description is silent, a bearer token is the custom."""
    root = Place(operation.document, "#", operation.document)
    declared = declared_slots(root)
    if not declared:
        return [BEARER]
    owner = next((place for place in (operation, root) if "security" in place.mapping()), None)
    if owner is None:
        return [BEARER] if BEARER in declared.values() else []
    # One token meets a requirement that has one scheme, so those come first.
    requirements = sorted((each.entries() for each in owner.child("security").items()), key=len)
    return [declared.get(name, BEARER) for requirement in requirements for name, _ in requirement]


def _slot(scheme: Place) -> Slot:
    is_local = str(scheme.mapping().get("$ref", "#/")).startswith("#/")
    fields = (scheme.followed() if is_local else scheme).mapping()
    kind, where, name = fields.get("type"), fields.get("in"), fields.get("name")
    if kind == "apiKey" and where in ("header", "query", "cookie") and isinstance(name, str):
        return Slot("key", where, name.lower() if where == "header" else name)
    is_basic = kind == "basic" or (kind == "http" and str(fields.get("scheme")).lower() == "basic")
    return BASIC if is_basic else BEARER
