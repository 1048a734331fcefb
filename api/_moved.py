"""Pickles name the modules of their classes, so those that have moved since 0.1 still answer to their old names."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_MOVED = {
    "agents.experts": "agents.solving",
    "agents.experts.borrowed": "agents.solving.borrowed",
    "agents.experts.fallback": "agents.solving.fallback",
    "agents.experts.severska_baba": "agents.games.severska_baba.expert_v1",
    "agents.experts.severska_baba.expert": "agents.games.severska_baba.expert_v1.expert",
    "agents.experts.severska_baba.standings": "agents.games.severska_baba.expert_v1.standings",
    "agents.experts.vrhcaby_outlook": "agents.games.vrhcaby.outlook",
    "agents.lookahead": "agents.learned.lookahead",
    "agents.network": "agents.learned.network",
    "agents.solvers": "agents.solving",
    "agents.solvers.deset_tisic_race": "agents.games.deset_tisic.race",
    "agents.solvers.deset_tisic_turn": "agents.games.deset_tisic.turn",
    "agents.solvers.general": "agents.solving.general",
    "agents.solvers.general.solver": "agents.solving.general.solver",
    "agents.solvers.machacek_duel": "agents.games.machacek.duel",
    "agents.solvers.solution": "agents.solving.solution",
    "agents.solvers.vrhcaby_turn": "agents.games.vrhcaby.turn",
    "envs.errors": "envs.support.errors",
    "training.vec_env": "envs.adapters.sb3",
}
for _game in "deset_tisic", "jednicka", "machacek", "vrhcaby":
    _MOVED[f"agents.solvers.{_game}"] = f"agents.games.{_game}.solver"
    _MOVED[f"agents.experts.{_game}"] = f"agents.games.{_game}.expert"
_RENAMED = {"_Table": "_TurnValues"}


class _OldNames:
    """An importer of empty modules, which pass every question on."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, _, inner = name.partition(".")
        return ModuleSpec(name, self, is_package=True) if package == __package__ and inner in _MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        pass

    def exec_module(self, module: ModuleType) -> None:
        def passed_on(name: str) -> Any:
            home = importlib.import_module(f".{_MOVED[module.__name__.partition('.')[2]]}", __package__)
            return getattr(home, _RENAMED.get(name, name))

        vars(module)["__getattr__"] = passed_on


def answer_to_old_names() -> None:
    sys.meta_path.insert(0, _OldNames())
