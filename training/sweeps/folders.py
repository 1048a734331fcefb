"""The folder of each setting in a sweep. Its name ends in a hash, so an edited file never clashes with earlier runs."""

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from ...envs.catalog import BUILT_IN
from ...envs.support.errors import Refusal
from ...evaluation.results.runs import is_run
from ..config import Config
from ..run import read_config

_LONGEST_NAME = 80


def recipe_of(config: Config) -> str:
    """Return all that decides a run but its seed. A key added since 0.1 counts only when it is not at its default."""
    game, values = config.played, config.resolved() | {"seed": None, "format": 1}
    chosen = config.model_dump(mode="json", exclude_defaults=True)
    chosen["options"] = game.settings.model_dump(exclude_defaults=True)
    first_keys = _first_keys()
    always = first_keys | {
        "options": first_keys["options"].get(game.name, ()) if game.name in BUILT_IN else game.options
    }
    if config.by.is_users:  # whose defaults may be edited at any time
        always[config.by.section] = values[config.by.section]
    recipe = {key: value for key, value in values.items() if key in always or key in chosen}
    for section, settings in recipe.items():
        if isinstance(settings, dict) and section != "opponent":
            counted = {*(always.get(section) or ()), *chosen.get(section, ())}
            recipe[section] = {key: value for key, value in settings.items() if key in counted}
    return json.dumps(recipe, sort_keys=True)


def stored_folders(out: Path) -> dict[str, Path]:
    """Return the folders that a sweep has already, by their recipes as they read today.

    A user's game may have gained an option since, which changes the hash but not the runs.
    """
    folders: dict[str, Path] = {}
    for folder in sorted(out.glob("*/*-????????")):
        with suppress(Refusal, StopIteration):
            folders.setdefault(recipe_of(read_config(next(filter(is_run, folder.glob("seed-*"))))), folder)
    return folders


def folder_of(recipe: str, out: Path, name: str, varied: str, stored: Mapping[str, Path]) -> Path:
    folder = out / _folder_name(name) / f"{_folder_name(varied)}-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}"
    return folder if folder.exists() else stored.get(recipe, folder)


@cache
def _first_keys() -> dict[str, Any]:
    return dict(yaml.safe_load(Path(__file__).with_name("first_keys.yaml").read_text("utf-8")))


def _folder_name(text: str) -> str:
    """Keep what every file system and shell takes, and never make a hidden folder, which reports pass over."""
    words = re.findall(r"[\w.=+-]+", text.replace(",", "x"))
    return ",".join(words).replace("=,", "=").lstrip(".-").encode()[:_LONGEST_NAME].decode(errors="ignore") or "config"
