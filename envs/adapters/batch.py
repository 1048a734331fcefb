"""Many games with every seat played from outside, for self-play."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..engine.layout import RESTART, THROW_DICE
from ..engine.many_games import STEPS_A_THREAD, ManyGames
from ..engine.model import BareStates
from ..engine.settings import EnvSettings
from ..engine.starts import place, starting_states
from ..engine.streams import slot_keys
from ..engine.threads import in_parallel
from ..state import State
from ..support.errors import one_of
from .guards import FixedSettings, ForfeitNotice


@dataclass(frozen=True, slots=True)
class Step:
    """What a `Batch` returns from `reset` and `step`, with a row for each game.

    Attributes:
        observations: (size, features) what the seat to act sees.
        masks: (size, actions) its legal actions.
        seats: (size,) which seat that is.
        rewards: (size, players) what the step paid, by seat number.
        terminated: (size,) whether the game ended. The row then already shows a new game.
        truncated: (size,) the same, for a game that reached `max_steps`.
        illegal_actions: (size,) whether the action was forfeited or substituted.
        final_observations: (ended games, players, features) every seat's last observation, in the order of the rows.
    """

    observations: NDArray[np.float32]
    masks: NDArray[np.bool_]
    seats: NDArray[np.int64]
    rewards: NDArray[np.float32]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    illegal_actions: NDArray[np.bool_]
    final_observations: NDArray[np.float32]


class _Outputs(NamedTuple):
    observations: NDArray[np.float32]
    masks: NDArray[np.bool_]
    seats: NDArray[np.int64]
    rewards: NDArray[np.float32]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    illegal: NDArray[np.bool_]
    finals: NDArray[np.float32]  # (size, players, features), of which only the ended games' rows are written
    left: NDArray[np.int32]  # the loop's own


class Batch(FixedSettings):
    """Many games in which the caller plays every seat, as `make_batch` returns them.

    Attributes:
        game: The `Game`.
        size: How many games are played at once.
    """

    def __init__(self, settings: EnvSettings, size: int, seed: int | None, purpose: str = "batch") -> None:
        self._games = ManyGames(settings, size)
        self._purpose = purpose
        self.game = settings.game
        self.size = self._games.size
        self._finals = np.zeros((self.size, self.game.players, self.game.model.features), np.float32)
        self._games.seed(slot_keys(purpose, seed, self._games.rows))
        self._forfeits = ForfeitNotice(self.game, settings.illegal_action)
        self._fix_settings(self.game)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Step:
        """Start a new game in every row.

        Args:
            seed: If given, the batch starts over as one that was made with this seed.
            options: `{"state": ...}` plays on from one `State` in every row, or from one for each.

        Returns:
            The first `Step`.

        Raises:
            Refusal: If an option is unknown, or a state is finished or of another game.
        """
        given = {one_of("option of reset", name, ["state"]): value for name, value in (options or {}).items()}
        state = given.get("state")
        return self._start(seed, None if state is None else starting_states(self.game, state, self.size))

    def step(self, actions: ArrayLike) -> Step:
        """Play an action in every game, and throw the dice up to the next decision.

        Args:
            actions: (size,) integers, each for the seat that is to act in its game.

        Returns:
            The next `Step`.

        Raises:
            Refusal: If the shape is wrong, or an action is out of range, or illegal under `illegal_action="raise"`.
                No game then moves.
        """
        step = self._run(self._games.checked(actions))
        if self._forfeits.is_due and np.count_nonzero(step.illegal_actions):
            self._forfeits.log()
        return step

    def sample_actions(self) -> NDArray[np.int64]:
        """Return a uniformly random legal action for each game. It is the same until the next step."""
        return self._games.sample_actions()

    def state(self, index: int) -> State:
        """Look into one game.

        Args:
            index: Its row.

        Returns:
            A copy of its `State`, secrets included.

        Raises:
            Refusal: If there is no such row.
        """
        return self._games.state(index)

    def _bare_states(self) -> BareStates:
        return self._games.states(self._games.rows)

    def _start(self, seed: int | None, states: BareStates | None) -> Step:
        slots = self._games
        if seed is not None:
            slots.seed(slot_keys(self._purpose, seed, slots.rows))
        slots.started = True
        if states is None:
            return self._run(np.full(self.size, RESTART))
        place(slots.records, slots.rows, states)
        slots.records["called"] = True  # dice that are due may pay at once
        return self._run(np.full(self.size, THROW_DICE))

    def _run(self, commands: NDArray[np.int64]) -> Step:
        size, slots, model = self.size, self._games, self.game.model
        out = _Outputs(
            np.empty((size, model.features), np.float32),
            np.empty((size, model.actions), np.bool_),
            np.empty(size, np.int64),
            np.empty((size, model.players), np.float32),
            np.empty(size, np.bool_),
            np.empty(size, np.bool_),
            np.empty(size, np.bool_),
            self._finals,
            np.empty((size, 2), np.int32),
        )
        step = slots.entry(model.kernels.step_batch, slots.rows, out, 0, size)
        in_parallel(
            lambda first, last: step(slots.context, slots.records, commands, out, first, last), size, STEPS_A_THREAD
        )
        return Step(*out[:-2], self._finals.take((out.terminated | out.truncated).nonzero()[0], axis=0))
