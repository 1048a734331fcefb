"""`check_game` finds what a game's author may get wrong."""

from dataclasses import replace

import pytest

import kostky
from kostky.envs.games import jednicka, machacek


def observe_uncapped(s, o, seat, v):
    jednicka.observe(s, o, seat, v)
    v.turn_points = s.turn_points


def observe_no_totals(s, o, seat, v):
    v.turn_points = min(s.turn_points, o.target)


def throw_seven_dice(s, o, action):
    s.dice_to_throw = 7


def nothing_is_legal(s, o, mask):
    pass


def always_stop(v, o, mask, draw):
    return jednicka.STOP


def never_stop(v, o, mask, draw):
    return jednicka.THROW


def restore_nothing(v, o, s):
    pass


def cannot_compile(s, o, action):
    s.turn_pionts = 0


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"observe": observe_uncapped}, "`turn_points` leaves its bounds, 0 to 10"),
        ({"observe": observe_no_totals}, "two states that play differently look the same"),
        ({"act": throw_seven_dice}, "`dice_to_throw` is not from 0 to 6"),
        ({"legal": nothing_is_legal}, "no action is legal"),
        ({"heuristic": always_stop}, "the heuristic picks an illegal action"),
        ({"heuristic": never_stop}, "the heuristic has not finished"),
        ({"restore": restore_nothing}, "`restore` does not undo `observe`"),
        ({"act": cannot_compile}, r"(?s)cannot compile jednicka.{0,200}turn_pionts"),
    ],
)
def test_a_broken_game_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        kostky.check_game(kostky.Game(replace(jednicka.RULES, **changes), {"target": 10}), games=20)


def test_a_leak_is_found():
    leaky = replace(machacek.RULES, describe=lambda s, o, seat: machacek.describe(s, o, s.holder))
    with pytest.raises(ValueError, match=r"what is hidden from seat \d changes what it sees"):
        kostky.check_game(kostky.Game(leaky, {}), games=20)


@pytest.mark.parametrize(("name", "message"), [("Two Dice", "like two_dice_pig"), ("mezikozy", "mezi_kozy already")])
def test_a_bad_name_is_refused(name, message):
    with pytest.raises(ValueError, match=message):
        kostky.register_game(replace(jednicka.RULES, name=name))
