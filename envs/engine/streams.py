"""Random streams. A draw is a pure function of a key and a position, so nothing depends on order or threads."""

import hashlib
import secrets

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from ..jit import rule
from ..support.seeds import seed_number

DICE, AGENT, SEATING = range(3)  # what a draw is for

_GOLDEN_RATIO = uint64(0x9E3779B97F4A7C15)


@rule
def split(key: uint64, position: int) -> uint64:
    """Return 64 random bits: the output of SplitMix64 at this position. Also takes arrays, in plain Python."""
    bits = key + uint64(position) * _GOLDEN_RATIO
    bits = (bits ^ (bits >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> uint64(27))) * uint64(0x94D049BB133111EB)
    return bits ^ (bits >> uint64(31))


@rule
def draw(episode_key: uint64, purpose: int, seat: int, turn: int, count: int) -> uint64:
    return split(episode_key, (turn << 35) + (count << 5) + (seat << 2) + purpose)


@rule
def below(bits: uint64, bound: int) -> int:
    """Turn random bits into a number below `bound`, which is under 2^16. The bias is under 2^-32."""
    return np.int64(((bits >> uint64(16)) * uint64(bound)) >> uint64(48))  # type: ignore[return-value]


def uniform(bits: NDArray[uint64]) -> NDArray[np.float64]:
    return (bits >> uint64(11)) * 2.0**-53


def seed_key(purpose: str, seed: int | None) -> uint64:
    """Return the key of a seed's streams, or a fresh one for None."""
    number = secrets.randbits(64) if seed is None else seed_number(seed)
    return uint64(int.from_bytes(hashlib.blake2b(f"{purpose}:{number:x}".encode(), digest_size=8).digest()))


def slot_keys(purpose: str, seed: int | None, slots: NDArray[np.int64]) -> NDArray[uint64]:
    """Return a key for each slot number. No two purposes, seeds or slots share a game."""
    return split(np.full(len(slots), seed_key(purpose, seed)), slots)  # type: ignore[arg-type, return-value]
