"""Applies changes to a config's plain values, as `--set` and `overrides` give them."""

from collections.abc import Mapping
from typing import Any

from ..envs.catalog import find_rules
from ..envs.support.errors import Refusal, quote
from .algorithms import ALGORITHMS
from .config import Config, chosen_algorithm
from .learners.sb3.settings import SelfPlay
from .recipes import for_section
from .settings import unknown_key
from .unused import ignored_by


def overridden(values: Mapping[str, Any], changes: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """Return the changed values, and the key of each change by its full path.

    A key without a dot is the config's own, or else the chosen algorithm's, self-play's or a game option.
    """
    name, paths = chosen_algorithm({**values, **changes}), {}
    chosen = ALGORITHMS[name]
    values = for_section(values, chosen.section)
    own_keys = set(Config.known_keys()) - (chosen.settings.model_fields.keys() & {*ignored_by(name), "decisions"})
    for key, value in sorted(changes.items(), key=lambda item: item[0] not in own_keys):
        first = key.partition(".")[0]
        path = key if first in own_keys else f"{_section_of(first, values)}.{key}"
        if path in paths:
            raise Refusal(f"{path} is set twice.")
        paths[path] = key
        values = _with(values, path, value, key)
    return values, paths


def _with(values: Mapping[str, Any], path: str, value: Any, key: str) -> dict[str, Any]:
    section, dot, inner = path.partition(".")
    if dot:
        present = values.get(section) or {}
        if not isinstance(present, Mapping):
            raise Refusal(f"Cannot set {quote(key)}: {section} is {quote(present)}, not a section.")
        value = _with(present, inner, value, key)
    return {**values, section: value}


def _section_of(key: str, values: Mapping[str, Any]) -> str:
    chosen = ALGORITHMS[chosen_algorithm(values)]
    keys = {chosen.section: chosen.settings.model_fields, "self_play": SelfPlay.model_fields}
    keys["options"] = find_rules(values.get("game", "")).options.model_fields
    for section, names in keys.items():
        if key in names:
            return section
    raise unknown_key("setting", key, [*Config.known_keys(), *(name for names in keys.values() for name in names)])
