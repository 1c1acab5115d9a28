"""A small seeded generator (Mulberry32) that gives the same numbers as the TypeScript SDK's."""

import hashlib

_MASK = 0xFFFFFFFF


class Random:
    def __init__(self, seed: int) -> None:
        self._state = seed & _MASK

    def below(self, count: int) -> int:
        """An integer from 0 to `count - 1`, for a `count` from 1 to 2^32."""
        self._state = mixed = (self._state + 0x6D2B79F5) & _MASK
        mixed = (mixed ^ mixed >> 15) * (mixed | 1) & _MASK
        mixed ^= (mixed + (mixed ^ mixed >> 7) * (mixed | 61)) & _MASK
        return (mixed ^ mixed >> 14) % count


def derive(seed: int, text: str) -> int:
    """A 32-bit seed of its own for the thing that `text` names."""
    return int.from_bytes(hashlib.sha256(f"{seed}:{text}".encode()).digest()[:4])
