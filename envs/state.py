"""One position of a game, with explicit chance."""

from array import array
from collections.abc import Hashable, Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .dice import FIRST_HAND, HANDS, PROBABILITY, hand_of, random_hand
from .engine.layout import DICE_WORD, LIST_ACTIONS, SCORES_WORD, SEAT_WORD, WINNERS_WORD
from .engine.model import BareStates
from .rendering.notebook import as_html
from .rendering.text import as_text
from .rendering.words import in_words, plain_scene
from .scene import ONLOOKER, Scene
from .support.errors import Refusal, quote, unknown, whole_number

# By the number of dice due.
_OUTCOMES = [
    [],
    *([(HANDS[hand], float(PROBABILITY[hand])) for hand in range(*span)] for span in pairwise(FIRST_HAND[1:])),
]
_HAND_BY_ID = {id(faces): hand for hand, faces in enumerate(HANDS)}  # these very tuples need no checking


class State:
    """One position of a game, made by `Game.new_state`. Either dice must land, or a seat must act, or the game is over.

    It holds no random generator, so a copy cannot see the future.

    Attributes:
        game: The `Game`.
    """

    def __init__(self, game: Any, records: BareStates | np.void, rewards: ArrayLike | None = None) -> None:
        self.game = game  # a Game, which is built on this class
        self._memory: array[int] = game.model.new_memory(records.tobytes())
        if rewards is not None:
            self._rewards()[:] = rewards

    @property
    def records(self) -> BareStates:
        """A live view, as an array of one bare state."""
        return np.frombuffer(self._memory, self.game.model.state_dtype, 1)

    @property
    def record(self) -> Any:
        """The fields, as the rules see them."""
        return self.records.view(np.recarray)[0]

    @property
    def seat(self) -> int:
        """The seat that is to act, or whose dice are due."""
        return self._memory[SEAT_WORD]

    @property
    def dice_to_throw(self) -> int:
        """How many dice must land next. It is 0 at a decision and at the end."""
        return self._memory[DICE_WORD]

    @property
    def is_over(self) -> bool:
        """Whether the game has ended."""
        return self._memory[WINNERS_WORD] != 0

    @property
    def scores(self) -> tuple[int, ...]:
        """Each seat's total."""
        return tuple(self._memory[SCORES_WORD : SCORES_WORD + self.game.players])

    @property
    def returns(self) -> tuple[float, ...]:
        """The sum of each seat's rewards so far."""
        return tuple(self.game.model.returns(self.records)[0].tolist())

    @property
    def rewards(self) -> tuple[float, ...]:
        """What the last transition paid, by seat."""
        return tuple(self._rewards().tolist())

    def outcomes(self) -> list[tuple[tuple[int, ...], float]]:
        """Return each way that the dice can land, ascending, with its probability; nothing if no dice are due."""
        return _OUTCOMES[self._memory[DICE_WORD]].copy()

    def land(self, dice: Iterable[int]) -> None:
        """Let the dice that are due land on chosen faces.

        Args:
            dice: A face from 1 to 6 for each die, in any order.

        Raises:
            Refusal: If no dice are due, or not so many.
        """
        due, hand = self._memory[DICE_WORD] or self._dice_due(), _HAND_BY_ID.get(id(dice))
        if hand is None:
            faces = dice if hasattr(dice, "__iter__") else ()
            faces = [
                face if type(face) is int and 0 < face < 7 else whole_number("A die", face, 1, 6) for face in faces
            ]
            hand = hand_of(faces) if len(faces) == due else 0
        if len(HANDS[hand]) != due:
            raise Refusal(f"Give a list of {due} {'die' if due == 1 else 'dice'}, not {quote(dice)}.")
        self.game.model.command(self._memory, hand)

    def throw(self, rng: np.random.Generator) -> tuple[int, ...]:
        """Let the dice that are due land at random.

        Args:
            rng: A numpy generator.

        Returns:
            The faces, ascending.

        Raises:
            Refusal: If no dice are due.
        """
        hand = random_hand(rng, self._memory[DICE_WORD] or self._dice_due())
        self.game.model.command(self._memory, hand)
        return HANDS[hand]

    def action_mask(self) -> NDArray[np.bool_]:
        """Return which actions are legal. Where nobody is to act it allows only action 0, so it is never empty."""
        mask: NDArray[np.bool_] = self.game.model.masks(self.records)[0]
        return mask

    def legal_actions(self) -> list[int]:
        """Return indexes into `game.action_names`; none where nobody is to act."""
        count = self.game.model.command(memory := self._memory, LIST_ACTIONS)
        return memory[-count:].tolist() if count else []

    def apply(self, action: int | str) -> None:
        """Play an action for the seat to act.

        Args:
            action: Its name or its index.

        Raises:
            Refusal: If the action is unknown or illegal. The state is then unchanged.
        """
        model = self.game.model
        if type(action) is not int or not 0 <= action < model.actions:
            action = self._action_number(action)
        if self._memory[DICE_WORD] or not model.command(self._memory, action):
            raise self.illegal(action)

    def illegal(self, action: int) -> Refusal:
        names = self.game.action_names
        if self.is_over or self.dice_to_throw:
            reason = "the game is over" if self.is_over else "dice must land first"
        else:
            reason = f"seat {self.seat} may take {', '.join(names[index] for index in self.legal_actions())}"
        return Refusal(f"The action {names[action]} is illegal: {reason}.")

    def observation(self, seat: int | None = None) -> NDArray[np.float32]:
        """Observe the position, as an environment would.

        Args:
            seat: Whose view it is. By default, the seat to act.

        Returns:
            A float32 array of the shape (features,).

        Raises:
            Refusal: If the game has no such seat.
        """
        observation: NDArray[np.float32] = self.game.model.observations(self.records, self._seat(seat))[0]
        return observation

    def key(self) -> Hashable:
        """Return a key that is equal for states that play alike from here on."""
        return self.seat, int(self.records["winners"][0]), *self.game.model.keys(self.records)[0].tolist()

    def information_state(self, seat: int | None = None) -> Hashable:
        """Identify what a seat knows, as a tabular method for imperfect information needs.

        Args:
            seat: Whose view it is. By default, the seat to act.

        Returns:
            A hashable key, which is equal for states that the seat cannot tell apart by what it has seen.

        Raises:
            Refusal: If the game has no such seat.
        """
        seat, secrets = self._seat(seat), self.game.rules.secrets
        if secrets is None:
            return seat, self.key()
        view = tuple(self.game.model.numbers(self.records, seat)[0].tolist())
        return seat, self.seat, self.dice_to_throw, view, secrets.recall(self.record, self.game.settings, seat)

    def resample(self, seat: int, rng: np.random.Generator) -> "State":
        """Determinise the position: redraw all that is hidden from a seat.

        Args:
            seat: The seat whose knowledge is kept.
            rng: A numpy generator.

        Returns:
            A new `State`. In a game of perfect information it is a plain copy.

        Raises:
            Refusal: If the game has no such seat.
        """
        seat, secrets, copy = self._seat(seat), self.game.rules.secrets, self.copy()
        if secrets is not None:
            secrets.redraw(copy.record, self.game.settings, seat, rng)
        return copy

    def copy(self) -> "State":
        """Return an independent copy."""
        copy = State.__new__(State)
        copy.game, copy._memory = self.game, self._memory[:]
        return copy

    __copy__ = copy

    def scene(self, seat: int | None = None) -> Scene:
        """Describe the position for drawing.

        Args:
            seat: Whose view it is. By default it is an onlooker's, with no secrets.

        Returns:
            The `Scene`.

        Raises:
            Refusal: If the game has no such seat.
        """
        describe = self.game.rules.describe
        viewer = ONLOOKER if seat is None else self._seat(seat)
        return describe(self.record, self.game.settings, viewer) if describe else plain_scene(self)

    def news(self) -> tuple[str, ...]:
        """Tell what the last action or throw brought about, such as a bust or the result of a duel.

        Returns:
            Sentences that every seat may hear. There are none after an ordinary move, nor in a state that was taken
            out of an environment or of `States`, until a move is made in it.
        """
        announce, own = self.game.rules.announce, self._position().view(np.recarray)[0]
        if not (announce and own.has_moved):
            return ()
        return tuple(announce(own.before, self.game.settings, int(own.last_move), self.record))

    def text(self, seat: int | None = None) -> str:
        """Tell the position in plain words, as for a language model.

        Args:
            seat: Whose view it is. By default, the seat to act. `ONLOOKER` gives only what is public.

        Returns:
            All that the seat may know, and its legal moves.

        Raises:
            Refusal: If the game has no such seat.
        """
        return in_words(self, None if seat == ONLOOKER else self._seat(seat))

    def _repr_html_(self) -> str:
        return as_html(self)

    def __str__(self) -> str:
        return as_text(self)

    def __repr__(self) -> str:
        return f"<State of {self.game!r}: seat {self.seat}, scores {self.scores}>"

    def _seat(self, seat: int | None) -> int:
        return self.seat if seat is None else whole_number("The seat", seat, 0, self.game.players - 1)

    def _dice_due(self) -> int:
        if not self.dice_to_throw:
            raise Refusal(f"No dice are due: {'the game is over' if self.is_over else f'seat {self.seat} must act'}.")
        return self.dice_to_throw

    def _action_number(self, action: Any) -> int:
        names = self.game.action_names
        if not isinstance(action, str):
            return whole_number("An action", action, 0, len(names) - 1)
        if action not in names:
            raise unknown("action", action, [names[index] for index in self.legal_actions()] or names)
        return int(names.index(action))

    def _position(self) -> NDArray[Any]:
        return np.frombuffer(self._memory, self.game.model.dtypes.position, 1)

    def _rewards(self) -> NDArray[np.float64]:
        return self._position()["rewards"][0, 0, : self.game.players]
