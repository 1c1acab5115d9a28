"""Puts `CAVE_BEHAVIOR_TOKEN` where an operation wants it."""

import base64
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from urllib.parse import quote

from .. import _arguments as check
from .._errors import InvalidArgumentError
from ._operation import Operation, Request
from ._parameters import is_settable_header
from ._security import BASIC, BEARER, Slot

TOKEN_VARIABLE = "CAVE_BEHAVIOR_TOKEN"
_COOKIE = re.compile(r"[!-:<-~]+")


@dataclass(frozen=True)
class Credentials:
    token: str = field(default="", repr=False)
    auth: str | None = None
    """`basic` or `bearer` overrules the description."""

    def slot(
        self, operation: Operation, headers: Collection[str], parameters: Collection[str]
    ) -> Slot | None:
        """None if none is wanted, or the step signs in by itself. Refuses a token that cannot go there."""
        slot = self._choose(operation.slots) if self.token else None
        if slot is None or _is_overruled(slot, operation.slots, headers, parameters):
            return None
        if slot == BASIC and ":" not in self.token:
            raise InvalidArgumentError(
                f'"{operation.id}" uses Basic auth, so {TOKEN_VARIABLE} must be user:password.'
            )
        if slot != BASIC and slot.where != "query":
            check.header_value(self.token, TOKEN_VARIABLE)
        if slot.where == "cookie" and not _COOKIE.fullmatch(f"{slot.name}={self.token}"):
            raise InvalidArgumentError(
                f"{TOKEN_VARIABLE} is sent as a cookie, so it cannot hold a space or a ;."
            )
        if slot.where == "header" and not is_settable_header(slot.name):
            raise InvalidArgumentError(f'"{operation.id}" wants its API key in a header that cannot be set.')
        return slot

    def signed(self, request: Request, slot: Slot | None) -> Request:
        if slot is None:
            return request
        if slot.where == "query":
            path, _, query = request.target.partition("?")
            name = quote(slot.name, safe="")
            others = [pair for pair in query.split("&") if pair and not pair.startswith(f"{name}=")]
            return replace(request, target=f"{path}?{'&'.join([*others, f'{name}={self._quoted()}'])}")
        if slot.where == "cookie":
            return replace(request, headers=request.headers | {"cookie": f"{slot.name}={self.token}"})
        value = {"bearer": f"Bearer {self.token}", "basic": f"Basic {self._encoded()}"}.get(
            slot.kind, self.token
        )
        return replace(request, headers=request.headers | {slot.name: value})

    def spellings(self) -> list[str]:
        """Each form in which the token may come back."""
        return [self.token, self._encoded(), self._quoted()] if self.token else []

    def _choose(self, slots: list[Slot]) -> Slot | None:
        if self.auth is not None:
            return Slot(self.auth)
        if BASIC in slots and ":" in self.token:
            return BASIC
        if BEARER in slots:
            return BEARER
        return next((slot for slot in slots if slot != BASIC), next(iter(slots), None))

    def _encoded(self) -> str:
        return base64.b64encode(self.token.encode()).decode()

    def _quoted(self) -> str:
        return quote(self.token, safe="")


def read_credentials(token: str, auth: object) -> Credentials:
    chosen = None if auth is None else check.choice(auth, "auth", ("basic", "bearer"))
    text = check.trim(token)
    if re.search("[\0-\x1f\x7f\ud800-\udfff]", token):
        raise InvalidArgumentError(f"{TOKEN_VARIABLE} must be one line of text, with no control character.")
    return Credentials(text, chosen)


def _is_overruled(
    slot: Slot, slots: list[Slot], headers: Collection[str], parameters: Collection[str]
) -> bool:
    """Whether the step says who it is. The token beside that would make it two users at once."""

    def given(each: Slot) -> bool:
        if each.where == "cookie":
            return "cookie" in headers
        if each.where == "query":
            return each.name in parameters
        is_parameter = each.kind == "key" and any(name.lower() == each.name for name in parameters)
        return is_parameter or each.name in headers

    return any(map(given, [BEARER, slot, *(each for each in slots if each.where == "cookie")]))
