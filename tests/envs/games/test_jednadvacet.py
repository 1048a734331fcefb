import pytest
from support import legal, play

import kostky

TO_18 = ("throw:3", [6, 6, 6], "throw:1", [2])


def test_throws_add_up_and_the_exact_total_wins():
    state = play("jednadvacet", *TO_18, "throw:2", [1, 2])
    assert (state.scores, state.returns) == ((21, 2), (1, -1))


@pytest.mark.parametrize(
    ("overshoot", "total", "over"), [("void", 18, False), ("restart", 0, False), ("wins", 22, True)]
)
def test_overshooting(overshoot, total, over):
    state = play("jednadvacet", *TO_18, "throw:1", [4], overshoot=overshoot)
    assert (state.scores, state.is_over) == ((total, 2), over)


def test_without_accumulating_one_throw_must_do_it_and_totals_stay_0():
    state = play("jednadvacet", *TO_18, "throw:1", [3], "throw:4", [4, 5, 6, 6], accumulate=False)
    assert (state.scores, state.returns) == ((0, 0), (-1, 1))
    assert not play("jednadvacet", "throw:4", [6] * 4, accumulate=False).is_over
    assert play("jednadvacet", "throw:4", [6] * 4, accumulate=False, overshoot="wins").is_over


def test_max_dice_limits_the_choice_and_the_target_of_a_single_throw():
    assert legal(play("jednadvacet", max_dice=2)) == {"throw:1", "throw:2"}
    assert not play("jednadvacet", max_dice=3, accumulate=False, target=18).is_over
    with pytest.raises(ValueError, match="from 1 to 18"):
        kostky.make_game("jednadvacet", max_dice=3, accumulate=False, target=19)


@pytest.mark.parametrize(
    ("options", "dice"),
    [
        ({}, 6),
        ({"max_dice": 4}, 4),
        ({"target": 6}, 1),
        ({"target": 10}, 2),
        ({"target": 10, "accumulate": False}, 3),
        ({"target": 1, "overshoot": "wins"}, 6),
    ],
)
def test_the_heuristic_fits_the_handful_to_the_gap(options, dice):
    state = play("jednadvacet", **options)
    chances = kostky.make_agent("heuristic", state.game).probabilities([state.observation()], [state.action_mask()])
    assert chances[0, dice - 1] == 1
