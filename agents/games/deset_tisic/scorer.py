"""Exact scores in Hra o 10000 bodů for two who play out the last round, which has too many states to visit singly.

An agent is asked once about each position of a turn, and the turn is then kept only as the chances of its endings.
The solver's sweeps do the rest, with those chances in place of the best play for each seat that has an agent.
"""

from typing import NamedTuple

import numpy as np

from ....envs.dice import PROBABILITY, SIZE
from ....envs.engine.machine import States
from ....envs.game import Game
from ....envs.games.deset_tisic import CHOICES, DICE, FIRST_KEEP, KEEPS, POINTS, SCORING, STEP, STOP, WINS
from ....envs.jit import kernel
from ....envs.support.progress import Progress, reporting
from ...agent import Agent, Floats
from ...solving.solution import Cost, Unsolvable
from ...solving.specialist import Seating
from .race import Duel, fixed_point
from .solver import cost
from .turn import SIX_ALIKE, Indexes

MAX_POSITIONS = 60_000_000
_CHEAP_POSITIONS = 1_000_000
_POSITIONS_A_BATCH = 2**16
_TOLERANCE = 1e-7
_NEGLIGIBLE = 1e-20  # a chance of still throwing


def covers(game: Game) -> bool:
    return game.players == 2 and not game.settings.exact


def is_cheap(game: Game) -> bool:
    return _fits(game, _CHEAP_POSITIONS)


def value(game: Game, agents: Seating) -> float:
    """Return seat 0's expected return. Every game ends, if only by six alike."""
    if not _fits(game, MAX_POSITIONS):
        raise Unsolvable(f"it has too many positions (the limit is {MAX_POSITIONS:,})")
    with reporting(f"scoring {game!r}") as progress:
        duel = _PlayedDuel(game, agents, progress)
    openings, values = duel.first_guess(), []
    for _ in range(2):  # under the ceiling on totals, and then without it
        openings, change = fixed_point(duel.sweep, openings, lambda _: None)
        if change / SIX_ALIKE > _TOLERANCE:
            raise Unsolvable("its values do not settle")
        values.append(-duel.table[1, 0, 0, 0, 0])
        duel.lift_ceiling()
    if abs(values[0] - values[1]) > _TOLERANCE:
        raise Unsolvable(f"these agents pass the highest total that they can see, {game.settings.ceiling:,}")
    return float(values[0])


def _fits(game: Game, most: int) -> bool:
    if cost(game) is not Cost.QUICK:
        return False
    rows = sum(int(_highest_points(game, _turns(game, seat)).sum()) for seat in range(2))
    return rows * len(_moves(game).asked_dice) <= most


