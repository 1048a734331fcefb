"""Many positions of one game as arrays, for search."""

import warnings
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..envs.dice import checked_generator, random_hands
from ..envs.engine.layout import TRUNCATED
from ..envs.engine.many_games import play_out
from ..envs.engine.model import BareStates
from ..envs.engine.settings import EnvSettings
from ..envs.engine.starts import gathered
from ..envs.engine.streams import slot_keys
from ..envs.game import Game
from ..envs.state import State
from ..envs.support.errors import Refusal, quote
from ..envs.support.seeds import seed_number
from .agent import Floats, Masks, Observations
from .lookup import make_agents

Numbers = NDArray[np.int64]

_PLAYOUTS_AT_ONCE = 2**16


class Successors(NamedTuple):
    """What `States.successors` returns: a row for each legal action, or for each way that due dice can land.

    Attributes:
        states: The `States` that follow.
        parents: (n,) the row of the state that each came from, ascending.
        moves: (n,) an action, or where dice were due an index into `HANDS`.
        probabilities: (n,) the chance of the dice, or 1 for an action.
        rewards: (n, players) what the move paid each seat.
    """

    states: "States"
    parents: Numbers
    moves: Numbers
    probabilities: Floats
    rewards: Floats


class States:
    """Many positions of one game as arrays, for search.

    `states[i]` is a `State`, and a slice, a mask or a list of rows gives `States`. Both are copies. Below, n is the
    number of states.

    Args:
        states: A list of `State` or `States`, which are copied.

    Raises:
        Refusal: If they are not all of the same game and options.
    """

    def __init__(self, states: Iterable["State | States"]) -> None:
        if not isinstance(states, Iterable):
            raise Refusal(f"States takes a list of states, such as [state], not {quote(states)}.")
        parts = [states] if isinstance(states, States) else list(states)
        if not parts or not isinstance(parts[0], State | States):
            raise Refusal(f"States takes a list of at least one kostky.State, not {quote(parts)}.")
        self.game: Game = parts[0].game
        self.records = gathered(self.game, parts)
        self._rewards = np.vstack([part.rewards for part in parts])

    def _with(self, records: BareStates, rewards: Floats) -> "States":
        states = States.__new__(States)
        states.game, states.records, states._rewards = self.game, records, rewards
        return states

    def __len__(self) -> int:
        return len(self.records)

    @overload
    def __getitem__(self, rows: int | np.integer[Any]) -> State: ...
    @overload
    def __getitem__(self, rows: slice | list[int] | NDArray[Any]) -> "States": ...
    def __getitem__(self, rows: Any) -> "State | States":
        if isinstance(rows, int | np.integer):
            return State(self.game, self.records[rows], self._rewards[rows])
        chosen = np.arange(len(self))[rows]
        if chosen.ndim != 1:
            raise Refusal(f"Select states by a number, a slice, a mask or a list of rows, not by {quote(rows)}.")
        return self._with(self.records.take(chosen), self._rewards.take(chosen, axis=0))

    def __iter__(self) -> Iterator[State]:
        return (self[row] for row in range(len(self)))

    @property
    def seat(self) -> Numbers:
        """The seat that is to act, or whose dice are due, of the shape (n,)."""
        return self.records["seat"].astype(np.int64)

    @property
    def dice_to_throw(self) -> Numbers:
        """How many dice must land next, of the shape (n,). It is 0 at a decision and at the end."""
        return self.records["dice_to_throw"].astype(np.int64)

    @property
    def is_over(self) -> Masks:
        """Whether each game has ended, of the shape (n,)."""
        return self.records["winners"].astype(np.bool_)

    @property
    def scores(self) -> Numbers:
        """Each seat's total, of the shape (n, players)."""
        return self.records["scores"][:, : self.game.players].astype(np.int64)

    @property
    def returns(self) -> Floats:
        """The sum of each seat's rewards so far, of the shape (n, players)."""
        return self.game.model.returns(self.records)

    @property
    def rewards(self) -> Floats:
        """What the last transition paid each seat, of the shape (n, players)."""
        return self._rewards.copy()

    def observations(self, seat: ArrayLike | None = None) -> Observations:
        """Observe every position, as an environment would.

        Args:
            seat: One seat for all states, or one for each. By default, the seat to act.

        Returns:
            A float32 array of the shape (n, features).

        Raises:
            Refusal: If the game has no such seat, or their number is wrong.
        """
        seats = None if seat is None else self._column("seat", seat, self.game.players)
        return self.game.model.observations(self.records, seats)

    def masks(self) -> Masks:
        """Return which actions are legal in each state, as booleans of the shape (n, actions)."""
        return self.game.model.masks(self.records)

    def keys(self) -> NDArray[np.int32]:
        """Return rows that are equal for states that play alike from here on."""
        return np.column_stack([self.records["seat"], self.records["winners"], self.game.model.keys(self.records)])

    def successors(self) -> Successors:
        """Follow every legal action, and every way that due dice can land.

        Returns:
            The `Successors`. A finished state has none.
        """
        after = self.game.model.successors(self.records)
        return Successors(self._with(after.states, after.rewards), *after[1:])

    def apply(self, actions: ArrayLike) -> None:
        """Play an action in every state, in place.

        Args:
            actions: One index for all states, or one for each.

        Raises:
            Refusal: If any action is illegal, or their number is wrong. No state then moves.
        """
        chosen = self._column("action", actions, len(self.game.action_names))
        legal = self.masks()[np.arange(len(self)), chosen] & ~self.is_over & (self.dice_to_throw == 0)
        for row in np.flatnonzero(~legal):
            raise Refusal(f"State {row}: {self[row].illegal(chosen[row])}")
        self._rewards = self.game.model.move(self.records, chosen)

    def throw(self, rng: np.random.Generator) -> None:
        """Land random dice wherever they are due, in place, and leave the other states as they are.

        Args:
            rng: A numpy generator.

        Raises:
            Refusal: If `rng` is no generator.
        """
        due = np.flatnonzero(self.records["dice_to_throw"])
        thrown, self._rewards = self.records.take(due), self._rewards.copy()
        hands = random_hands(checked_generator(rng), thrown["dice_to_throw"])
        self._rewards[due] = self.game.model.move(thrown, hands)
        self.records.put(due, thrown)

    def resample(self, seat: int, rng: np.random.Generator) -> "States":
        """Determinise every position: redraw all that is hidden from a seat.

        Args:
            seat: The seat whose knowledge is kept.
            rng: A numpy generator.

        Returns:
            New `States`. In a game of perfect information they are a plain copy.
        """
        has_secrets = len(self) and self.game.rules.secrets
        return States(state.resample(seat, rng) for state in self) if has_secrets else self.copy()

    def copy(self) -> "States":
        """Return an independent copy."""
        return self[:]

    __copy__ = copy

    def playouts(self, agent: Any = "random", *, seed: Any = 0, max_steps: int = EnvSettings.max_steps) -> Floats:
        """Play a copy of each state to its end, each with dice of its own.

        Args:
            agent: One agent for all seats, or a list with one for each.
            seed: Decides the dice and the agents' random choices.
            max_steps: A playout stops after so many decisions, with a warning.

        Returns:
            The final `returns`, of the shape (n, players).

        Raises:
            Refusal: If an agent cannot play this game, or the list has the wrong length.
        """
        game, returns, seed = self.game, np.empty((len(self), self.game.players)), seed_number(seed)
        agents = agent if isinstance(agent, list | tuple) else [agent] * game.players
        if len(agents) != game.players:
            raise Refusal(f"{game!r} takes one agent for all seats, or a list of {game.players}, not of {len(agents)}.")
        env_settings, unfinished = EnvSettings(game, make_agents(agents, game), max_steps=max_steps), 0
        for first in range(0, len(self), _PLAYOUTS_AT_ONCE):
            rows = np.arange(first, min(first + _PLAYOUTS_AT_ONCE, len(self)))
            ended = play_out(env_settings, slot_keys("playouts", seed, rows), self.records.take(rows))
            returns[rows] = game.model.returns(ended["state"])
            unfinished += int(np.count_nonzero(ended["status"] == TRUNCATED))
        if unfinished:
            message = f"{unfinished:,} playouts reached max_steps={max_steps:,}, and give only their returns so far."
            warnings.warn(message, stacklevel=2)
        return returns

    def __repr__(self) -> str:
        return f"<{len(self):,} states of {self.game!r}>"

    def _column(self, what: str, values: ArrayLike, bound: int) -> Numbers:
        column = np.asarray(values)
        fits = column.shape in ((), (len(self),)) and (column.dtype.kind in "iu" or not column.size)
        if not fits or not ((column >= 0) & (column < bound)).all():
            raise Refusal(f"Give one {what} from 0 to {bound - 1}, or {len(self):,} of them, not {quote(values)}.")
        return np.broadcast_to(column, len(self)).astype(np.int64)
