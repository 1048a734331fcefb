"""The compiled actor and critic, against the network that agents play by and losses written out in numpy."""

import numpy as np
import pytest
from scipy.special import log_softmax, softmax

import kostky
from kostky.agents.learned.encoders import ObservationEncoder
from kostky.envs.jit import kernel
from kostky.training.learners.selfplay_ppo.actor import Actor
from kostky.training.learners.selfplay_ppo.critic import Critic
from kostky.training.learners.selfplay_ppo.exponential import exp
from kostky.training.learners.selfplay_ppo.rollout import Rollout, find_advantages, minibatches
from kostky.training.learners.selfplay_ppo.sparse import SparseInputs

ROWS = 150
SOME = np.random.default_rng(0).permutation(ROWS)[:77]  # no whole number of blocks
CASES = pytest.mark.parametrize(
    ("name", "encoding", "layers"),
    [
        ("jednicka", (0, 7), []),
        ("machacek", (0, 0), [64, 32]),
        ("machacek", (0, 4), [64, 32]),
        ("severska_baba", (8, 3), [128, 5]),
        ("vrhcaby", (0, 20), [70, 33]),
    ],
)


def filled(name, encoding, players=2):
    """Return inputs of two views and a rollout from random play, and the same as plain arrays."""
    batch = kostky.make_batch(name, size=ROWS, seed=0)
    steps = [batch.reset(), *(batch.step(batch.sample_actions()) for _ in range(12))]
    views, masks, model = [steps[-1].observations, steps[-2].observations], steps[-1].masks, batch.game.model
    one_hot, ramps = encoding
    inputs = SparseInputs(ObservationEncoder(batch.game, one_hot, 4, ramps=ramps), model.features, ROWS, views=2)
    rollout = Rollout.empty(ROWS, model.actions, players)
    for span in slice(0, 100), slice(100, ROWS):
        inputs.put(span.start, [view[span] for view in views])
        rollout.legal.put(span.start, [masks[span]])
    rollout.advantages[:] = np.random.default_rng(1).standard_normal((ROWS, players))
    encoded = [inputs.encoder(view)[:, :width] for view, width in zip(views, inputs.widths, strict=True)]
    return inputs, rollout, encoded, masks


def assert_gradients(network, inputs, loss):
    """Compare those last collected with the loss's slope along a random direction of each parameter."""

    def loss_at(parameters):
        outputs = inputs
        for index, (weight, bias) in enumerate(zip(parameters[::2], parameters[1::2], strict=True)):
            outputs = (outputs.clip(0) if index else outputs) @ weight.T + bias
        return loss(outputs)[SOME].mean()

    for index, gradient in enumerate(network._gradients):
        direction = np.random.default_rng(index).standard_normal(gradient.shape)
        ends = [[array.astype(float) for array in network.parameters] for _ in range(2)]
        ends[0][index] += 1e-8 * direction
        ends[1][index] -= 1e-8 * direction
        slope = (loss_at(ends[0]) - loss_at(ends[1])) / 2e-8
        assert (gradient * direction).sum() == pytest.approx(slope, rel=1e-3, abs=1e-6)


@CASES
def test_the_actors_gradient_is_that_of_the_regularised_objective(name, encoding, layers):
    inputs, rollout, (view, _), masks = filled(name, encoding)
    actor, rng = Actor(inputs, rollout, [*layers, masks.shape[1]], seed=0), np.random.default_rng(0)
    actor.act(np.arange(ROWS), rng)
    magnet = Actor(inputs, rollout, [*layers, masks.shape[1]], seed=1)
    magnet.attract(np.arange(ROWS))
    taken, advantages = (np.arange(ROWS), rollout.actions), rollout.advantages[:, 0] / 2

    def log_policy(logits):
        return log_softmax(np.where(masks, logits, -1e3), axis=1)

    def loss(logits):
        logs = log_policy(logits)
        ratio = np.exp(logs[taken]) / before
        clipped = np.minimum(ratio * advantages, ratio.clip(0.8, 1.2) * advantages)
        divergence = (np.exp(logs) * (logs - log_policy(magnet.frozen()(view)))).sum(1)
        return 0.1 * (np.exp(logs) * logs).sum(1) - 0.3 * logs.mean(1, where=masks) + 0.7 * divergence - clipped

    logs, choices = log_policy(actor.frozen()(view)), masks.sum(1) > 1
    assert masks[taken].all()
    assert rollout.probabilities[choices] == pytest.approx(np.exp(logs[taken])[choices], rel=1e-4)
    rollout.probabilities[:] = before = np.exp(logs[taken] + rng.normal(0, 0.3, ROWS))  # so that some are clipped
    for _ in range(2):  # a second pass must not add to the first
        entropy = actor.learn(SOME, ent_coef=0.1, clip_range=0.2, learning_rate=0, unit=2, barrier=0.3, magnet=0.7)
    assert entropy == pytest.approx(-(np.exp(logs) * logs).sum(1)[SOME].mean(), rel=1e-4)
    assert_gradients(actor, view, loss)


