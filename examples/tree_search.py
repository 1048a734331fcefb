"""Expectimax on `States`, with the heuristic's playouts at its leaves, scored by its gap to perfect play."""

import argparse

import numpy as np

import kostky


class TreeSearch:
    """Any object with `act(state, rng)` is an agent."""

    def __init__(self, depth: int, playouts: int) -> None:
        self.depth, self.playouts = depth, playouts

    def act(self, state: kostky.State, rng: np.random.Generator) -> int:
        if len(legal := state.legal_actions()) == 1:
            return legal[0]
        after = kostky.States([state]).successors()
        return after.moves[self.values(after.states, self.depth - 1, rng)[:, state.seat].argmax()]

    def values(self, states: kostky.States, depth: int, rng: np.random.Generator) -> np.ndarray:
        """Return each seat's expected return in each state. A whole level of the tree is one call."""
        if depth == 0:
            leaves = states[np.arange(len(states)).repeat(self.playouts)]
            return leaves.playouts("heuristic", seed=rng).reshape(-1, self.playouts, states.game.players).mean(1)
        after = states.successors()
        below = self.values(after.states, depth - 1, rng)

        # Dice land by their odds, and the seat to act picks evenly among its best actions.
        own, best = below[np.arange(len(below)), states.seat[after.parents]], np.full(len(states), -np.inf)
        np.maximum.at(best, after.parents, own)
        weights = np.where(states.dice_to_throw[after.parents], after.probabilities, own == best[after.parents])
        weights /= np.bincount(after.parents, weights)[after.parents]

        values = states.returns * states.is_over[:, None]
        np.add.at(values, after.parents, weights[:, None] * below)
        return values


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--depth", type=int, default=3, help="in actions and throws")
    parser.add_argument("--playouts", type=int, default=300, help="from each leaf")
    parser.add_argument("--games", type=int, default=200)
    arguments = parser.parse_args()
    game = kostky.make_game("jednicka", target=30)
    for name, agent in ("heuristic", "heuristic"), ("search", TreeSearch(arguments.depth, arguments.playouts)):
        gap = kostky.gap(game, agent, games=arguments.games)
        print(f"{name}: gap {gap.mean:.3f}, from {gap.low:.3f} to {gap.high:.3f} ({gap.method})")
