"""The permissions that a run needs. All are checked before the first request."""

import re

from ._errors import GrantError
from ._model import Model
from ._options import Options

TOKEN_VARIABLE = "CAVE_BEHAVIOR_TOKEN"
_LOOPBACK = re.compile(r"https?://(?:127\.0\.0\.1|localhost|\[::1\])(?:[:/]|$)")


def check_writes(model: Model, options: Options) -> None:
    """Every transition counts, because later paths go where the first did not."""
    writer = next((step for step in model.steps if step.writes), None)
    if writer is not None and not options.allow_write:
        raise GrantError(f"Step {writer.id} sends {writer.method}, which needs the allow-write grant.")


def check_run(model: Model, base: str, has_token: bool, options: Options) -> None:
    if not options.allow_reset:
        raise GrantError("A run resets the service, which needs the allow-reset grant.")
    check_writes(model, options)
    if _LOOPBACK.match(base):
        return
    if not options.allow_remote:
        raise GrantError("Any host but 127.0.0.1, localhost and [::1] needs the allow-remote grant.")
    if has_token and not base.startswith("https:"):
        raise GrantError(f"{TOKEN_VARIABLE} goes to a remote host only over https.")


def may_repeat(model: Model, options: Options) -> bool:
    return options.shrink_write or not any(step.writes for step in model.steps)