def test_actions_are_drawn_by_the_softmax_of_the_legal_ones():
    inputs, rollout, (view, _), masks = filled("severska_baba", (0, 20))
    actor, rng = Actor(inputs, rollout, [masks.shape[1]], seed=0), np.random.default_rng(0)
    counts = np.zeros(masks.shape)
    for _ in range(2000):
        actor.act(np.arange(ROWS), rng)
        counts[np.arange(ROWS), rollout.actions] += 1
    assert not counts[~masks].any()
    assert counts / 2000 == pytest.approx(softmax(np.where(masks, actor.frozen()(view), -1e3), axis=1), abs=0.045)


@CASES
@pytest.mark.parametrize("shares", [False, True])
def test_the_critics_gradient_is_that_of_its_loss(name, encoding, layers, shares):
    inputs, rollout, views, _ = filled(name, encoding, players=3)
    critic, both = Critic(inputs, rollout, [*layers, 3], seed=0, shares=shares), np.hstack(views)
    critic.evaluate(np.arange(ROWS))
    outputs = critic.frozen()(both)
    assert rollout.values == pytest.approx(1.5 * softmax(outputs, axis=1) - 0.5 if shares else outputs, abs=1e-5)

    rollout.advantages[:] -= rollout.advantages.mean(1, keepdims=True)  # what one seat gains, the others lose
    returns = rollout.values + rollout.advantages
    assert critic.learn(SOME, learning_rate=0) == pytest.approx(np.square(rollout.advantages[SOME]).mean(), rel=1e-4)
    if shares:
        assert_gradients(critic, both, lambda logits: -((returns + 0.5) * log_softmax(logits, axis=1)).sum(1))
    else:
        assert_gradients(critic, both, lambda values: np.square(values - returns).sum(1) / 2)


def test_advantages_of_a_worked_example():
    """One game for two: seat 0 acts, seat 1 acts and wins, and the next game is cut short after a step."""
    rollout = Rollout.empty(rows=4, actions=2, players=2)
    rollout.seats[:], rollout.values[:] = [0, 1, 0, 0], [[0.2, -0.2], [0.6, -0.6], [0.1, -0.1], [0.3, -0.3]]
    rollout.rewards[1], rollout.terminated[1], rollout.truncated[2] = [-1, 1], True, True
    find_advantages(rollout, 1, 0.5)
    assert rollout.advantages[:, 0] == pytest.approx([-(0.6 + 0.5 * 0.4) - 0.2, 1 - 0.6, 0, 0])
    assert rollout.advantages[:, 1] == pytest.approx(-rollout.advantages[:, 0])


@pytest.mark.parametrize(("rows", "size"), [(8192, 2048), (96, 64), (35, 8), (16, 100)])
def test_minibatches_hold_each_row_once(rows, size):
    found = minibatches(rows, size, np.random.default_rng(0))
    assert max(map(len, found)) <= size and len(found) == np.ceil(rows / size)
    assert sorted(np.concatenate(found)) == list(range(rows)) != list(np.concatenate(found))


@kernel
def exponentials(numbers):
    return np.array([exp(number) for number in numbers])


def test_the_exponential_is_close_and_always_finite():
    numbers = np.linspace(-60, 60, 10_001, dtype=np.float32)
    assert exponentials(numbers) == pytest.approx(np.exp(numbers.astype(float)), rel=1e-5, abs=0)
    low, high, one, neither = exponentials(np.float32([-np.inf, np.inf, 0, np.nan]))
    assert 0 < low < 1e-25 and 1e25 < high < 1e27 and one == 1 and np.isnan(neither)
