"""The random agent's gap, from which the suite's scores count.

Where it is sampled, that takes longer than scoring a good agent does, and always gives the same figures. So those of
the suite's tasks are stored here, and tests/evaluation/test_random_gaps.py measures them again.
"""

from functools import cache
from typing import Any

from ..agents.lookup import make_agent
from ..envs.game import Game, make_game
from .gap import gap_of
from .match import Schedule
from .results.records import Gap

SCHEDULE = Schedule(games=1_000, seed=0, purpose="suite")  # the gap is so wide that few games fix it
# A game, its options, and the mean with its interval.
STORED: list[tuple[str, dict[str, Any], tuple[float, float, float]]] = [
    ("deset_tisic", {}, (0.7384105501343797, 0.7011442380225374, 0.7810550022199834)),
    ("deset_tisic", {"keep": "choose"}, (0.9535137534784344, 0.9137174732874191, 0.9988563931821658)),
    ("vrhcaby", {"players": 1, "rounds": 19}, (310.98969352123396, 308.7615405164391, 313.04169959229273)),
    ("severska_baba", {}, (0.9655778255693557, 0.9395716340458935, 0.9927971602099773)),
]


@cache
def random_gap(game: Game) -> Gap:
    for name, options, (mean, low, high) in STORED:
        if game.name == name and game == make_game(name, **options):
            return Gap(mean=mean, low=low, high=high, method="regret", games=SCHEDULE.games)
    return measured_random_gap(game)


def measured_random_gap(game: Game) -> Gap:
    return gap_of(make_agent("random", game), SCHEDULE)
