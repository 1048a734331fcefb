"""Hints for those who come from RL Baselines3 Zoo, whose files spell some settings otherwise."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from ..envs.support.errors import Refusal, quote, unknown

_OURS = {
    "n_timesteps": "steps",
    "total_timesteps": "steps",
    "timesteps": "steps",
    "n_envs": "envs",
    "num_envs": "envs",
    "net_arch": "layers",
    "lr": "learning_rate",
    "env": "game",
    "env_id": "game",
    "env_kwargs": "options",
    "algo": "algorithm",
    "num_threads": "threads",
    "trained_agent": "init",
}
_ADVICE = {
    "policy": "The policy is always a perceptron, with the widths in `layers`.",
    "policy_kwargs": "Of these only net_arch can be set, and is called `layers`, as in layers: [64, 64].",
    "normalize": "Observations are scaled already, and `spread` widens them.",
    "eval_freq": "`checkpoints` says how often a run is measured.",
    "save_freq": "`checkpoints` says how often a run is saved, and `keep_checkpoints` keeps each agent.",
    "n_eval_episodes": "`strength_games` says how many games a measurement has.",
}
_WITHOUT_A_MATCH = ("env_wrapper", "vec_env_wrapper", "frame_stack", "callback", "use_sde", "sde_sample_freq")
_SCHEDULE = re.compile(r"lin_(\d[\d.e+-]{0,30}|\.\d[\d.e+-]{0,30})", re.IGNORECASE)


def unknown_key(what: str, key: Any, value: Any, known: Collection[str]) -> Refusal:
    """Refuse a key, and say what stands for it here."""
    if key in _OURS:
        section = "" if _OURS[key] in known else _place(_OURS[key])
        hint = f"Here it is called `{_OURS[key]}`{section}."
    elif key in _ADVICE:
        hint = _ADVICE[key]
    elif key in _WITHOUT_A_MATCH:
        hint = "Configs have nothing like it. For that, train your own model on kostky.sb3_env."
    elif isinstance(value, Mapping) and value.keys() & {"n_timesteps", "n_envs", "policy"}:
        hint = (
            "RL Zoo puts settings under an environment's id. Here, name it as `game` and put them under the "
            "algorithm's section, such as `ppo`, where n_timesteps is called `steps` and n_envs `envs`."
        )
    else:
        return unknown(what, key, known)
    return Refusal(f"Unknown {what} {quote(key)}. {hint}")


def refuse_schedule(key: str, value: Any, known: Collection[str]) -> None:
    """Refuse a number written like lin_3e-4."""
    if isinstance(value, str) and (found := _SCHEDULE.fullmatch(value.strip())):
        ours = f" and `final_{key}: 0`" if f"final_{key}" in known else ", which stays the same throughout"
        raise Refusal(f"{quote(value)} is RL Zoo's falling schedule. Here, write `{key}: {found[1]}`{ours}.")


def _place(key: str) -> str:
    in_section = key in ("steps", "envs", "layers", "learning_rate")
    return ", in the section of an algorithm that has it, such as ppo" if in_section else ", at the top level"
