"""Remembers what each prefix slot held, so that a change that would spoil the cache is refused."""

import threading
from collections import OrderedDict
from collections.abc import Mapping

from . import _arguments as check
from ._errors import StabilityError
from ._json import canonical, sha256

_MAX_SLOTS = 10_000


class SlotLedger:
    """Holds digests only, and forgets the least recently used slot when it is full."""

    def __init__(self) -> None:
        self._digests: OrderedDict[str, str] = OrderedDict()
        self._lock = threading.Lock()

    def record(self, session_id: str, contents: Mapping[str, object]) -> None:
        """Record every slot, or raise and record none."""
        entries = [
            (slot_id, sha256(canonical([session_id, slot_id])), sha256(canonical(content)))
            for slot_id, content in contents.items()
        ]
        with self._lock:
            for slot_id, key, digest in entries:
                if self._digests.get(key, digest) != digest:
                    raise _changed(session_id, slot_id)
            for _, key, digest in entries:
                self._digests[key] = digest
                self._digests.move_to_end(key)
            while len(self._digests) > _MAX_SLOTS:
                self._digests.popitem(last=False)


def _changed(session_id: str, slot_id: str) -> StabilityError:
    message = (
        f"Slot {check.describe(slot_id)} changed within session {check.describe(session_id)}. "
        "Mark it volatile, or start a new session."
    )
    return StabilityError(message, session_id=session_id, slot_id=slot_id)
