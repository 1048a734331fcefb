"""Finds the config that a game, a name or a file stands for, and picks the recipe that fits the overrides."""

import os
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from operator import itemgetter
from pathlib import Path
from typing import Any

from ..envs.catalog import find_rules, list_games, reference
from ..envs.game import Game
from ..envs.support.errors import Refusal, quote, unknown
from ..envs.support.formats import CONFIG
from .config import Config, as_recorded_today, checked, chosen_algorithm, flattened, unused_in_file
from .migrations import released_configs, say_once, successor, with_released_defaults, with_todays_agents
from .overrides import overridden
from .recipes import NAMED_SECTIONS, nearest_config, shipped, shipped_configs, tuned_algorithms
from .unused import Unused, is_default, refuse_unused, unused_among
from .yaml_file import read_yaml

Source = str | os.PathLike[str] | Game


def load_config(
    source: Source,
    overrides: Mapping[str, Any] | None = None,
    seed: int | None = None,
    *,
    release: str | None = None,
    can_start: Callable[[Config], bool] = lambda _: True,
    on_unused: Callable[[Unused], None] = refuse_unused,
) -> tuple[str, Config]:
    """Return the name and the config of a game, a shipped config's name or a file.

    A file means what it says. A name stands for the best shipped recipe that takes the overrides and `can_start`, or
    else for what it did in an earlier `release`. `on_unused` is told the keys that were set and have no effect.
    """
    name, values, is_file = _find(source, release)
    where = f"the config {source if is_file else name}"
    if not isinstance(overrides, Mapping | None):
        raise Refusal(f"overrides must be a dict, such as {{'steps': 1e6}}, not {quote(overrides)}.")
    if seed is not None and "seed" in (overrides or {}):
        raise Refusal("The seed is given twice: on its own, and among the settings.")
    changes = flattened(overrides or {}) | ({} if seed is None else {"seed": seed})
    if is_stored := states_format_1(values):
        values = as_recorded_today(values)
    values = with_todays_agents(CONFIG.upgraded(values, where[0].upper() + where[1:]), where)
    if is_file or release:
        changed, paths = overridden(values, changes)
        config = checked(with_released_defaults(changed) if is_stored or release else changed, where)
        unused = _unused_changes(paths, config)
        if is_file:
            unused |= _unused_as_written(values, paths.keys(), config, where, is_stored)
        on_unused(unused)
        return name, config

    if values.get("reward") == "lead":  # which a solo game of the same name cannot take
        plain = values | {"reward": "outcome"}
        values = plain if _first_to_fit([plain], changes, where, can_start).played.players == 1 else values
    config = _first_to_fit([values], changes, where, can_start)
    if (nearest := nearest_config(config.played)) != name:
        variant = shipped(nearest) | {"game": values["game"], "options": values.get("options")}
        if "algorithm" not in changes or variant.get("algorithm") == config.algorithm:
            config = _first_to_fit([variant, values], changes, where, can_start)
    on_unused(_unused_changes(overridden(config.resolved(), changes)[1], config))
    if "algorithm" not in changes and config.algorithm != (usual := chosen_algorithm(shipped(nearest))):
        say_once(f"{name} trains with {config.algorithm}, since {usual} does not take these options or settings.")
    return name, config


def _find(source: Source, release: str | None) -> tuple[str, dict[str, Any], bool]:
    """Return a name, its values, and whether those are a user's file."""
    if not isinstance(source, str | os.PathLike | Game):
        raise Refusal(f"Give a game, the name of a config or its path, not {quote(source)}.")
    released = released_configs(release) if release else {}

    def named(name: str, **keys: Any) -> tuple[str, dict[str, Any], bool]:
        return name, (released.get(name) or shipped(name)) | keys, False

    if isinstance(source, Game):
        return named(source.name, game=reference(source.rules), options=source.options)
    if isinstance(source, str) and (source in released or source in shipped_configs()):
        return named(source)
    if isinstance(source, str) and source in NAMED_SECTIONS:
        config, algorithm = NAMED_SECTIONS[source]
        return source, shipped(config) | {"algorithm": algorithm}, True  # like a file, it keeps its algorithm
    path = Path(source).expanduser()
    if isinstance(source, str) and not os.path.isfile(path):
        try:
            rules = find_rules(source)
        except Refusal:
            if instead := successor(source):
                raise Refusal(f"The config {source} is retired. For the same run, train {instead}.") from None
            if not re.search(r"[/\\.]", source) and not os.path.exists(path):
                raise unknown("game or config", source, sorted({*list_games(), *shipped_configs()})) from None
        else:
            return named(rules.name, game=reference(rules))
    if os.path.isdir(path):
        raise Refusal(f"{path} is a folder. To carry on with a run, resume it; to repeat it, give its config.yaml.")
    return path.stem, read_yaml(path, "config"), True


def _first_to_fit(
    files: list[dict[str, Any]], changes: dict[str, Any], where: str, can_start: Callable[[Config], bool]
) -> Config:
    """Return the first valid recipe that heeds all changes, or else most. Only the last file offers its others."""
    recipes = [*files[:-1], *(files[-1] | {"algorithm": name} for name in tuned_algorithms(files[-1]))]
    found: list[tuple[int, Config]] = []
    refusals: list[tuple[bool, Refusal]] = []
    for recipe in recipes[:1] if "algorithm" in changes else recipes:
        paths = None
        try:
            values, paths = overridden(recipe, changes)
            config = checked(values, where)
        except Refusal as refusal:
            refusals.append((paths is None, refusal))  # one that knows all the keys has the better reason
            continue
        faults = len({path.partition(".")[0] for path in unused_among(paths, config)}) + (not can_start(config))
        if not faults:
            return config
        found.append((faults, config))
    if not found:
        raise min(refusals, key=itemgetter(0))[1]
    return min(found, key=itemgetter(0))[1]


def states_format_1(values: Mapping[str, Any]) -> bool:
    """Releases that wrote such files passed over keys with no effect, so the files still open."""
    return values.get("format") in (1, "1")


def _unused_changes(paths: Mapping[str, str], config: Config) -> Unused:
    return {paths[path]: f"{path} would have no effect: {why}." for path, why in unused_among(paths, config).items()}


def _unused_as_written(
    values: Mapping[str, Any], changed: Collection[str], config: Config, where: str, is_stored: bool
) -> Unused:
    """Return a file's keys that have no effect in this run, and would have none without the overrides either."""
    unused = {path: why for path, why in unused_in_file(values, config).items() if path not in changed}
    if unused:
        with suppress(Refusal):
            unchanged = unused_in_file(values, checked(overridden(values, {})[0], where))
            unused = {path: why for path, why in unused.items() if path in unchanged}
    if not is_stored:
        return {path: f"In {where}, {path} would have no effect: {why}." for path, why in unused.items()}
    if keys := dict.fromkeys(path.partition(".")[0] for path in unused if not is_default(path, config)):
        say_once(f"{config.algorithm} passes over {', '.join(keys)} in {where}, as its format 1 allows.")
    return {}
