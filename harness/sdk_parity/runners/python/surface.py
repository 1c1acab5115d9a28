"""A call for `parity surface`: it reports the client's methods, and those that the case called."""

from typing import Any, ClassVar

from .adapter import Adapter
from .call import Call
from .members import Place, list_methods
from .run import Failure
from .tracking import Tracker


class TrackedCall(Call):
    _listed: ClassVar[set[tuple[str, str]]] = set()
    """A client is listed once for each config, which may decide what it has."""

    def __init__(self, adapter: Adapter, message: dict[str, Any]) -> None:
        super().__init__(adapter, message)
        self._tracker = Tracker()
        self._client: Place | None = None

    def outcome(self) -> dict[str, Any]:
        outcome = super().outcome()
        try:
            return outcome | {"surface": self._surface()}
        except Failure as failure:
            return {"problem": {"kind": failure.kind, "message": failure.message}}

    def _invoke(self, client: Any) -> Any:
        self._client = Place(client)
        return super()._invoke(self._tracker.track(self._client))

    def _encode(self, value: Any) -> None:
        """Nothing judges the result."""

    def _surface(self) -> dict[str, Any]:
        """Listed after the call, so that reading a lazy property cannot change what the case does."""
        if self._client is None:
            return {"methods": [], "calls": []}
        client = self._client.value
        name = getattr(client, "__name__", None)
        name = name if isinstance(name, str) else type(client).__name__
        places = list(self._tracker.handles.values())
        if (key := (name, repr(self._message["config"]))) not in self._listed:
            self._listed.add(key)
            places.append(self._client)
        methods = [path for place in places for path in list_methods(place)]
        return {"client": name, "methods": methods, "calls": self._tracker.calls}
