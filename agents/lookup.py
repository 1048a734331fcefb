"""Turns anything that stands for an agent into an `Agent`."""

import importlib
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..envs.game import Game, make_game
from ..envs.support.errors import Refusal, quote, unknown
from .agent import Agent
from .sb3 import ModelAgent, is_model
from .simple import SIMPLE
from .wrapped import FunctionAgent, StateAgent

NAMES = ("random", "heuristic", "optimal", "expert", "expert_v1", "pretrained")
_IMPORT_PATH = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")


def make_agent(spec: Any, game: str | Game, *, greedy: bool | None = None) -> Agent:
    """Make an agent from a name, a run folder, an agent file, "package.module:name", an SB3 model, a function of
    (observations, masks), or an object with `act(state, rng)`.

    `greedy=True` plays the likeliest action, and `greedy=False` makes a saved network sample.
    """
    agent = _make(spec, make_game(game))
    return agent if greedy is None else agent.with_greedy(greedy)


def make_agents(specs: Sequence[Any], game: Game) -> list[Agent]:
    """Make several agents. One that is given twice is made once, so that it is asked once for both seats."""
    keys = [spec if isinstance(spec, str) else id(spec) for spec in specs]
    made = {key: make_agent(spec, game) for key, spec in dict(zip(keys, specs, strict=True)).items()}
    return [made[key] for key in keys]


def _make(spec: Any, game: Game) -> Agent:
    if isinstance(spec, Agent):
        if spec.game != game:
            raise Refusal(f"The agent {quote(spec.name)} was made for {spec.game!r}, not for {game!r}.")
        return spec
    if isinstance(spec, str) and spec in NAMES:
        return _named(spec, game)
    if isinstance(spec, str | os.PathLike):
        return _from_text(spec, game)
    return _wrap(spec, game, getattr(spec, "__name__", type(spec).__name__))


def _named(name: str, game: Game) -> Agent:
    # Solvers and networks are imported only when they are wanted, to keep an environment's start quick.
    if name == "optimal":
        from .solving.solve import optimal_agent

        return optimal_agent(game)
    if name in ("expert", "expert_v1"):
        from .solving.expert import expert_agent, first_expert

        return expert_agent(game) if name == "expert" else first_expert(game)
    if name == "pretrained":
        from .learned.pretrained import pretrained_agent

        return pretrained_agent(game)
    return SIMPLE[name](game, name)


def _from_text(spec: "str | os.PathLike[str]", game: Game) -> Agent:
    text = os.fspath(spec)
    is_path = not isinstance(spec, str) or os.path.lexists(text)
    if not is_path and _IMPORT_PATH.fullmatch(text):
        found = _imported(text)
        return _make(found, game) if isinstance(found, Agent | str) else _wrap(found, game, text)
    if is_path or re.search(r"[/\\.]", text):
        from .learned.agent_file import load_agent

        return load_agent(Path(text).expanduser(), game)
    raise Refusal(f"{unknown('agent', text, NAMES)} Or give a run folder, an agent file or package.module:name.")


def _imported(path: str) -> Any:
    module, _, names = path.partition(":")
    try:
        found = importlib.import_module(module)
        for name in names.split("."):
            found = getattr(found, name)
    except (ImportError, AttributeError, SyntaxError) as error:
        raise Refusal(f"Cannot import the agent {quote(path)}: {error}.") from error
    return found


def _wrap(spec: Any, game: Game, name: str) -> Agent:
    if is_model(spec):
        return ModelAgent(game, spec)
    if isinstance(spec, type):
        raise Refusal(f"The agent {quote(name)} is a class. Give an instance of it.")
    if callable(getattr(spec, "act", None)):
        return StateAgent(game, name, spec)
    if callable(spec):
        return FunctionAgent(game, name, spec)
    raise Refusal(
        f"{quote(spec)} is not an agent. Give one of {', '.join(NAMES)}, a run folder, an agent file, "
        "package.module:name, an SB3 model, a function of (observations, masks) or an object with act(state, rng)."
    )
