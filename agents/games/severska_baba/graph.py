"""The graph that every turn for two shares, whatever the totals, cut into strongly connected components.

Changes lead in circles, so a component is solved by sweeping it until its values stand still. It works on a list of
*operands*: first its inputs, which are values from earlier components, and then the values of its own nodes.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....envs.game import Game, make_game
from ....envs.limits import MAX_DICE, MAX_TARGET
from ....envs.support.errors import Refusal
from .moves import NONE, Moves, explore, start_keys
from .positions import ENDING_KEYS, Keys, states_of
from .stones import EFFECTS, NOTHING, SPEND_DEFENCE

# A node is worth the mean of its edges, their best, or the best of min(allow, max(block, yield)).
CHANCE, CHOICE, CONTESTED = range(3)
ENDING_NODES = len(ENDING_KEYS)  # the first nodes, each a component of its own
MOST_SWEEPS = 50  # of a component, which needs about ten; rounding could keep its last digit moving for ever

Indexes = NDArray[np.uint32]


class Graph(NamedTuple):
    """A `first_` array has one more entry, for the end of the last."""

    first_nodes: Indexes  # by component
    first_inputs: Indexes  # by component
    sources: Indexes  # by input: a node
    effects: NDArray[np.uint8]  # by input: what happens to the stones on the way there
    components: Indexes  # by node
    kinds: NDArray[np.uint8]  # by node
    first_edges: Indexes  # by node
    targets: NDArray[np.uint16]  # by edge: an operand
    blocked: NDArray[np.uint16]  # by edge: the operand after an interrupt and a block, or else the target
    yielded: NDArray[np.uint16]  # by edge: likewise, with no block
    probabilities: NDArray[np.float32]  # by edge


class Turn(NamedTuple):
    graph: Graph
    keys: Keys  # ascending
    nodes: NDArray[np.int64]  # by key
    starts: NDArray[np.int64]  # nodes, by the rival's attack stones and the withheld dice
    needed: int  # perfect play keeps to the first so many components
    most_operands: int

    def find(self, keys: Keys) -> NDArray[np.int64]:
        places = np.searchsorted(self.keys, keys)
        if (self.keys.take(places, mode="clip") != keys).any():
            raise Refusal("These are not observations of this game and options: no turn leads to such dice.")
        return self.nodes[places]


def turn_of(game: Game) -> Turn:
    o = game.settings
    rules = {"scoring": o.scoring, "prophecy": o.prophecy, "completed_baba": o.completed_baba}
    return _turn(make_game(game.name, target=MAX_TARGET, **rules))


@lru_cache(4)
def _turn(game: Game) -> Turn:
    keys, moves = explore(game)
    contested = moves["yielded"] != NONE
    # A block leads where the change does, but with an attack stone less, which is the key before.
    ends = moves["child"], moves["child"] - contested, np.where(contested, moves["yielded"], moves["child"])
    parents, children = np.searchsorted(keys, moves["parent"]), np.searchsorted(keys, ends)
    starts = np.searchsorted(keys, start_keys(game))
    order, labels, needed = _ordered(game, keys, parents, children, starts)
    nodes = np.argsort(order)
    graph = _arranged(moves, nodes[parents], nodes[children], labels[order])
    operands = np.diff(graph.first_inputs) + np.diff(graph.first_nodes)
    return Turn(graph, keys, nodes, nodes[starts], int(graph.components[needed - 1]) + 1, int(operands.max()))


def _ordered(
    game: Game, keys: Keys, parents: NDArray[Any], children: NDArray[Any], starts: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any], int]:
    """Return the keys' order as nodes, the labels of their components, and how many nodes perfect play needs."""
    from scipy.sparse import csgraph, csr_array

    ends = np.tile(parents, len(children)), children.ravel()
    links = csr_array((np.ones(children.size), ends), shape=(len(keys), len(keys)))
    labels = csgraph.connected_components(links, connection="strong")[1]
    assert (labels[children] <= labels[parents]).all(), "a component is labelled after all that it leads to"

    parts = np.where(np.isfinite(csgraph.dijkstra(links, indices=starts.ravel(), min_only=True)), 1, 2)
    endings = np.searchsorted(keys, ENDING_KEYS)
    parts[endings], labels[endings] = 0, np.arange(-ENDING_NODES, 0)
    # A change uses up a NAUTHIZ, so in this order most values of a circle are fresh when they are needed.
    circling, ranks = np.bincount(labels + ENDING_NODES)[labels + ENDING_NODES] > 1, np.zeros(len(keys), int)
    states = states_of(game.machine, keys[circling])
    ranks[circling] = states["live"] * MAX_DICE + states["dice_to_throw"]
    return np.lexsort((ranks, labels, parts)), labels, int((parts < 2).sum())


def _arranged(moves: Moves, parents: NDArray[Any], children: NDArray[Any], labels: NDArray[Any]) -> Graph:
    count, edges = len(labels), np.argsort(parents, kind="stable")
    moves, parents, children = moves.take(edges), parents[edges], children[:, edges]
    components = np.cumsum(np.diff(labels, prepend=labels[0]) != 0)
    first_nodes = np.searchsorted(components, np.arange(components[-1] + 2))
    contested, owners = moves["yielded"] != NONE, components[parents]
    kinds = np.full(count, CHOICE)
    kinds[parents[moves["probability"] > 0]], kinds[parents[contested]] = CHANCE, CONTESTED

    effects = np.array([moves["effect"], np.where(contested, SPEND_DEFENCE, moves["effect"]), moves["effect"]])
    is_input, shape = components[children] != owners, (len(first_nodes), len(EFFECTS), count)
    assert (effects[~is_input] == NOTHING).all(), "no circle moves a stone"
    inputs, places = np.unique(np.ravel_multi_index((owners, effects, children), shape)[is_input], return_inverse=True)
    users, input_effects, sources = np.unravel_index(inputs, shape)
    first_inputs = np.searchsorted(users, np.arange(len(first_nodes)))
    operands = first_inputs[owners + 1] + children - first_nodes[owners]
    operands[is_input] = places
    targets, blocked, yielded = (operands - first_inputs[owners]).astype(np.uint16)
    return Graph(
        first_nodes=first_nodes.astype(np.uint32),
        first_inputs=first_inputs.astype(np.uint32),
        sources=sources.astype(np.uint32),
        effects=input_effects.astype(np.uint8),
        components=components.astype(np.uint32),
        kinds=kinds.astype(np.uint8),
        first_edges=np.searchsorted(parents, np.arange(count + 1)).astype(np.uint32),
        targets=targets,
        blocked=blocked,
        yielded=yielded,
        probabilities=moves["probability"].astype(np.float32),
    )
