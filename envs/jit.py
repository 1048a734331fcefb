"""Compiling with numba: `rule` marks code that compiled code may call, and `Kernel` is an entry from Python."""

import re
import textwrap
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import FunctionType
from typing import Any, Generic, ParamSpec, TypeVar
from weakref import WeakSet

import numba
import numpy as np
from llvmlite import binding
from numba.core import event
from numba.core.errors import TypingError
from numba.extending import register_jitable

from .compile_cache import check_files_of
from .fingerprint import UNREPEATABLE, fingerprint, is_ours
from .interpreter import INTERPRETING, interpreted
from .support.errors import Overrun, Refusal
from .support.progress import logger

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

_COMPILING = threading.RLock()
_announced: set[str] = set()
_rules: WeakSet[Callable[..., Any]] = WeakSet()


def rule(function: F) -> F:
    """Let compiled code call a plain Python function. Use it as a decorator on the helpers of a game's rules.

    Args:
        function: A function that numba can compile. It is inlined into its callers.

    Returns:
        The same function, which Python can still call.
    """
    if not hasattr(function, "_is_rule"):
        function._is_rule = _Registration(function)  # type: ignore[attr-defined]
    return function


class _Registration:
    """Tells numba of a function, and again in any worker that is sent the function by value, as from a notebook."""

    def __init__(self, function: Callable[..., Any]) -> None:
        checks = {} if is_ours(function) else {"boundscheck": True}  # an overrun would change the next field or game
        self._function = register_jitable(forceinline=True, error_model="numpy", **checks)(function)
        _rules.add(function)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Registration, (self._function,)


class Kernel(Generic[P, R]):
    """A function that is compiled at its first call, releases the GIL, and is cached on disk.

    numba's own cache misses edits in other files and mixes up functions that share a name. So each signature is
    compiled under a name of its own, made from a fingerprint of everything that the function reaches.
    """

    def __init__(self, function: Callable[P, R], label: str = "", **flags: Any) -> None:
        assert isinstance(function, FunctionType)
        self._function = function
        self._label = label or function.__module__.removeprefix("kostky.")
        self._flags = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **flags}
        self._by_signature: dict[tuple[Any, ...], Callable[..., R]] = {}
        self._by_kinds: dict[tuple[Any, ...], Callable[..., R]] = {}

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.entry(*args)(*args, **kwargs)

    def entry(self, *args: Any) -> Callable[..., R]:
        """Return the machine code for arguments like these. It does not check what it is given."""
        kinds = tuple([(a.dtype, a.ndim, a.flags.num) if isinstance(a, np.ndarray) else _kind(a) for a in args])
        if kinds not in self._by_kinds:
            signature = tuple(numba.typeof(argument) for argument in args)
            with _COMPILING:
                if signature not in self._by_signature:
                    self._by_signature[signature] = self._compile(signature)
            self._by_kinds[kinds] = self._by_signature[signature]
        return self._by_kinds[kinds]

    def _compile(self, signature: tuple[Any, ...]) -> Any:
        if INTERPRETING:
            return interpreted(self._function, self._label, _rules)
        tag = fingerprint(self._function, str(signature), str(self._flags), _target())
        function = clone(self._function, self._function.__globals__, tag)
        try:
            with event.install_listener("numba:compile", _Announcer(self._label)):
                if tag.startswith(UNREPEATABLE):
                    return numba.njit(**self._flags)(function).compile(signature)
                return _compile_cached(function, signature, self._flags)
        except TypingError as error:
            raise Refusal(f"numba cannot compile {self._label}:\n{_innermost(str(error))}") from None
        except KeyError as error:  # how numba reports a field that a record lacks
            raise Refusal(f"numba cannot compile {self._label}: no field is called {error}.") from error


class CheckedKernel(Kernel[P, R]):
    """Runs a user's rules, and refuses an index past the end of an array."""

    def __init__(self, function: Callable[P, R], label: str, **flags: Any) -> None:
        super().__init__(function, label, boundscheck=True, **flags)

    def _compile(self, signature: tuple[Any, ...]) -> Any:
        compiled = super()._compile(signature)

        def checked(*arguments: Any) -> Any:
            try:
                return compiled(*arguments)
            except IndexError as error:
                raise Overrun(
                    f"The rules of {self._label} use an index past the end of an array. To see the line, run "
                    "`kostky check` or kostky.check_game, or run this again with NUMBA_DISABLE_JIT=1."
                ) from error

        return checked


def kernel(function: Callable[P, R]) -> Kernel[P, R]:
    return Kernel(function)


def clone(function: FunctionType, namespace: dict[str, Any], tag: str) -> FunctionType:
    """Copy a function under a tagged name, to read its globals from `namespace`."""
    copy = FunctionType(function.__code__, namespace, function.__name__, function.__defaults__, function.__closure__)
    copy.__qualname__ = f"{function.__name__}_{tag}"
    return copy


def cpu_features() -> str:
    """Return the instruction sets that code is compiled for, in LLVM's words, such as "+avx2,-avx512f"."""
    chosen = numba.config.CPU_FEATURES
    return str(binding.get_host_cpu_features().flatten() if chosen is None else chosen)


@cache
def _target() -> tuple[object, ...]:
    """Name what machine code is made for, since the nodes of a cluster may share one cache."""
    config = numba.config
    return config.CPU_NAME or binding.get_host_cpu_name(), cpu_features(), config.BOUNDSCHECK, numba.__version__


def _kind(value: object) -> object:
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num
    if isinstance(value, tuple):
        return type(value), *map(_kind, value)
    return value.dtype if isinstance(value, np.void) else type(value)


def _compile_cached(function: FunctionType, signature: tuple[Any, ...], flags: dict[str, Any]) -> Any:
    with suppress(RuntimeError, OSError):  # no folder is writable, or the disk is full
        dispatcher = numba.njit(cache=True, **flags)(function)
        check_files_of(dispatcher)
        try:
            return dispatcher.compile(signature)
        except ImportError:  # rules that `runpy` ran
            dispatcher.recompile()  # empties this function's cache
            return dispatcher.compile(signature)
    return numba.njit(**flags)(function).compile(signature)


def _innermost(message: str) -> str:
    """Cut numba's report, which nests once for each call, down to the error and its line."""
    cause = re.split(r"Failed in nopython mode pipeline.*\n", message)[-1]
    cause = re.split(r"\n\s*(?:During: Pass|raised from .*typeinfer)", cause)[0]
    return textwrap.dedent(re.sub(r"Record\(.*;(?:True|False)\)", "<records>", cause)).strip()


class _Announcer(event.Listener):  # type: ignore[misc]
    def __init__(self, label: str) -> None:
        self._label = label

    def on_start(self, _: object) -> None:
        if self._label not in _announced:
            _announced.add(self._label)
            logger.info(f"compiling {self._label}; later runs start at once.")

    def on_end(self, _: object) -> None:
        pass
