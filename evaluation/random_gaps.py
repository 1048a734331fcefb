"""The random agent's gap, from which the suite's scores count. Sampling it takes longer than scoring a good agent."""

import json
from functools import cache

import numpy as np

from ..agents.cache import Entry, Tables
from ..agents.lookup import make_agent
from ..agents.solving.tabular.solver import rules_fingerprint
from ..envs.game import Game
from ..envs.version import VERSION
from .gap import gap_of
from .match import Schedule
from .results.records import Gap

SCHEDULE = Schedule(games=1_000, seed=0, purpose="suite")  # the gap is so wide that few games fix it


@cache
def random_gap(game: Game) -> Gap:
    def measure() -> Tables:
        gap = gap_of(make_agent("random", game), SCHEDULE)
        return {"json": np.frombuffer(json.dumps(dict(gap)).encode(), np.uint8)}

    entry = Entry(f"{game.name}-random", {"options": game.options, "rules": rules_fingerprint(game), "kostky": VERSION})
    return Gap(**json.loads(entry.read_or_compute(measure)["json"].tobytes()))
