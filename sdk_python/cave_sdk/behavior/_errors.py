"""What the engine refuses, and what cuts a run short."""

from .._errors import InvalidArgumentError


class BehaviorInputError(InvalidArgumentError):
    """The base of the engine's refusals."""

    code = "cave_behavior_input"


class DescriptionError(BehaviorInputError):
    """The OpenAPI description is malformed, or uses something that is not supported."""

    code = "cave_behavior_description"


class ModelError(BehaviorInputError):
    """The model is malformed, or does not fit the description."""

    code = "cave_behavior_model"


class GrantError(BehaviorInputError):
    """The run needs a permission that was not given."""

    code = "cave_behavior_grant"


class Incomplete(Exception):
    """The sequence cannot go on, and that says nothing of the service's behavior. It never leaves a run."""

    def __init__(self, reason: str, detail: str | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.detail = detail
