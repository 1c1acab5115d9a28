"""The calls for `parity surface`: they report the client's methods, and those that the case called."""

import contextlib
from typing import Any, ClassVar

from .adapter import Adapter
from .call import Calls
from .members import Place, list_methods
from .run import Failure, Message
from .tracking import Tracker, real


class TrackedCalls(Calls):
    _listed: ClassVar[set[tuple[str, str]]] = set()
    """A client is listed once for each config, which may decide what it has."""

    def __init__(self, adapter: Adapter, message: Message) -> None:
        super().__init__(adapter, message)
        self._tracker = Tracker()
        self._place: Place | None = None

    def perform(self) -> None:
        super().perform()
        try:
            self.seen["surface"] = self._surface()
        except Failure as failure:
            self.seen["problem"] = failure.problem

    def _root(self) -> Any:
        self._place = self._place or Place(self._client)
        return self._tracker.track(self._place)

    async def _read(self, value: Any, call: Message, outcome: Message) -> None:
        """Nothing judges the result, but a stream must run for the calls in it to be made."""
        with contextlib.suppress(Failure):
            await super()._read(real(value), call, outcome)
        outcome["result"] = None

    def _surface(self) -> Message:
        """Listed after the call, so that reading a lazy property cannot change what the case does."""
        if self._place is None:
            return {"methods": [], "calls": []}
        name = getattr(self._client, "__name__", None)
        name = name if isinstance(name, str) else type(self._client).__name__
        places = list(self._tracker.handles.values())
        if (key := (name, repr(self._message["config"]))) not in self._listed:
            self._listed.add(key)
            places.append(self._place)
        methods = [path for place in places for path in list_methods(place)]
        return {"client": name, "methods": methods, "calls": self._tracker.calls}
