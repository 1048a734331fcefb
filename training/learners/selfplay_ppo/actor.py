"""PPO's actor: drawing actions, and the gradient of its loss. Only legal actions cost time, and forced moves none."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy import float32, uint64

from ....agents.learned.network import Floats32
from ....envs.jit import Kernel, rule
from .exponential import exp
from .network import BLOCK, Network, SparseMLP, backward, bind, collect_gradients, copy_parameters, forward
from .rollout import Rollout
from .sparse import Rows, SparseInputs, SparseRows, entries


class _Policy(NamedTuple):
    """Room for a block's policy: an entry for each legal action, a row after another. Weights are not normalised."""

    weights: Floats32
    log_weights: Floats32
    choices: Rows  # and for the rows that have two legal actions or more


class _Loss(NamedTuple):
    unit: float32  # of the advantages
    clip_range: float32
    ent_coef: float32
    barrier: float32
    magnet: float32


class Actor(SparseMLP):
    def __init__(self, inputs: SparseInputs, rollout: Rollout, widths: Sequence[int], seed: int) -> None:
        """It sees the first view of each row. The last of the `widths` is the number of actions."""
        super().__init__(inputs, 1, widths, seed)
        weights, log_weights = np.zeros((2, BLOCK * widths[-1]), float32)
        policy = _Policy(weights, log_weights, np.zeros(len(rollout.actions), np.int64))
        self._act = bind(_ACT, self.network, rollout, policy)
        self._attract = bind(_ATTRACT, self.network, rollout, policy)
        self._find_gradients = bind(_FIND_GRADIENTS, self.network, rollout, policy)

    def act(self, rows: Rows, rng: np.random.Generator) -> None:
        """Fill in the actions of these consecutive rows, and their probabilities."""
        self._act(rows, rng.random(len(rows), float32))

    def attract(self, rows: Rows) -> None:
        """Become the magnet of these rows, in place of the uniform policy."""
        self._attract(rows)

    def learn(
        self,
        rows: Rows,
        ent_coef: float,
        clip_range: float,
        learning_rate: float,
        unit: float = 1,
        barrier: float = 0,
        magnet: float = 0,
    ) -> float:
        """Take a step on these rows, with their advantages counted in `unit`. Return their mean entropy."""
        entropy: float = self._find_gradients(rows, _Loss(*map(float32, (unit, clip_range, ent_coef, barrier, magnet))))
        self.descend(learning_rate)
        return entropy


def _act(network: Network, rollout: Rollout, policy: _Policy, rows: Rows, uniforms: Floats32) -> None:
    legal, choices = rollout.legal, policy.choices[: _list_choices(rollout.legal, rows, policy.choices)]
    for row in rows:
        rollout.actions[row] = legal.columns[legal.starts[row]]
    copy_parameters(network)
    for first in range(0, len(choices), BLOCK):
        block, end = choices[first : first + BLOCK], uint64(0)
        forward(network, block)
        _softmax(network.outputs, legal, block, policy)
        for row in block:
            start, end, total = end, end + uint64(len(entries(legal, row, 1))), float32(0)
            for entry in range(start, end):
                total += policy.weights[entry]
            chosen, so_far, drawn = uint64(0), float32(0), (float32(1) - uniforms[row - rows[0]]) * total
            for entry in range(start, end):
                so_far += policy.weights[entry]
                chosen += uint64(so_far < drawn)
            rollout.actions[row] = legal.columns[legal.starts[row] + chosen]
            rollout.probabilities[row] = policy.weights[start + chosen] / total


def _attract(network: Network, rollout: Rollout, policy: _Policy, rows: Rows) -> None:
    legal, choices = rollout.legal, policy.choices[: _list_choices(rollout.legal, rows, policy.choices)]
    copy_parameters(network)
    for first in range(0, len(choices), BLOCK):
        block = choices[first : first + BLOCK]
        forward(network, block)
        for index, row in enumerate(block):
            for entry in entries(legal, row, 1):
                legal.values[0, entry] = network.outputs[index, legal.columns[entry]]


def _find_gradients(network: Network, rollout: Rollout, policy: _Policy, rows: Rows, loss: _Loss) -> float:
    """Return the mean entropy. For the policy p and the magnet m, the loss is minus the mean over the rows of

    clipped objective + ent_coef * entropy(p) + barrier * mean of log p(action) - magnet * KL(p, m)
    """
    legal, choices = rollout.legal, policy.choices[: _list_choices(rollout.legal, rows, policy.choices)]
    outputs, share, entropies = network.outputs, float32(1 / len(rows)), 0.0
    copy_parameters(network)
    for first in range(0, len(choices), BLOCK):
        block, end, totals = choices[first : first + BLOCK], uint64(0), 1.0
        forward(network, block)
        _softmax(outputs, legal, block, policy)
        outputs.fill(0)  # from here on, the gradient by the logits
        for index, row in enumerate(block):
            action, advantage = rollout.actions[row], rollout.advantages[row, 0] / loss.unit
            start, end = end, end + uint64(len(entries(legal, row, 1)))
            actions, magnet_logits = legal.columns[legal.starts[row] :], legal.values[0, legal.starts[row] :]
            taken = start
            total = mean_log = mean_magnet = float32(0)
            for entry in range(start, end):
                total += policy.weights[entry]
                mean_log += policy.weights[entry] * policy.log_weights[entry]
                mean_magnet += policy.weights[entry] * magnet_logits[entry - start]
                taken += uint64(actions[entry - start] < action)
            mean_log, mean_magnet = mean_log / total, mean_magnet / total
            entropies, totals = entropies - float(mean_log), totals * float(total)  # an entropy: log(total) - mean_log

            ratio = policy.weights[taken] / (total * rollout.probabilities[row])
            unclipped = np.sign(advantage) * (ratio - float32(1)) < loss.clip_range
            surrogate = ratio * advantage * float32(unclipped)  # also the objective's gradient by the action's logprob
            scale, lift = share / total, share * loss.barrier / float32(end - start)
            for entry in range(start, end):
                pull = surrogate + loss.barrier + (loss.ent_coef + loss.magnet) * (policy.log_weights[entry] - mean_log)
                pull -= loss.magnet * (magnet_logits[entry - start] - mean_magnet)
                outputs[index, actions[entry - start]] = scale * policy.weights[entry] * pull - lift
            outputs[index, action] -= share * surrogate
        entropies += np.log(totals)
        backward(network, block)
    collect_gradients(network)
    return entropies / len(rows)


_ACT, _ATTRACT = Kernel(_act, _nrt=False), Kernel(_attract, _nrt=False)
_FIND_GRADIENTS = Kernel(_find_gradients, _nrt=False)


@rule
def _list_choices(legal: SparseRows, rows: Rows, choices: Rows) -> int:
    count = 0
    for row in rows:
        choices[uint64(count)] = row
        count += len(entries(legal, row, 1)) > 1
    return count


@rule
def _softmax(logits: Floats32, legal: SparseRows, rows: Rows, policy: _Policy) -> None:
    end = uint64(0)
    for index in range(len(rows)):
        highest = float32(-np.inf)
        for entry in entries(legal, rows[index], 1):
            highest = max(highest, logits[index, legal.columns[entry]])
        for entry in entries(legal, rows[index], 1):
            policy.log_weights[end] = logits[index, legal.columns[entry]] - highest
            end += uint64(1)
    for entry in range(end):
        policy.weights[entry] = exp(policy.log_weights[entry])
