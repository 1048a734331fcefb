"""OpenSpiel's own algorithms on our games, beside our exact answers. Needs the extra `openspiel`.

python open_spiel_algorithms.py mcts               # its tree search plays Jednička
python open_spiel_algorithms.py exploitability     # its best response meets an agent of Liar's Dice
"""

import argparse

import liars_dice  # noqa: F401  (registers the game)
import numpy as np
from open_spiel.python import policy
from open_spiel.python.algorithms import evaluate_bots, exploitability, mcts
from open_spiel.python.bots.uniform_random import UniformRandomBot

import kostky


class AgentPolicy(policy.Policy):
    """Any of our agents, as a policy for OpenSpiel."""

    def __init__(self, game, agent):
        super().__init__(game, list(range(game.num_players())))
        self.agent = kostky.make_agent(agent, game.game)
        self.known = {}

    def action_probabilities(self, state, player_id=None):
        key = state.information_state_string()
        if key not in self.known:
            chances = self.agent.probabilities([state.observation_tensor()], [state.legal_actions_mask()])[0]
            self.known[key] = {action: chances[action] for action in state.legal_actions()}
        return self.known[key]


def tree_search(target, simulations, games):
    game, rng = kostky.open_spiel_game("jednicka", target=target), np.random.RandomState(0)
    search = mcts.MCTSBot(game, 2, simulations, mcts.RandomRolloutEvaluator(1, rng), solve=False, random_state=rng)
    returns = []
    for number in range(games):
        seat = number % 2
        rival = UniformRandomBot(1 - seat, rng)
        bots = [rival, search] if seat else [search, rival]
        returns.append(evaluate_bots.evaluate_bots(game.new_initial_state(), bots, rng)[seat])
    first = kostky.exact_returns(game.game, ["optimal", "random"])[0]
    second = kostky.exact_returns(game.game, ["random", "optimal"])[1]
    print(f"MCTS: return {np.mean(returns):+.2f} ± {np.std(returns) / games**0.5:.2f} against random")
    print(f"optimal: return {(first + second) / 2:+.2f} against random")


def compare_exploitability(agent):
    game = kostky.open_spiel_game("liars_dice")
    print(f"kostky: exploitability {kostky.exploitability(game.game, agent):.9f}")
    print(f"OpenSpiel: exploitability {exploitability.nash_conv(game, AgentPolicy(game, agent)) / 2:.9f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("study", choices=["mcts", "exploitability"])
    parser.add_argument("--target", type=int, default=20)
    parser.add_argument("--simulations", type=int, default=50)
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--agent", default="heuristic")
    arguments = parser.parse_args()
    if arguments.study == "mcts":
        tree_search(arguments.target, arguments.simulations, arguments.games)
    else:
        compare_exploitability(arguments.agent)
