"""An agent's decisions as arrays: for finding where it goes wrong, and as a data set for offline learning."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..agents.agent import Floats, Masks, Observations
from ..agents.lookup import make_agents
from ..agents.solving.solution import ActionValueSolution
from ..agents.turn_search import search_behind
from ..envs.game import Game, make_game
from ..envs.support.errors import Refusal, Unsolvable, quote
from ..envs.support.files import replacing
from ..envs.support.host import require_memory
from ..envs.support.progress import counting, logger
from .breakdown import kind_of
from .evaluate import opponents_of, solution_at_hand
from .fields import as_name
from .match import Choices, Integers, Match, Schedule
from .regret import are_legal, best_and_costs
from .statistics.tally import Deals

_VALUED_AT_ONCE = 2**16
_COPIES = 3  # of the rows: as they are watched, by deals, and joined


@dataclass(frozen=True, eq=False, repr=False)
class DecisionRows:
    """A row for each decision of one agent, game after game and in the order of play.

    `pandas.DataFrame(rows)` makes a table, and `pandas.DataFrame(rows.columns())` makes the same one faster.

    Attributes:
        game: The game that was played.
        episodes: (n,) the number of the game, from 0.
        seats: (n,) the agent's seat.
        turns: (n,) how many turns all seats have finished.
        observations: (n, F) what the agent saw.
        masks: (n, A) the legal actions. A forced move has one.
        actions: (n,) what the agent chose, or -1 for a malformed answer.
        rewards: (n,) what it was paid until its next decision, as in the Gymnasium environment.
        terminated: (n,) whether the game ended before its next decision.
        truncated: (n,) whether the game was cut off at `max_steps` before then.
        action_values: (n, A) each action's value under perfect play, NaN where illegal. None without a solution.
        best_actions: (n,) the action chosen if it is perfect, or else the first that is. None without a solution.
        costs: (n,) the best value less that of the action chosen, NaN if illegal. None without a solution.
    """

    game: Game
    episodes: Integers
    seats: Integers
    turns: Integers
    observations: Observations
    masks: Masks
    actions: Integers
    rewards: Floats
    terminated: Masks
    truncated: Masks
    action_values: Floats | None = None
    best_actions: Integers | None = None
    costs: Floats | None = None

    def columns(self) -> dict[str, NDArray[Any]]:
        """Return the rows as flat columns by name, with actions as names and features in the game's own units."""
        names = np.array([*self.game.action_names, "malformed"], object)
        kinds = np.array([kind_of(name) for name in names], object)
        columns = {"episode": self.episodes, "seat": self.seats, "turn": self.turns, "action": names[self.actions]}
        columns |= {"kind": kinds[self.actions], "forced": self.masks.sum(1) == 1}
        columns |= {"legal": are_legal(self.masks, self.actions), "reward": self.rewards}
        columns |= {"terminated": self.terminated, "truncated": self.truncated}
        if self.action_values is not None and self.best_actions is not None and self.costs is not None:
            columns |= {"best": names[self.best_actions], "best_kind": kinds[self.best_actions], "cost": self.costs}
            columns |= {f"q:{name}": values for name, values in zip(names[:-1], self.action_values.T, strict=True)}
        features = self.game.features(self.observations).items()
        return columns | {f"feature:{name}" if name in columns else name: values for name, values in features}

    def save(self, path: "str | os.PathLike[str]") -> None:
        """Write the arrays, with `action_names` and `observation_names`, to a file that `numpy.load` reads.

        Args:
            path: It must end in `.npz`.

        Raises:
            Refusal: If the path has another ending, or cannot be written.
        """
        if not isinstance(path, str | os.PathLike) or Path(path).suffix.lower() != ".npz":
            raise Refusal(f"Decisions are saved to a path that ends in .npz, not to {quote(path)}.")
        game = self.game
        arrays: dict[str, Any] = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays |= {"game": repr(game), "action_names": game.action_names, "observation_names": game.observation_names}
        with replacing(Path(path).expanduser()) as scratch, scratch.open("wb") as file:
            np.savez(file, **{name: array for name, array in arrays.items() if array is not None})

    def __len__(self) -> int:
        return len(self.actions)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        columns = self.columns()
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        return (dict(zip(columns, row, strict=True)) for row in rows)

    def __repr__(self) -> str:
        return f"<{len(self):,} decisions in {self.game!r}>"