def _turns(game: Game, seat: int) -> Indexes:
    """Return the turns that a seat can come to play, as columns that index `Duel.table`."""
    o = game.settings
    totals = np.array([0, *range(o.least_bank // STEP, o.target // STEP)])
    blanks, beyond = np.arange(max(o.strikes, 1)), np.arange(o.target // STEP, o.ceiling // STEP + 1)
    grids = [np.meshgrid(seat, totals, blanks, blanks, totals), np.meshgrid(seat, beyond, 0, 0, totals)]
    return np.hstack([np.reshape(grid, (5, -1)) for grid in grids[: seat + 1]])


def _highest_points(game: Game, turns: Indexes) -> Indexes:
    """Return the most points that observations show in each turn."""
    states = _states(game, turns)
    states["turn_points"] = 2 * game.settings.ceiling
    shown = game.machine.numbers(states)[:, game.observation_names.index("turn_points")]
    return shown.astype(np.int64) // STEP


def _states(game: Game, turns: Indexes) -> States:
    seats, rivals, rival_blanks, blanks, totals = turns
    states, rows = game.machine.start(len(seats)), np.arange(len(seats))
    states["seat"] = seats
    states["scores"][rows, seats], states["scores"][rows, 1 - seats] = totals * STEP, rivals * STEP
    states["blanks"][rows, seats], states["blanks"][rows, 1 - seats] = blanks, rival_blanks
    return states


class _Moves(NamedTuple):
    """The decisions at one number of points, first those to stop with 1 to 5 dice, and the ways to put dice aside."""

    asked_dice: Indexes
    asked_offer: Indexes
    # By way to put dice aside.
    dice: Indexes
    chance: Floats  # of the offer
    kept: Indexes
    asked: Indexes  # the decision that picks it, or -1 if there is no choice
    action: Indexes


def _moves(game: Game) -> _Moves:
    chances = np.zeros((DICE + 1, len(SCORING)))
    np.add.at(chances, (SIZE, SCORING), PROBABILITY * ~WINS * (SCORING > 0))
    decisions, moves = [(dice, 0) for dice in range(1, DICE)], []
    for dice, offer in np.argwhere(chances):
        actions = CHOICES[offer][CHOICES[offer] > 0]
        if game.settings.chooses and len(actions) > 1:
            moves += [(dice, offer, KEEPS[action - FIRST_KEEP], len(decisions), action) for action in actions]
            decisions.append((dice, offer))
        else:
            moves.append((dice, offer, offer, -1, 0))
    dice, offers, kept, asked, action = np.array(moves, np.int64).T.copy()
    return _Moves(*np.array(decisions, np.int64).T.copy(), dice, chances[dice, offers], kept, asked, action)  # type: ignore[call-arg]


class _PlayedDuel(Duel):
    def __init__(self, game: Game, agents: Seating, progress: Progress) -> None:
        super().__init__(game)
        self._has_agent = np.array([agent is not None for agent in agents])
        turns = np.hstack([_turns(game, seat) for seat in np.flatnonzero(self._has_agent).tolist()])
        highest, moves = _highest_points(game, turns), _moves(game)
        # By turn: the chance to bank each number of points, with a blank as 0. The last row is for unplayed turns.
        self._endings = np.zeros((turns.shape[1] + 1, highest.max() + 1))
        self._rows = np.full(self.table.shape, -1, np.int32)
        self._rows[tuple(turns)] = np.arange(turns.shape[1])
        kinds = highest * 2 + turns[0]
        for kind in np.unique(kinds):
            (top, seat), alike = divmod(int(kind), 2), np.flatnonzero(kinds == kind)
            for rows in np.array_split(alike, -(-len(alike) * top * len(moves.asked_dice) // _POSITIONS_A_BATCH)):
                if len(rows) and (agent := agents[seat]):
                    self._endings[rows, : top + 1] = self._play(agent, turns[:, rows], top, moves)
            progress(float(highest[kinds <= kind].sum() / highest.sum()))
        if agents[1]:
            _, rivals, _, _, totals = last_turns = turns[:, turns[1] >= self.target]
            self.table[0, totals, :, :, rivals] = -self.opening_values(last_turns)[:, None, None]

    def _play(self, agent: Agent, turns: Indexes, top: int, moves: _Moves) -> Floats:
        machine, shape = self.game.machine, (turns.shape[1], top + 1, len(moves.asked_dice))
        states = _states(self.game, turns).repeat(shape[1] * shape[2])
        grid = states.reshape(shape)
        grid["turn_points"] = np.arange(top + 1)[:, None] * STEP
        grid["dice_left"], grid["offer"] = moves.asked_dice, moves.asked_offer
        answers = agent.exact_probabilities(machine.observations(states), machine.masks(states))
        endings = np.zeros(shape[:2])
        _follow(moves, self.throws.blank_chance, answers.reshape(*shape, -1), endings)
        return endings

    def opening_values(self, turns: Indexes) -> Floats:
        worth, played = np.empty(turns.shape[1]), self._has_agent[turns[0]]
        worth[~played] = super().opening_values(turns[:, ~played])
        payoffs, endings = self.payoffs_of(*turns[:, played]), self._endings[self._rows[tuple(turns[:, played])]]
        after = payoffs.table[payoffs.offsets[:, None] + np.minimum(np.arange(endings.shape[1]), payoffs.last[:, None])]
        after[:, 0] = payoffs.blank
        worth[played] = np.einsum("tp,tp->t", endings, after) + (1 - endings.sum(1))  # the rest is six alike
        return worth


@kernel
def _follow(moves: _Moves, blank_chance: Floats, answers: Floats, endings: Floats) -> None:
    """Carry the chances of each turn's positions forward, under `answers[turn, points, decision, action]`."""
    top = endings.shape[1] - 1
    thrown = np.zeros(DICE + 1)
    for turn in range(len(endings)):
        reached = np.zeros((top + 1, DICE + 1))
        reached[0, DICE] = 1
        for points in range(top + 1):
            while reached[points].sum() > _NEGLIGIBLE:  # only the top leads back to itself
                for dice in range(1, DICE + 1):
                    stopping = reached[points, dice] * answers[turn, points, dice - 1, STOP] if dice < DICE else 0.0
                    thrown[dice] = reached[points, dice] - stopping
                    reached[points, dice] = 0
                    endings[turn, points] += stopping
                    endings[turn, 0] += thrown[dice] * blank_chance[dice]
                for move, dice in enumerate(moves.dice):
                    kept, asked = moves.kept[move], moves.asked[move]
                    picked = answers[turn, points, asked, moves.action[move]] if asked >= 0 else 1.0
                    higher, left = min(points + POINTS[kept] // STEP, top), dice - SIZE[kept]
                    reached[higher, left if left else DICE] += thrown[dice] * moves.chance[move] * picked
