"""Exact scores in Hra o 10000 bodů for two who play out the last round, which has too many states to visit singly.

An agent is asked once about each position of a turn, and the turn is then kept only as the chances of its endings.
The solver's passes do the rest, with those chances in place of the best play for each seat that has an agent.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....envs.dice import PROBABILITY, SIZE
from ....envs.engine.model import BareStates
from ....envs.game import Game
from ....envs.games.deset_tisic import CHOICES, DICE, FIRST_KEEP, KEEPS, POINTS, SCORING, STEP, STOP, WINS
from ....envs.jit import kernel
from ....envs.support.errors import Unsolvable
from ....envs.support.progress import Progress, reporting
from ...agent import Agent, Floats
from ...solving import protocols
from ...solving.protocols import Response, Seating, asking_once
from ...solving.solution import Cost
from ...solving.waiting import part_of
from .race import Duel, fixed_point
from .solver import cost
from .turn import SIX_ALIKE, Indexes, LeafValues

MAX_POSITIONS = 60_000_000
_CHEAP_POSITIONS = 1_000_000
_POSITIONS_A_BATCH = 2**16
_TOLERANCE = 1e-7
_NEGLIGIBLE = 1e-20  # a chance of still throwing
_BLANK_CHANCE = np.bincount(SIZE, PROBABILITY * (SCORING == 0) * ~WINS).astype(float)  # by dice


def covers(game: Game) -> bool:
    return game.players == 2 and not game.settings.exact


def is_cheap(game: Game) -> bool:
    return _fits(game, _CHEAP_POSITIONS)


def values(game: Game, seatings: Sequence[Seating]) -> list[float]:
    """Every game ends, if only by six alike."""
    return [float(-duel.table[1, 0, 0, 0, 0]) for duel in _solved(game, seatings)]


def best_response(game: Game, agent: Agent) -> Response:
    first, second = _solved(game, [[None, agent], [agent, None]])
    race = Duel(game)
    race.table[0], race.table[1] = first.table[0], second.table[1]
    return race.weights


def leaf_values(game: Game, agents: Sequence[Agent]) -> protocols.LeafValues:
    return partial(_openings, game, [duel.table for duel in _solved(game, [agents, agents[::-1]])])


def _openings(game: Game, tables: list[Floats], states: BareStates, seat: int) -> tuple[Indexes, Floats]:
    """Value the states that start a turn. `tables` are by the first agent's seat."""
    rows = np.flatnonzero((states["turn_points"] == 0) & (states["dice_to_throw"] == 0) & (states["offer"] == 0))
    o = game.settings
    totals = np.minimum(states["scores"][rows, :2], o.ceiling)
    can_arise = ((totals == 0) | (totals >= o.least_bank) & (totals % STEP == 0)).all(1) & (totals[:, 1] < o.target)
    can_arise &= (totals[:, 0] < o.target) | (states["seat"][rows] == 1)
    rows = rows[can_arise & (states["dice_left"][rows] == DICE)]
    movers, totals, blanks = states["seat"][rows], np.minimum(states["scores"], o.ceiling), states["blanks"]
    last = 1 - movers  # the table holds the return of the seat whose turn has ended
    mover, rival = (rows, movers), (rows, last)
    values = tables[seat][last, totals[mover] // STEP, blanks[mover], blanks[rival], totals[rival] // STEP]
    return rows, np.where(last == seat, values, -values)[:, None] * [1, -1]


def _solved(game: Game, seatings: Sequence[Seating]) -> Iterator[Duel]:
    if not _fits(game, MAX_POSITIONS):
        raise Unsolvable(f"it has too many positions (the limit is {MAX_POSITIONS:,})")
    with reporting(f"scoring {game!r}") as progress:
        for done, players in enumerate(asking_once(seatings, _Player)):
            part = part_of(progress, done, len(seatings))
            duel = _PlayedDuel(game, players, part_of(part, 0, 3))
            openings = _settled(duel, duel.first_guess(), part_of(part, 1, 3))
            capped = duel.table.copy()
            duel.lift_ceiling()
            _settled(duel, openings, part_of(part, 2, 3))
            if abs(capped[1, 0, 0, 0, 0] - duel.table[1, 0, 0, 0, 0]) > _TOLERANCE:
                raise Unsolvable(f"these agents pass the highest total that they can see, {game.settings.ceiling:,}")
            duel.table = capped
            yield duel


def _settled(duel: Duel, guess: Floats, progress: Progress) -> Floats:
    openings, change = fixed_point(duel, guess, progress)
    if change / SIX_ALIKE > _TOLERANCE:
        raise Unsolvable("its values do not settle")
    return openings


def _fits(game: Game, most: int) -> bool:
    if cost(game) is not Cost.QUICK:
        return False
    turns, most = [_turns(game, seat) for seat in range(2)], most // len(_moves(game).asked_dice)
    if sum(own.shape[1] for own in turns) > most:  # each has at least one row, and counting those takes a while
        return False
    return sum(int(_highest_points(game, own).sum()) for own in turns) <= most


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
    shown = game.model.numbers(states)[:, game.observation_names.index("turn_points")]
    return shown.astype(np.int64) // STEP


def _states(game: Game, turns: Indexes) -> BareStates:
    seats, rivals, rival_blanks, blanks, totals = turns
    states, rows = game.model.start(len(seats)), np.arange(len(seats))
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


class _Player:
    """Asks an agent about a seat's turns, when they are first wanted."""

    def __init__(self, agent: Agent) -> None:
        self._agent, self._game = agent, agent.game
        self._endings: dict[int, Floats] = {}

    def endings(self, seat: int, progress: Progress) -> Floats:
        """Return by turn the chance to bank each number of points, with a blank as 0, and then a row of zeros."""
        if seat not in self._endings:
            turns, moves = _turns(self._game, seat), _moves(self._game)
            highest = _highest_points(self._game, turns)
            endings, done = np.zeros((turns.shape[1] + 1, highest.max() + 1)), 0
            for top in np.unique(highest).tolist():
                alike = np.flatnonzero(highest == top)
                batches = min(-(-len(alike) * top * len(moves.asked_dice) // _POSITIONS_A_BATCH), len(alike))
                for rows in np.array_split(alike, batches):
                    endings[rows, : top + 1] = self._play(turns[:, rows], top, moves)
                    progress((done := done + len(rows)) / len(highest))
            self._endings[seat] = endings
        return self._endings[seat]

    def _play(self, turns: Indexes, top: int, moves: _Moves) -> Floats:
        model, shape = self._game.model, (turns.shape[1], top + 1, len(moves.asked_dice))
        states = _states(self._game, turns).repeat(shape[1] * shape[2])
        grid = states.reshape(shape)
        grid["turn_points"] = np.arange(top + 1)[:, None] * STEP
        grid["dice_left"], grid["offer"] = moves.asked_dice, moves.asked_offer
        answers = self._agent.exact_probabilities(model.observations(states), model.masks(states))
        endings = np.zeros(shape[:2])
        _follow(moves, _BLANK_CHANCE, answers.reshape(*shape, -1), endings)
        return endings


class _PlayedDuel(Duel):
    def __init__(self, game: Game, players: Sequence[_Player | None], progress: Progress) -> None:
        super().__init__(game)
        self._rows = np.full(self.table.shape, -1, np.int32)  # of the endings; the last is for unplayed turns
        self._endings = {}
        for seat, player in enumerate(players):
            if player:
                turns = _turns(game, seat)
                self._rows[tuple(turns)] = np.arange(turns.shape[1])
                self._endings[seat] = player.endings(seat, part_of(progress, seat, 2))
        if players[1]:
            _, rivals, _, _, totals = last_turns = turns[:, turns[1] >= self.target]
            self.table[0, totals, :, :, rivals] = -self.opening_values(last_turns)[:, None, None]

    def opening_values(self, turns: Indexes) -> Floats:
        values, free = np.empty(turns.shape[1]), ~np.isin(turns[0], list(self._endings))
        if free.any():
            values[free] = super().opening_values(turns[:, free])
        for seat, endings in self._endings.items():
            own = turns[:, turns[0] == seat]
            values[turns[0] == seat] = _expected(endings, self._rows[tuple(own)], self.leaves_of(*own))
        return values


@kernel
def _expected(endings: Floats, rows: NDArray[np.int32], leaves: LeafValues) -> Floats:
    values = np.ones(len(rows))  # what the endings leave is six alike
    for turn, row in enumerate(rows):
        values[turn] += endings[row, 0] * (leaves.blank[turn] - 1)
        for points in range(1, endings.shape[1]):
            after = leaves.table[leaves.offsets[turn] + min(points, leaves.last[turn])]
            values[turn] += endings[row, points] * (after - 1)
    return values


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
