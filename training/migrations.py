"""What the names in stored configs, runs and sweeps stand for today."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from ..envs.support.errors import printable
from ..envs.support.progress import logger
from .recipes import NAMED_SECTIONS, shipped_configs
from .yaml_file import parse_yaml

RELEASES = ("0.1", "0.2")  # those whose shipped configs were other than today's

_SELFPLAY_PPO_IN_0_2 = {
    "envs": 2048,
    "batch_size": 2048,
    "learning_rate": 0.015,
    "actor_pace": 0.6,
    "gae_lambda": 0.9,
    "final_gae_lambda": 0.75,
    "normalize_advantage": False,
    "ent_coef": 0.02,
    "final_ent_coef": 0.0005,
    "magnet": 0.0,
    "barrier": 0.0,
    "ramps": 0,
}


@cache
def released_configs(release: str) -> dict[str, dict[str, Any]]:
    configs = parse_yaml(Path(__file__).with_name("released_configs.yaml").read_text("utf-8"))
    return {**configs["0.2"], **configs[release]}


def successor(name: str) -> str | None:
    """Return what to train in place of a retired config."""
    if name in shipped_configs() or name in NAMED_SECTIONS or name not in released_configs("0.2"):
        return None
    return name.rpartition("_")[0]


def with_released_defaults(values: Mapping[str, Any]) -> dict[str, Any]:
    """Spell out the defaults that have changed since a config was stored."""
    section = values.get("selfplay_ppo") or {}
    if values.get("algorithm") != "selfplay_ppo" or not isinstance(section, Mapping):
        return dict(values)
    return {**values, "selfplay_ppo": _SELFPLAY_PPO_IN_0_2 | dict(section)}


def with_todays_agents(values: Mapping[str, Any], where: str) -> dict[str, Any]:
    """Put `expert` in the place of `expert_v1`, alone or in a mixture, and say so."""
    given = values.get("opponent")
    if "expert_v1" not in (given if isinstance(given, list | dict) else [given]):
        return dict(values)
    say_once(f"expert_v1 is retired, so expert plays in its place in {where}.")
    if isinstance(given, list):
        return {**values, "opponent": ["expert" if name == "expert_v1" else name for name in given]}
    if isinstance(given, dict):
        weights = {"expert" if name == "expert_v1" else name: weight for name, weight in given.items()}
        if all(isinstance(given.get(name), int | float) for name in ("expert", "expert_v1")):
            weights["expert"] = given["expert"] + given["expert_v1"]
        return {**values, "opponent": weights}
    return {**values, "opponent": "expert"}


@cache
def say_once(message: str) -> None:
    """A config is read several times, and in a sweep once for each setting."""
    logger.warning(printable(message))
