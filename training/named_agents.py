"""The agents that a config names: its `opponent`, and `init` to start from."""

import importlib
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from ..agents.agent import Agent
from ..agents.learned.agent import LearnedAgent
from ..agents.learned.agent_file import KINDS
from ..agents.lookup import NAMES, make_agent
from ..agents.mixture import Mixture, mixture
from ..agents.saving import storable
from ..agents.transfer import TransferredAgent
from ..envs.support.errors import Refusal, quote
from ..evaluation.fields import as_name
from .config import Config
from .loading import Source, load_config
from .unused import Unused, refuse_unused

Objects = dict[str, Any]  # agents that no text names, by the text that stands for them in the config

_KEYS = ("opponent", "init")
_OBJECT = re.compile(r"<Python object \d+: .*>")


def plan_config(
    source: Source,
    overrides: Any,
    folders: Sequence[Path],
    seed: int | None = None,
    release: str | None = None,
    objects: Objects | None = None,
    on_unused: Callable[[Unused], None] = refuse_unused,
) -> tuple[str, Config]:
    """Load a config, with the paths of its agents anchored. A name picks an algorithm that can start from `init`."""

    def can_start(config: Config) -> bool:
        try:
            saved = learned_init(anchored(config, folders), objects or {})
        except Refusal:
            return True  # it is refused when the run starts, whatever the algorithm
        return not saved or saved.kind == (config.algorithm if config.algorithm in KINDS else "policy")

    name, config = load_config(source, overrides, seed, release=release, can_start=can_start, on_unused=on_unused)
    return name, anchored(config, folders)


def as_text(overrides: Any) -> tuple[Any, Objects]:
    """Return overrides that a config can hold, and the Python objects that were taken out of them."""
    objects: Objects = {}

    def text(spec: Any) -> Any:
        if isinstance(spec, str | os.PathLike):
            if module := _module_of(anchored := _anchored(spec, [Path()])):
                _import(module, anchored)  # the user named it, and no file
            return anchored
        if not (isinstance(spec, Agent | Mixture) or callable(spec) or hasattr(spec, "act") or hasattr(spec, "policy")):
            return spec  # for the config to judge
        name = spec.name if isinstance(spec, Agent) else getattr(spec, "__name__", type(spec).__name__)
        objects[label := f"<Python object {len(objects) + 1}: {as_name(name)}>"] = spec
        return label

    if not isinstance(overrides, Mapping):
        return overrides, objects
    return {key: _each(value, text) if key in _KEYS else value for key, value in overrides.items()}, objects


def anchored(config: Config, folders: Sequence[Path]) -> Config:
    """Make paths absolute, so that a run resumes from anywhere. They are looked for in each of `folders` in turn."""
    changes = {key: _each(getattr(config, key), lambda spec: spec and _anchored(spec, folders)) for key in _KEYS}
    return config.model_copy(update=changes)


def opponent_of(config: Config, objects: Objects) -> Agent:
    given = config.opponent
    if isinstance(given, str):
        return _made("opponent", _spec(given, objects), config)
    weights = list(given.values()) if isinstance(given, dict) else None
    return _made("opponent", mixture([_spec(text, objects) for text in given], weights), config)


def init_of(config: Config, objects: Objects) -> Agent | None:
    """It may come from other options of the game, as in a curriculum."""
    return None if config.init is None else _made("init", _spec(config.init, objects), config, transfer=True)


def learned_init(config: Config, objects: Objects) -> LearnedAgent | None:
    """Return the agent whose network `init` holds, if it holds one, under the options that it was made for."""
    init = init_of(config, objects)
    while isinstance(init, TransferredAgent):
        init = init._agent
    return None if init is None else storable(init)


def _made(key: str, spec: Any, config: Config, transfer: bool = False) -> Agent:
    try:
        return make_agent(spec, config.played, transfer=transfer)
    except Refusal as refusal:
        raise Refusal(f"Cannot make the config's {key}. {refusal}") from refusal


def _spec(text: str, objects: Objects) -> Any:
    if _OBJECT.fullmatch(text) and text not in objects:
        raise Refusal(f"The config names {quote(text)}. Give it to kostky.train again, among the overrides.")
    if module := _module_of(text):
        _check_imported(module, text)
    return objects.get(text, text)


def _module_of(text: str) -> str | None:
    """Return the module of an agent that is given as package.module:name."""
    found = re.fullmatch(r"([\w.]+):[\w.]+", text)
    return found[1] if found and not os.path.lexists(text) else None


def _import(module: str, text: str) -> None:
    try:
        importlib.import_module(module)
    except (ImportError, SyntaxError, TypeError) as error:
        raise Refusal(f"Cannot import the agent {quote(text)}: {error}.") from error


def _check_imported(module: str, text: str) -> None:
    """Configs, sweeps and runs are shared, so what they name must be code that the user has already chosen to run."""
    found = sys.modules.get(module)
    if found is None:
        raise Refusal(
            f"A file may name only a module that you imported, and this one names {quote(text)}. If you trust it, "
            f"start with `kostky --import {module}`, or in Python import it first."
        )
    is_foreign = module.partition(".")[0] in sys.stdlib_module_names
    with suppress(AttributeError):  # make_agent says so
        for name in text.partition(":")[2].split("."):
            is_foreign = is_foreign or name.startswith("__") or isinstance(found := getattr(found, name), ModuleType)
    if is_foreign:
        raise Refusal(f"A config may name only an agent in a module of your own, not {quote(text)}.")


def _each(value: Any, change: Callable[[Any], Any]) -> Any:
    """Change one agent, or each in a mixture."""
    if isinstance(value, Mixture) and all(isinstance(member, str | os.PathLike) for member in value.members):
        pairs = list(zip(value.members, value.shares, strict=True))
    elif isinstance(value, Mapping):
        pairs = list(value.items())
    else:
        return [change(spec) for spec in value] if isinstance(value, list | tuple) else change(value)
    weights: dict[Any, Any] = {}
    for spec, weight in pairs:
        changed = change(spec)
        weights[changed] = weights[changed] + weight if changed in weights else weight
    return weights


def _anchored(spec: "str | os.PathLike[str]", folders: Sequence[Path]) -> str:
    text = os.fspath(spec)
    if isinstance(spec, str) and (text in NAMES or _OBJECT.fullmatch(text)):
        return text
    paths = [folder / os.path.expanduser(text) for folder in folders]
    found = next(filter(os.path.lexists, paths), paths[0] if re.search(r"[/\\]|\.(safetensors|onnx)$", text) else None)
    return os.path.abspath(found) if found else text
