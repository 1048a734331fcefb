"""What a duel that is laid is worth, in points."""

import numpy as np

from .....envs.game import Game
from .....envs.games.severska_baba.duels import FIRST_PHASE, stake
from .....envs.games.severska_baba.state import CONTEST, MAX_SKILL, MINIGAMES, THOR, YGGDRASIL
from ....agent import Floats
from ..duels import LOW_AND_HIGH, odds


def best_margins(game: Game) -> Floats:
    """Return, by lead in skill, the points that the best minigame gains on the rival on average."""
    o, margins = game.settings, []
    for name in o.minigames:
        first = FIRST_PHASE[MINIGAMES.index(name)]
        phase = CONTEST if first == THOR else first
        wins, losses = odds(np.array(phase), np.arange(2 * MAX_SKILL + 1), 0, False)
        points = np.mean([stake(o, phase, die) for die in LOW_AND_HIGH])
        margin = (wins - losses) * points * (2 if o.yggdrasil_wager and phase == YGGDRASIL else 1)
        margins.append(np.minimum(margin, 0) if first == THOR else margin)  # the weaker rival refuses
    best: Floats = np.max(margins, axis=0)
    return best
