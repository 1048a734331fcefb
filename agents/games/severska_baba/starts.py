"""Tables of the values of turns' starts, and the leaf values of a turn that follow from them.

Such a table holds returns to the player on turn, by (side, that player's need, the rival's need, *STONES). A need is
the points that a seat lacks, so one table serves every lower target. With equal skills both seats are side 0.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....envs.game import Game
from ....envs.games.severska_baba.duels import FIRST_PHASE, stake
from ....envs.games.severska_baba.state import CONTEST, MINIGAMES, THOR, YGGDRASIL
from .backward_induction import needs_left
from .duels import LOW_AND_HIGH, odds
from .stones import STONES, handed_over

Values = NDArray[Any]
TurnIndex = tuple[int, int, int]  # the side, the need and the rival's need
Outcomes = tuple[tuple[float, int, int], ...]  # each a probability, and the points for the challenger and the rival


def sides(game: Game) -> int:
    return len(set(game.settings.skills[:2]))


def turn_pairs(game: Game) -> list[list[TurnIndex]]:
    """Pair each turn with the one that follows if nobody scores, unless they are alike. Small needs come first."""
    count, needs = sides(game), range(1, game.settings.target + 1)
    return [
        list(dict.fromkeys([(side, need, rival), ((side + 1) % count, rival, need)]))
        for need in needs
        for rival in needs[:need]
        for side in range(count if need != rival else 1)
    ]


def totals_fall(game: Game) -> bool:
    return bool(game.settings.yggdrasil_wager and "yggdrasil" in game.settings.minigames)


def blank_starts(game: Game) -> Values:
    """Return a table of zeros, but for the needs of 0, where the game is won or lost."""
    needs = game.settings.target + 1
    starts = np.zeros((sides(game), needs, needs, *STONES), np.float32)
    starts[:, 0], starts[:, :, 0] = 1, -1
    return starts


def leaf_values(
    game: Game, starts: Values, side: int, rival_need: int, needs: NDArray[np.int64], share: float = 1
) -> Values:
    """Return values by (the need after banking, duel, *STONES). This rival fights that `share` of the duels."""
    target, rival_starts = game.settings.target, starts[(side + 1) % len(starts)]

    def expected(outcomes: Outcomes) -> Any:
        return sum(
            chance * handed_over(rival_starts[np.clip(rival_need - lost, 0, target), np.clip(needs - won, 0, target)])
            for chance, won, lost in outcomes
        )

    def fought(way: Outcomes) -> Any:
        with_another = tuple((chance, won, 0) for chance, won, _ in way)
        return expected(way) if share == 1 else share * expected(way) + (1 - share) * expected(with_another)

    quiet = expected(((1.0, 0, 0),))
    duels = [np.minimum(fought(way), quiet) if refusable else fought(way) for way, refusable in _minigames(game, side)]
    leaves: Values = np.stack([quiet, np.max(duels, axis=0)], axis=1)
    leaves[needs == 0] = 1
    return leaves


def leaves_of_turn(game: Game, starts: Values, side: int, need: int, rival_need: int) -> Values:
    """Return one turn's leaf values, by (*ENDINGS, *STONES)."""
    needs, places = np.unique(needs_left(need), return_inverse=True)
    return leaf_values(game, starts, side, rival_need, needs)[places]


@lru_cache(16)
def _minigames(game: Game, side: int) -> list[tuple[Outcomes, bool]]:
    """Return each different minigame's outcomes, and whether the rival may refuse it."""
    o, found = game.settings, []
    for name in o.minigames:
        first = FIRST_PHASE[MINIGAMES.index(name)]
        phase = CONTEST if first == THOR else first
        wins, losses = map(float, odds(phase, o.skills[side] - o.skills[1 - side], 0, False))
        stakes, outcomes = sorted({stake(o, phase, die) for die in LOW_AND_HIGH}), [(1 - wins - losses, 0, 0)]
        for points in stakes:
            dropped = -points if o.yggdrasil_wager and phase == YGGDRASIL else 0
            outcomes += [(wins / len(stakes), points, dropped), (losses / len(stakes), dropped, points)]
        found.append((tuple(outcome for outcome in outcomes if outcome[0] > 1e-9), bool(first == THOR)))
    return list(dict.fromkeys(found))
