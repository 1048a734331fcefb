"""What remembering gains in Macháček, against a rival who is honest or a bluffer for a whole match.

Their claims look alike, so only the dice shown in earlier duels tell them apart. The learner is a table of Monte Carlo
values for one decision, whether to doubt a chain's first claim. In all else, everyone plays the equilibrium.
"""

import gymnasium
import numpy as np

import kostky

OPTIONS = {"target": 5}
PLAIN = kostky.make_game("machacek", **OPTIONS)
ACTIONS, BELIEVE = len(PLAIN.action_names), PLAIN.action_names.index("believe")  # doubt comes next
USUAL = kostky.make_agent("optimal", PLAIN)


def best_claim(low, high):
    name = "machacek" if (low, high) == (1, 2) else f"indian{low}" if low == high else f"{high}{low}"
    return PLAIN.action_names.index(f"claim:{name}")


TRUTH = np.eye(ACTIONS)[[[best_claim(*sorted((one, other))) for one in range(1, 7)] for other in range(1, 7)]]


class Rival(kostky.Agent):
    """Opens a chain with the truth, or with the truth about dice that it does not hold."""

    def action_weights(self, observations, masks):
        seen = PLAIN.features(observations)
        opens = (seen["judging"] == 0) & (seen["to_beat_rank"] == 0)
        claims = TRUTH[seen["low_die"] - 1, seen["high_die"] - 1] if self.name == "honest" else TRUTH.mean((0, 1))
        return np.where(opens[:, None], claims, USUAL.probabilities(observations, masks))


class Learner(kostky.Agent):
    def __init__(self, game):
        super().__init__(game, "learner")
        self.usual = kostky.make_agent(USUAL, game)
        self.points = np.zeros((ACTIONS, 3, 2))  # by claim, reputation, and whether it doubted
        self.tries = np.full(self.points.shape, 1e-9)

    def situation(self, observations):
        """Return the rows that judge a first claim, the claim, and -1, 0 or 1 for the rival's reputation."""
        seen, reputation = self.game.features(observations), np.zeros(len(observations), int)
        for ago in range(1, self.game.options["history"] + 1):
            opened = seen[f"past_believed_{ago}"] == 0
            reputation += opened * (seen[f"shown_true_{ago}_next1"] - seen[f"shown_false_{ago}_next1"])
        return (seen["judging"] == 1) & (seen["to_beat_rank"] == 0), seen["claim_rank"], np.sign(reputation)

    def action_weights(self, observations, masks):
        judges, claim, reputation = self.situation(observations)
        best = np.eye(ACTIONS)[BELIEVE + (self.points / self.tries)[claim, reputation].argmax(1)]
        usual = self.usual.probabilities(observations, masks)
        return np.where(judges[:, None], best, usual)

    def train(self, envs, steps, rng):
        observations, info = envs.reset(seed=0)
        pending = np.full(envs.num_envs, -1)  # the cell of the table that waits for the duel's point
        for _ in range(steps):
            odds = self.probabilities(observations, info["action_mask"])
            judges, claim, reputation = self.situation(observations)
            doubts = rng.integers(2, size=envs.num_envs)
            pending[judges] = np.ravel_multi_index((claim, reputation % 3, doubts), self.points.shape)[judges]
            before = self.game.features(observations)["score"]
            observations, *_, info = envs.step(np.where(judges, BELIEVE + doubts, rng.multinomial(1, odds).argmax(1)))
            point = self.game.features(observations)["score"] - before
            settled = (point != 0) & (pending >= 0)
            np.add.at(self.points.reshape(-1), pending[settled], point[settled])
            np.add.at(self.tries.reshape(-1), pending[settled], 1)
            pending[settled] = -1


rival = kostky.mixture([Rival(PLAIN, "honest"), Rival(PLAIN, "bluffer")])
for history in 0, 4:
    envs = gymnasium.make_vec("kostky/Machacek-v0", 512, opponent=rival, history=history, **OPTIONS)
    learner = Learner(kostky.make_game(PLAIN, history=history))
    learner.train(envs, 300, np.random.default_rng(0))
    result = kostky.evaluate(learner.game, learner, rival, games=4000, luck=False, regret=False, exact=False)
    print(f"history={history}: wins {result.win_share:.1%} ({result.win_share_low:.1%} to {result.win_share_high:.1%})")
