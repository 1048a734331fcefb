"""A match that is valued after it is played gives the figures of one that is valued move by move."""

import numpy as np
import pytest
from random_play import random_states

import kostky
from kostky.agents.games.severska_baba import search, turn_cache
from kostky.agents.games.severska_baba.starts import blank_starts
from kostky.evaluation import match
from kostky.evaluation.backlog import Backlog, Moves


def test_moves_come_back_whole_and_by_group():
    game, rng = kostky.make_game("vrhcaby"), np.random.default_rng(0)
    states = random_states(game, 3)
    states["scores"][::2, 1] = rng.integers(-(2**31), 2**31, len(states[::2]))
    games, moves = 10**12 - np.arange(len(states)), rng.integers(-1, 924, len(states))
    states["scores"][: len(states) // 2, 1] = 0  # so that later moves need more room
    backlog = Backlog(game.model.state_dtype)
    for part in np.array_split(np.arange(len(states)), 5):
        backlog.add(Moves(games[part], states[part], moves[part]), states["turns"][part].astype(np.int64) % 3 * 7)
    found, order = list(backlog.emptied()), np.argsort(states["turns"] % 3, kind="stable")
    assert len(found) == 3 and not len(backlog)
    for columns, expected in zip(zip(*found, strict=True), (games, states, moves), strict=True):
        assert np.array_equal(np.concatenate(columns), expected[order])


@pytest.mark.parametrize(("name", "target"), [("severska_baba", 3), ("deset_tisic", 1000)])
@pytest.mark.parametrize("room", [2**30, 2000])
def test_the_backlog_changes_no_figure(name, target, room, monkeypatch):
    def figures():
        result = kostky.evaluate(kostky.make_game(name, target=target), "random", "heuristic", games=150, exact=False)
        regret = result.regret
        return [*dict(result.adjusted).values(), regret.per_game, regret.mistakes, *(m.cost for m in regret.worst)]

    monkeypatch.setattr(match, "_GAMES_AT_ONCE", 64)
    monkeypatch.setattr(match, "_BACKLOG_BYTES", room)
    later = figures()
    monkeypatch.setattr(match, "Backlog", lambda *_: None)
    monkeypatch.setattr(search, "MANY", np.inf)
    monkeypatch.setattr(turn_cache, "MANY", np.inf)
    assert later == pytest.approx(figures(), abs=1e-12)


@pytest.mark.parametrize("options", [{"target": 6}, {"target": 1, "scoring": "grouped", "skill": (0, 2)}])
def test_a_whole_turns_action_values_are_those_of_its_single_positions(options, monkeypatch):
    game, rng = kostky.make_game("severska_baba", **options), np.random.default_rng(0)
    values = rng.uniform(-1, 1, blank_starts(game)[:, 1:, 1:].shape)
    starts = blank_starts(game)
    starts[:, 1:, 1:] = values
    first = game.model.start(150)
    first["attack"][:, :2], first["defence"][:, :2] = rng.integers(4, size=(2, len(first), 2))
    first["seat"] = first["on_turn"] = 1
    states = random_states(game, starts=first)
    states = states.compress((states["turns"] == 0) & (states["dice_to_throw"] == 0) & (states["phase"] <= 3))
    whole = search.BabaSearch(game, starts).action_values(states)
    monkeypatch.setattr(search, "MANY", np.inf)
    monkeypatch.setattr(turn_cache, "MANY", np.inf)
    monkeypatch.setattr(turn_cache, "_MANY_ATTACK_STONES", 99)
    assert np.array_equal(whole, search.BabaSearch(game, starts).action_values(states), equal_nan=True)
