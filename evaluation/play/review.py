"""How a game's prospects rose and fell, and how much of that was luck."""

from collections.abc import Sequence
from typing import NamedTuple

from ...envs.rendering.narration import is_secret
from ...envs.state import State
from .coach import Coach, Verdict
from .knowledge import holds_secret
from .replay import Transition


class Note(NamedTuple):
    step: Transition
    verdict: Verdict | None
    prospects: (
        tuple[float, ...] | None
    )  # each seat's expected return after the step; None while that would tell secrets


class Split(NamedTuple):
    """A seat's return is the sum of these."""

    start: float
    luck: float  # of the dice, and of guesses at secrets
    own_mistakes: float  # 0 or less
    rival_mistakes: float


class Review:
    """Holds nothing that an onlooker may not know."""

    def __init__(self, coach: Coach) -> None:
        self.coach = coach
        self.start = self._prospects(coach.solution.game.new_state())
        self.notes: list[Note] = []

    def follow(self, history: Sequence[Transition]) -> None:
        """Catch up with a game, in which moves may have been made and taken back."""
        del self.notes[len(history) :]
        while self.notes and self.notes[-1].step is not history[len(self.notes) - 1]:
            self.notes.pop()
        for step in history[len(self.notes) :]:
            is_open = not (is_secret(step.before) or holds_secret(step.before))
            prospects = self._prospects(step.after) if step.after.is_over or not holds_secret(step.after) else None
            self.notes.append(Note(step, self.coach.judge(step) if is_open else None, prospects))

    def split(self, seat: int) -> Split:
        """Account for the result of a finished game."""
        judged = [(note.step.before.seat, note.verdict.loss) for note in self.notes if note.verdict]
        own = sum(loss for mover, loss in judged if mover == seat)
        rival = sum(loss for mover, loss in judged if mover != seat)
        result = self.notes[-1].step.after.returns[seat]
        return Split(self.start[seat], result - self.start[seat] + own - rival, -own, rival)

    def _prospects(self, state: State) -> tuple[float, ...]:
        return tuple((self.coach.solution.values(state.records)[0] + state.returns).tolist())
