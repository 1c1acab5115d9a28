"""Tests a running HTTP service against a state model and an OpenAPI description."""

from ._engine import BehaviorEngine
from ._errors import BehaviorInputError, DescriptionError, GrantError, ModelError

__all__ = ["BehaviorEngine", "BehaviorInputError", "DescriptionError", "GrantError", "ModelError"]
