"""Finds the resources of a description: paths that end in an id, with the operations around them."""

import re
from dataclasses import dataclass

from ._cases import step_id
from ._description import Description, Route
from ._operation import VARIABLE

_LIST_ENDINGS = ("filter", "search", "query", "list")


@dataclass(frozen=True)
class Resource:
    name: str
    """Singular, and fit for the id of a step."""
    path: str
    """That of one item, as it is written."""
    create: Route | None
    read: Route | None
    listing: Route | None
    updates: tuple[Route, ...]
    delete: Route | None

    @property
    def variable(self) -> str:
        return str(VARIABLE.findall(self.path)[-1])


def outline(path: str) -> str:
    """The same for `/items/{id}/` and `/items/{item_id}`."""
    return VARIABLE.sub("{}", path).rstrip("/")


def find_resources(description: Description) -> dict[str, Resource]:
    """By the outline of the item's path, shallow ones first."""
    routes: dict[str, dict[str, Route]] = {}
    for route in description.routes:
        routes.setdefault(outline(route.path), {}).setdefault(route.method, route)
    found: dict[str, Resource] = {}
    for item in sorted(filter(_is_item, routes), key=lambda path: (path.count("{}"), path)):
        own, collection = routes[item], _collection(item, routes)
        around = routes.get(collection, {})
        searches = [routes.get(f"{collection}/{ending}", {}).get("post") for ending in _LIST_ENDINGS]
        word = _singular(item.split("/")[-2]) or "item"
        found[item] = Resource(
            name=step_id(word[:40], [resource.name for resource in found.values()]),
            path=next(iter(own.values())).path,
            create=around.get("post") or _upsert(own.get("put")),
            read=own.get("get"),
            listing=around.get("get") or next(filter(None, searches), None),
            updates=tuple(own[method] for method in ("put", "patch") if method in own),
            delete=own.get("delete"),
        )
    return found


def _is_item(path: str) -> bool:
    """An id may have an ending, as in `/items/{id}.json`."""
    return re.search(r"/\{\}(\.[a-z]+)?\Z", path) is not None


def _collection(item: str, routes: dict[str, dict[str, Route]]) -> str:
    """The path above the item's, or else one like `/projects/{}/tasks` for `/tasks/{}`."""
    above, _, ending = item.rpartition("/{}")
    last = above.rpartition("/")[2] + ending
    namesakes = [path for path in routes if path.endswith(f"{{}}/{last}") and f"{path}/{{}}" not in routes]
    return next(
        (path for path in [above + ending, *namesakes] if "post" in routes.get(path, {})), above + ending
    )


def _upsert(put: Route | None) -> Route | None:
    """A PUT creates if it may answer 201, or never says that the item is not there."""
    statuses = put.item.child("put").child("responses").mapping() if put else {}
    return put if "201" in statuses or "404" not in statuses else None


def _singular(word: str) -> str:
    for ending, replacement in ((r"ies\Z", "y"), (r"(ss|x|ch|sh|tus)es\Z", r"\1"), (r"(?<![su])s\Z", "")):
        if re.search(ending, word):
            return re.sub(ending, replacement, word)
    return word
