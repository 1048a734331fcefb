"""Running kernels as plain Python under NUMBA_DISABLE_JIT=1, so that a debugger can step through a game's rules.

Compiled code reads a record's fields as attributes, and counts in 64 bits. numpy does neither, so arrays are wrapped.
"""

import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numba
import numpy as np

from .support.errors import Refusal

INTERPRETING = bool(numba.config.DISABLE_JIT)

if INTERPRETING:  # streams and hashes wrap around on purpose; an overflow in a user's rules is still shown
    warnings.filterwarnings("ignore", "overflow", RuntimeWarning, r"kostky\.")


class Record:
    def __init__(self, record: np.void) -> None:
        vars(self)["_record"] = record

    def __getattr__(self, name: str) -> Any:
        return _wrapped(self._record[self._field(name)])

    def __setattr__(self, name: str, value: Any) -> None:
        self._record[self._field(name)] = value

    def __dir__(self) -> tuple[str, ...]:
        return tuple(self._record.dtype.names)

    def __repr__(self) -> str:
        return f"Record({', '.join(f'{name}={getattr(self, name)}' for name in self.__dir__())})"

    def _field(self, name: str) -> str:
        if name not in self._record.dtype.fields:
            raise AttributeError(f"No field is called {name!r}. There are: {', '.join(self.__dir__())}.")
        return name


class _Array(np.ndarray[Any, Any]):
    def __getitem__(self, index: Any) -> Any:
        return _wrapped(super().__getitem__(index))

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(index, value._record if isinstance(value, Record) else value)


def _wrapped(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.view(_Array)
    if isinstance(value, np.void):
        return Record(value)
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(_wrapped, value))
    return value.item() if isinstance(value, np.integer | np.bool_) and not isinstance(value, np.uint64) else value


def _unwrapped(value: Any) -> Any:
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(_unwrapped, value))
    return np.asarray(value) if isinstance(value, _Array) else value


def read_as(like: Record, buffer: Any) -> Record:
    """Return the start of a buffer as a record like another."""
    return Record(np.frombuffer(buffer, like._record.dtype, 1)[0])


def copied(record: Record) -> Record:
    return read_as(record, bytearray(record._record.tobytes()))


def interpreted(function: Callable[..., Any], label: str, rules: Iterable[Any]) -> Callable[..., Any]:
    """`rules` are all the functions that it may call. The tables that they name are wrapped for good."""
    for reader in function, *rules:
        for name in reader.__code__.co_names:
            if type(table := reader.__globals__.get(name)) is np.ndarray:
                reader.__globals__[name] = _wrapped(table)

    def call(*arguments: Any) -> Any:
        try:
            return _unwrapped(function(*map(_wrapped, arguments)))
        except NotImplementedError as error:
            if "pure-python" not in str(error):  # how numba says that an intrinsic was called
                raise
            raise Refusal(f"{label} runs only when compiled. Unset NUMBA_DISABLE_JIT.") from error

    return call


def in_python(plain: Callable[..., Any]) -> Callable[[Any], Any]:
    """Give an intrinsic the function that stands in for it while nothing is compiled."""
    return lambda intrinsic: plain if INTERPRETING else intrinsic
