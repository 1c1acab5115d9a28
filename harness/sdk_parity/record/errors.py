"""Tells whether the SDKs' errors are one outcome, where no class or field would show it."""

import builtins
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence

from ..judge.compare import equal, is_number
from ..judge.errors import error_field
from ..model import jsontext
from ..model.names import fold, snake
from ..model.observation import Raised
from ..model.values import ABSENT

_GENERIC = frozenset({"Error", "Exception", "BaseException", "Object", "StandardError"})
_UNDEFINED = frozenset({"NameError", "ReferenceError", "ImportError"})
_FAULTS = _UNDEFINED | {"AttributeError", "KeyError", "IndexError", "ZeroDivisionError", "RecursionError"}
# An SDK also raises these classes on purpose. Only the interpreter's wording tells its faults from that.
_WORDED = frozenset({"TypeError", "RangeError", "ValueError"})
_FAULT_WORDS = re.compile(
    r"^Cannot (read|set) propert|^Cannot (destructure|convert undefined|use 'in'|access)|^Assignment to const"
    r"|[\w)\]] is not (a function|a constructor|(async )?iterable)|^Maximum call stack"
    r"|'\w+' object (is not|does not support|cannot be)|^object of type '|^unsupported operand"
    r"|indices must be integers|not supported between instances|^unhashable type|^cannot unpack"
    r"|^can only concat"
    r"|values to unpack|not 'NoneType'|^argument of type '|unexpected keyword argument|positional argument"
)
_DELIBERATE = frozenset({"Error", "RangeError", "AggregateError", "ArgumentError", *dir(builtins)})
"""The languages' own classes, which an SDK with none of its own raises."""
_LIBRARY_CLASSES = frozenset({"AxiosError", "UndiciError"})
"""A package's classes pass for the SDK's own. These two are not, nor the next two with a socket's code."""
_WRAPPER_CLASSES = frozenset({"FetchError", "RequestError"})
_LIBRARY_WORDS = re.compile(r"fetch failed|terminated")
_SOCKET_CODE = re.compile(r"E(CONN[A-Z]+|PIPE|TIMEDOUT)")
_WORDING = frozenset({"message", "msg", "name", "errno", "strerror", "status", "code"})


def shared_classes(errors: Sequence[Raised]) -> list[str]:
    """Those in every error's ancestry, the most specific first."""
    return [name for name in errors[0].types if all(name in other.types for other in errors)]


def specific_class(errors: Sequence[Raised]) -> str | None:
    return next((name for name in shared_classes(errors) if name not in _GENERIC), None)


def is_fault(error: Raised) -> bool:
    """The language stopped the SDK, which did not mean to raise."""
    worded = error.types[0] in _WORDED and _FAULT_WORDS.search(error.message) is not None
    return not error.own and (worded or not _FAULTS.isdisjoint(error.types))


def is_leak(error: Raised) -> bool:
    """It is the HTTP library's or the JSON parser's, and the SDK let it through."""
    kind, from_socket = error.types[0], _SOCKET_CODE.fullmatch(str(error.fields.get("code"))) is not None
    if error.own:
        return not _LIBRARY_CLASSES.isdisjoint(error.types) or (kind in _WRAPPER_CLASSES and from_socket)
    return not is_fault(error) and (
        kind not in _DELIBERATE
        or kind in ("SyntaxError", "ConnectionResetError", "BrokenPipeError", "UnicodeDecodeError")
        or "DOMException" in error.types
        or _LIBRARY_WORDS.fullmatch(error.message) is not None
        or from_socket
    )


def objection(errors: Mapping[str, Raised], *, used_to_return: bool) -> str | None:
    """Why these errors, one from each SDK, are no agreement. Then a line for each."""
    why = _objection(errors, used_to_return)
    lines = (
        f"{name}  {e.types[0]}: {e.message}" + (e.where and f"  ({e.where})") for name, e in errors.items()
    )
    return why and "\n".join([why, *lines])


def _objection(errors: Mapping[str, Raised], used_to_return: bool) -> str | None:
    raised = list(errors.values())
    shared = specific_class(raised)
    if faulty := [name for name, error in errors.items() if is_fault(error)]:
        if len(faulty) == len(errors):
            typo = any(_UNDEFINED.intersection(error.types) for error in raised)
            return "every SDK broke down, which is no outcome to expect" if typo or used_to_return else None
        # One SDK may name a class of its own after another's KeyError.
        if shared not in _FAULTS - _UNDEFINED:
            return f"{faulty[0]} broke down where another SDK raised an error on purpose"
    leaky = [name for name, error in errors.items() if is_leak(error)]
    owners = [name for name, error in errors.items() if error.own and name not in leaky]
    if leaky and owners and not shared and not _share_a_field(raised):
        return f"{leaky[0]} let a library's error through where {owners[0]} raised its own"
    return None


def _share_a_field(errors: Sequence[Raised]) -> bool:
    columns = ([error_field(error, name) for error in errors] for name in ("status", "code"))
    return any(first not in (ABSENT, None) and all(equal(first, v) for v in rest) for first, *rest in columns)


def unchecked(errors: Mapping[str, Raised], expected: Sequence[str]) -> Iterator[str]:
    """Differences between the errors that the `expected` fields leave out."""
    raised = list(errors.values())
    if all(map(is_fault, raised)):
        yield "every SDK broke down here, and none raised on purpose"
    if not all(error.own and not is_leak(error) for error in raised):
        return
    if specific_class(raised) and any(
        _are_other_classes(*pair) for pair in itertools.permutations(raised, 2)
    ):
        yield _difference("class", {name: error.types[0] for name, error in errors.items()})
    for field in raised[0].fields:
        values = {name: error_field(error, field) for name, error in errors.items()}
        first, *rest = values.values()
        plain = all(is_number(value) or isinstance(value, str | bool) for value in values.values())
        named = fold(field) in _WORDING or fold(field) in map(fold, expected)
        if plain and not named and not all(equal(first, value) for value in rest):
            yield _difference(snake(field), values)


def _are_other_classes(one: Raised, other: Raised) -> bool:
    """And not one class whose name has a prefix in one SDK, as with StripeCardError and CardError."""
    short, long = sorted((one.types[0].lower(), other.types[0].lower()), key=len)
    return one.types[0] in other.types[1:] or not long.endswith(short)


def _difference(field: str, values: Mapping[str, object]) -> str:
    each = ", ".join(f"{name} {jsontext.dumps(value)}" for name, value in values.items())
    return f"the error's {field} differs, and is not checked: {each}"
