"""`State.text` tells all that a seat may know and nothing more, and a state shows itself in a notebook."""

import dataclasses
import re

import numpy as np
import pytest
from support import play
from variants import every_game

import kostky
from kostky.envs import catalog
from kostky.envs.game import Game

PIG = """\
Jednička (Pig), with players=2, target=100.
You are seat 1. Now: seat 1 to move.

Last throw: 3
Turn points: 3
Target: 100
Seat 0: total 4
Seat 1 (you): total 0

In detail, leaving out whatever is 0:
- turn points = 3 (Points of the turn in progress, capped at the target.)
- score of seat 0 = 4 (Banked total, capped at the target.)

Your legal moves:
- throw (Throw the die: 2 to 6 add to the turn's points, and a 1 loses them and ends the turn.)
- stop (Bank the turn's points, and end the turn.)"""


def walk(game, moves):
    state, rng = game.new_state(), np.random.default_rng(0)
    for _ in range(moves):
        yield state
        if state.is_over:
            state = game.new_state()
        elif state.dice_to_throw:
            state.throw(rng)
        else:
            state.apply(rng.choice(state.legal_actions()))


def bare(name, **options):
    """The game as a user might have written it, with no words of its own."""
    rules = kostky.make_game(name).rules
    secrets = rules.secrets and dataclasses.replace(rules.secrets, tell=None)
    return Game(dataclasses.replace(rules, describe=None, action_descriptions=(), secrets=secrets), options)


def test_a_worked_example():
    state = play("jednicka", "throw", [4], "stop", "throw", [3])
    assert state.text() == state.text(1) == PIG
    assert state.text(0).endswith("You have no move now.")
    with pytest.raises(ValueError, match="from 0 to 1"):
        state.text(2)


@every_game
def test_it_lists_the_legal_moves_and_each_is_described(name):
    game = kostky.make_game(name)
    assert len(game.action_descriptions) == len(game.action_names)
    assert all(description.endswith(".") for description in game.action_descriptions)
    for state in walk(game, 30):
        listed = re.findall(r"^- (\S+) \(", state.text().partition("Your legal moves:")[2], re.MULTILINE)
        assert listed == [game.action_names[action] for action in state.legal_actions()]


@pytest.mark.parametrize("make", [kostky.make_game, bare])
@pytest.mark.parametrize(
    ("name", "options"),
    [("machacek", {"players": 3}), ("machacek", {"open_die": True}), ("severska_baba", {"minigames": ["loki"]})],
)
def test_it_tells_all_that_a_seat_knows_and_no_secret(make, name, options):
    game, rng, meanings = make(name, **options), np.random.default_rng(0), {}
    for state in walk(game, 200):
        for seat in range(game.players):
            text, known = state.text(seat), state.information_state(seat)
            assert state.resample(seat, rng).text(seat) == text
            assert meanings.setdefault(text, known) == known


def test_a_seat_is_reminded_of_its_own_earlier_dice_only():
    state = play("machacek", [1, 4], "claim:53", "believe", [2, 6], "claim:62")
    assert "claimed 53, holding 1 and 4" in state.text(0) and "2 6" not in state.text(0)
    assert "1 and 4" not in state.text(1) and "Dice of seat 1: 2 6" in state.text(1)
    for public in state.text(kostky.ONLOOKER), state._repr_html_():
        assert not re.search("1 and 4|2 6|[⚀-⚅]", public)


def test_a_game_without_descriptions_has_its_actions_names(monkeypatch):
    game = bare("jednicka")
    assert game.action_descriptions == ("throw", "stop")
    assert game.new_state().text().endswith("Your legal moves:\n- throw")
    monkeypatch.setattr(catalog, "_registered", {})
    for wrong in ("Throw.",), {"throw": "Throw.", "stop": "Stop."}:
        with pytest.raises(ValueError, match="a tuple of 2 strings"):
            kostky.register_game(dataclasses.replace(game.rules, name="mine", action_descriptions=wrong))


def test_a_notebook_gets_the_dice_and_no_markup_of_a_users():
    assert "⚃" in play("jednicka", "throw", [4])._repr_html_()

    def describe(s, o, seat):
        tag = "<script>"
        return kostky.Scene((kostky.DiceRow(tag, (1,)),), (tag,), (kostky.Panel((tag,)),) * 2, ((tag, (tag, tag)),))

    rules = dataclasses.replace(kostky.make_game("jednicka").rules, title="<script>", describe=describe)
    html = Game(rules, {}).new_state()._repr_html_()
    assert "<script>" not in html and html.count("&lt;script&gt;") == 8
