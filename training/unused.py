"""The keys of a config that have no effect on its run. A user who sets one is refused."""

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import TYPE_CHECKING, Any

from ..envs.support.errors import Refusal
from .algorithms import ALGORITHMS, BUILT_IN, sections
from .learners.sb3.settings import SB3Settings

if TYPE_CHECKING:
    from .config import Config

Unused = dict[str, str]  # by key, a sentence that says why

_BY_VALUES = ("opponent", "self_play", "reward", "greedy")
_IGNORED = {  # top-level keys, by the algorithms that have no use for them
    "dqn": ("greedy",),
    "lookahead": _BY_VALUES,
    "turn_values": _BY_VALUES,
    "selfplay_ppo": ("opponent", "self_play"),
    "equilibrium": ("self_play", "reward", "init", "max_steps"),
    "response_ppo": ("self_play",),
    "response_lookahead": ("self_play", "reward", "greedy"),
}


def ignored_by(algorithm: str) -> tuple[str, ...]:
    return _IGNORED.get(algorithm, ()) if algorithm in BUILT_IN else ("self_play", "reward", "max_steps")


def unused_among(paths: Iterable[str], config: "Config") -> Unused:
    """Return those of these keys, each a whole path such as ppo.steps, that have no effect."""
    reasons = _reasons(config)
    return {path: why for path in paths for key, why in reasons.items() if f"{path}.".startswith(f"{key}.")}


def is_default(path: str, config: "Config") -> bool:
    """A whole config lists every key, so in a file a default claims nothing."""
    *inner, name = path.split(".")
    if path == "greedy":
        return config.plays_greedily == (config.played.rules.secrets is None)
    if inner not in ([], ["self_play"], [config.by.section]):
        return False
    section: Any = reduce(getattr, inner, config)
    return name in type(section).model_fields and getattr(section, name) == type(section).model_fields[name].default


def refuse_unused(unused: Mapping[str, str]) -> None:
    for sentence in unused.values():
        raise Refusal(sentence)


def _reasons(config: "Config") -> Unused:
    name, settings, shares = config.algorithm, config.settings, config.self_play
    reasons = dict.fromkeys(sections(), f"{name} reads the section {config.by.section}")
    del reasons[config.by.section]
    for key in ignored_by(name):
        others = ", ".join(other for other in ALGORITHMS if key not in ignored_by(other))
        reasons[key] = f"{name} has no use for it. These algorithms have: {others}"
        if config.is_own:
            reasons[key] = f"it is not given to {name}. Make it a field of that algorithm's settings"
    if config.plays_greedily:  # as those that ignore the key always do
        reasons.pop("greedy", None)
    if config.reward == "outcome":
        reasons.pop("reward", None)

    if isinstance(settings, SB3Settings):
        if not shares.snapshots:
            reasons["self_play.pool_size"] = "self_play.snapshots is 0"
        if shares.latest + shares.snapshots > 1 - 1e-9:
            reasons["opponent"] = "self_play leaves it no episodes. Lower self_play.latest or self_play.snapshots"
    if name == "equilibrium" and not settings.opponent_share:
        reasons["opponent"] = "equilibrium meets it only in the share of play that opponent_share sets, which is 0"
    if name == "equilibrium" and not settings.distil:
        keys = ("layers", "batch_size", "learning_rate", "final_learning_rate")
        reasons |= {f"equilibrium.{key}": "without distil there is no network" for key in keys}
    if config.played.players == 1:
        reasons |= dict.fromkeys(("opponent", "self_play", "lookahead.lead_bonus"), "a solo game has no rivals")
    if config.decisions:
        reasons[f"{config.by.section}.steps"] = "decisions sets the run's length"
    if not config.gap:
        reasons["gap_games"] = "gap is false"
    return reasons
