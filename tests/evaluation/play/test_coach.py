import pytest

import kostky
from kostky.evaluation.play.coach import Coach
from kostky.evaluation.play.replay import Replay


def coached(name, moves, **options):
    game = kostky.make_game(name, **options)
    replay, coach = Replay(game, ["person"] * game.players), Coach(game, [0])
    return coach, [comment for move in moves if (comment := coach.comment(replay.add(move)))]


def test_a_mistake_costs_what_the_better_move_was_worth():
    # A fresh throw averages 12.25. Rerolling the 2 is right, and accepting the 6 is not.
    coach, comments = coached("nasobek", ["throw", (1, 2), "reroll", (2, 3), "accept"], players=1, rerolls=2)
    assert comments == ["Coach: reroll was best, and accept cost 6.25 points."]
    assert coach.summary() == "Coach: seat 0 erred in 1 of 2 decisions; mean loss 3.12 points."


def test_between_two_players_the_cost_is_a_share_of_the_win():
    # With a target of 2 the first to throw wins 6 games of 7. Throwing on gives that to the rival 1 time in 6.
    coach, comments = coached("jednicka", ["throw", (4,), "throw"], target=2)
    assert comments == ["Coach: stop was best, and throw cost 14.3% of a win."]
    assert coach.results()[0]["mean_loss"] == pytest.approx(2 / 7)


def test_forced_moves_and_other_seats_are_not_judged():
    coach, comments = coached("jednicka", ["throw", (1,), "throw", (4,), "throw"], target=2)
    assert (comments, coach.summary()) == ([], "Coach: seat 0 had no choice to make.")


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("machacek", {}, "hidden information"),
        ("jednicka", {"players": 3}, "needs a solved game"),
        ("deset_tisic", {"target": 20_000}, "needs a solved game.*kostky solve"),
    ],
)
def test_there_is_no_coach_without_a_solution_at_hand(name, options, cause, tmp_path, monkeypatch):
    monkeypatch.setenv("KOSTKY_CACHE", str(tmp_path))
    with pytest.raises(ValueError, match=cause):
        coached(name, [], **options)
