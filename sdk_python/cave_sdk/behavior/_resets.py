"""The three ways to reset a service: an operation, a hook and a command."""

from collections.abc import Callable

from .. import _arguments as check
from .._errors import InvalidArgumentError
from ._credentials import Credentials
from ._description import Description
from ._errors import Incomplete
from ._options import Options
from ._service import Service
from ._values import MISSING
from ._verdicts import FailedCheck, check_reset

Resetter = Callable[[Service], list[FailedCheck] | None]
"""Gives its waived checks, if it has any."""


def resetter(
    reset: object, command: object, description: Description, credentials: Credentials, options: Options
) -> Resetter:
    if command is not None:
        if reset is not None:
            raise InvalidArgumentError("Give a reset or a reset command, not both.")
        if not check.is_non_blank(command) or "\0" in command:
            raise InvalidArgumentError("The reset command must be a line for the shell.")
        return lambda service: service.run_command(command)
    if callable(reset):
        return lambda service: service.call(reset)
    if not isinstance(reset, str):
        raise check.refusal("reset", "an operation id or a function", reset)
    operation = description.operation(reset)
    if "contract_status" not in options.waive:
        operation.check_declares(200)
    try:
        request = operation.build({}, MISSING, False, options.seed)
    except Incomplete as error:
        return raising(error)
    signed = credentials.signed(request, credentials.slot(operation, (), ()))
    return lambda service: check_reset(operation, service.send(signed), options.waive)


def raising(error: Incomplete) -> Resetter:
    """Ends a run that was cut short before its first request."""

    def resets(_service: Service) -> None:
        raise error

    return resets
