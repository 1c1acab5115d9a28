"""Exact arithmetic on numbers as they are written: 0.07 is a multiple of 0.01."""

import math
from decimal import Decimal
from fractions import Fraction


def is_multiple(value: float, step: float) -> bool:
    return Fraction(repr(value)) % Fraction(repr(step)) == 0


def common_multiple(steps: list[float]) -> tuple[int, int]:
    """The least common multiple, as digits and a power of ten."""
    exponent = min(int(Decimal(repr(step)).as_tuple().exponent) for step in steps)
    return math.lcm(*(int(Fraction(repr(step)) / Fraction(10) ** exponent) for step in steps)), exponent
