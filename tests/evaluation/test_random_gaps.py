import pytest

import kostky
from kostky.evaluation import random_gaps, suite


def test_the_random_agent_gets_the_suites_dice():
    assert suite.SCHEDULE._replace(games=1_000) == random_gaps.SCHEDULE


@pytest.mark.parametrize("options", [{"target": 10}, {"target": 10, "players": 1}])
def test_a_gap_is_measured_once_for_each_variant(options, tmp_path, monkeypatch):
    monkeypatch.setenv("KOSTKY_CACHE", str(tmp_path))
    game, in_a_new_process = kostky.make_game("jednicka", **options), random_gaps.random_gap.__wrapped__
    measured = in_a_new_process(game)
    assert measured.mean == kostky.gap(game, "random").mean
    assert in_a_new_process(kostky.make_game(game, target=12)) != measured
    monkeypatch.delattr(random_gaps, "gap_of")
    assert in_a_new_process(game) == measured