def decisions(
    game: str | Game,
    agent: Any,
    opponent: Any = None,
    *,
    games: int = 1_000,
    seed: int = 0,
    values: bool = True,
    illegal_action: str = "raise",
    max_steps: int = 10_000,
) -> DecisionRows:
    """Play the games that `evaluate` would, and return each decision of the agent as a row of arrays.

    Args:
        game: A game's name, or a `Game`.
        agent: Anything that `make_agent` takes. It plays each seat in turn.
        opponent: One agent for all other seats, or a list in turn order. By default it is "optimal" where a solve is
            quick, and elsewhere "expert". Solo play takes none.
        games: How many to play. It is rounded up to a multiple of the players.
        seed: The same seed deals the same dice.
        values: Whether to add exact action values and costs, where the game has them.
        illegal_action: "raise", "forfeit" or "substitute", as in `evaluate`.
        max_steps: Where a game is truncated.

    Returns:
        The rows, forced moves included.

    Raises:
        Refusal: If an argument is wrong, or the rows would not fit in memory.
    """
    game = make_game(game)
    schedule = Schedule(games, seed, illegal_action, max_steps).checked(game)
    rivals = opponents_of(game, opponent, default="expert")
    agents = make_agents([agent, *rivals], game)
    solution = solution_at_hand(agents) if values else None
    row_bytes = game.model.state_dtype.itemsize + 4 * game.model.features + (9 if solution else 1) * game.model.actions
    watched = [Choices(np.empty(0, np.int64), game.model.start(0), np.empty(0, np.int64))]
    parts: list[dict[str, NDArray[Any]]] = []
    with counting(f"recording {as_name(agents[0].name)} in {game!r}", schedule.games) as progress:
        for deals in Match(game, agents, schedule, watcher=watched.append).play(progress):
            choices = Choices.by_game(watched)
            del watched[1:]
            if not parts:
                expected = len(choices.games) * schedule.games // deals.returns.size
                what = f"About {expected:,} decisions of {game!r}"
                require_memory(expected * _COPIES * row_bytes, what, "Ask for fewer games at a time.")
            parts.append(_transitions(game, choices, deals))
    arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return DecisionRows(game, **arrays, **(_valued(solution, arrays) if solution else {}))


def _transitions(game: Game, choices: Choices, deals: Deals) -> dict[str, NDArray[Any]]:
    episodes, states, actions = choices
    places = episodes - deals.numbers[0] * game.players
    is_first, is_last = np.diff(episodes, prepend=-1) != 0, np.diff(episodes, append=-1) != 0
    # Only a lone player earns before the end, and its first step pays what it earned before that.
    earned = np.where(is_first, 0.0, game.model.returns(states)[:, 0]) if game.players == 1 else np.zeros(len(states))
    truncated = is_last & deals.truncated.T.reshape(-1)[places]
    return {
        "episodes": episodes,
        "seats": episodes % game.players,
        "turns": states["turns"].astype(np.int64),
        "observations": game.model.observations(states),
        "masks": game.model.masks(states),
        "actions": actions,
        "rewards": np.where(is_last, deals.returns.T.reshape(-1)[places], np.roll(earned, -1)) - earned,
        "terminated": is_last & ~truncated,
        "truncated": truncated,
    }


def _valued(solution: ActionValueSolution, arrays: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    observations, masks, actions = arrays["observations"], arrays["masks"], arrays["actions"]
    values, search = np.empty(masks.shape), search_behind(solution)
    episodes, restore = arrays["episodes"], solution.game.model.restore
    groups = search.groups(restore(observations), episodes) if search else np.zeros(len(masks), np.int64)
    try:
        with counting("valuing the decisions", len(values)) as progress:
            for rows in np.split(np.argsort(groups, kind="stable"), np.bincount(groups).cumsum()[:-1]):
                for first in range(0, len(rows), _VALUED_AT_ONCE):
                    part = rows[first : first + _VALUED_AT_ONCE]
                    values[part] = solution.action_values(observations[part])
                    progress(len(part))
    except Unsolvable as reason:
        logger.warning(f"the decisions have no action values. {reason}")
        return {}
    values[~masks] = np.nan
    best, costs = best_and_costs(values, masks, actions)
    return {"action_values": values, "best_actions": np.where(costs == 0, actions, best), "costs": costs}
