"""Tells players what each of their mistakes cost, against perfect play."""

from collections.abc import Iterable
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from ...agents.solving.solve import optimal_agent
from ...envs.game import Game
from ...envs.support.errors import Refusal
from .replay import Transition


class Verdict(NamedTuple):
    played: str
    best: str
    loss: float  # of expected return; 0 for a move that is as good as the best


class Coach:
    def __init__(self, game: Game, seats: Iterable[int]) -> None:
        if game.rules.secrets is not None:
            raise Refusal(f"There is no coach for {game.name}: with hidden information, no one move is the best.")
        try:
            agent = optimal_agent(game)  # unlike `solve`, this never starts a slow solve
        except Refusal as refusal:
            raise Refusal(f"The coach needs a solved game. {refusal}") from None
        self._game, self._solution = game, agent.solution
        self._verdicts: dict[int, list[Verdict]] = {seat: [] for seat in seats}

    def comment(self, step: Transition) -> str:
        """Judge a move, and return what there is to say about it: nothing, unless it is a mistake."""
        state, names = step.before, self._game.action_names
        if not isinstance(step.move, str) or state.seat not in self._verdicts or len(state.legal_actions()) < 2:
            return ""
        values = self._solution.action_values(state)
        best = int(np.nanargmax(values))
        loss = float(values[best] - values[names.index(step.move)])
        is_mistake = loss > 2 * self._solution.error_bound + 1e-9  # either value may be off by the bound
        self._verdicts[state.seat].append(Verdict(step.move, names[best], loss if is_mistake else 0.0))
        return f"Coach: {names[best]} was best, and {step.move} cost {self._amount(loss)}." if is_mistake else ""

    def results(self) -> list[dict[str, Any]]:
        """Return a record for each seat, with losses in units of return. Forced moves do not count as decisions."""
        return [
            {
                "seat": seat,
                "decisions": len(verdicts),
                "mean_loss": fmean([verdict.loss for verdict in verdicts] or [0]),
                "mistakes": [verdict._asdict() for verdict in verdicts if verdict.loss],
            }
            for seat, verdicts in self._verdicts.items()
        ]

    def summary(self) -> str:
        return "\n".join(
            f"Coach: seat {result['seat']} erred in {len(result['mistakes'])} of {result['decisions']} decisions; "
            f"mean loss {self._amount(result['mean_loss'])}."
            if result["decisions"]
            else f"Coach: seat {result['seat']} had no choice to make."
            for result in self.results()
        )

    def _amount(self, loss: float) -> str:
        if self._game.players == 1:
            return f"{loss:.3g} {'turns' if self._game.rules.race else 'points'}"
        return f"{50 * loss:.3g}% of a win"  # a return runs from -1 to 1
