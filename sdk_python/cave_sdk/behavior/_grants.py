"""The permissions that a run needs. All are checked before the first request."""

import re
from collections.abc import Iterable

from ._credentials import TOKEN_VARIABLE
from ._errors import GrantError
from ._masking import is_secret_name
from ._model import Model, Step
from ._options import Options

_LOOPBACK = re.compile(r"https?://(?:127\.0\.0\.1|localhost|\[::1\])(?:[:/]|$)")


def check_writes(model: Model, options: Options) -> None:
    """Every transition counts, because later paths go where the first did not."""
    writer = next((step for step in model.steps if step.writes), None)
    if writer is not None and not options.allow_write:
        raise GrantError(f"Step {writer.id} sends {writer.method}, which needs the allow-write grant.")


def check_reset_grant(options: Options) -> None:
    if not options.allow_reset:
        raise GrantError("A run resets the service, which needs the allow-reset grant.")


def check_host(base: str, has_token: bool, steps: Iterable[Step], options: Options) -> None:
    if _LOOPBACK.match(base):
        return
    if not options.allow_remote:
        raise GrantError("Any host but 127.0.0.1, localhost and [::1] needs the allow-remote grant.")
    if base.startswith("https:"):
        return
    if has_token:
        raise GrantError(f"{TOKEN_VARIABLE} goes to a remote host only over https.")
    for step in steps:
        if any(is_secret_name(name) and value is not None for name, value in step.headers.items()):
            raise GrantError(
                f"Step {step.id} has a credential in a header, which goes to a remote host only over https."
            )


def may_repeat(model: Model, options: Options) -> bool:
    return options.shrink_write or not any(step.writes for step in model.steps)
