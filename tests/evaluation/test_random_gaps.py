import pytest

import kostky
from kostky.evaluation import random_gaps, suite


def test_the_stored_gaps_are_of_the_suites_tasks_and_dice():
    tasks = [task.game for task in suite.TASKS.values()]
    assert all(kostky.make_game(name, **options) in tasks for name, options, _ in random_gaps.STORED)
    assert suite.SCHEDULE._replace(games=1_000) == random_gaps.SCHEDULE


def test_a_variant_is_measured_and_not_looked_up():
    game = kostky.make_game("deset_tisic", target=1000)
    assert random_gaps.random_gap(game).mean == pytest.approx(kostky.gap(game, "random", games=2000).mean, abs=0.05)


@pytest.mark.integration  # the solves take minutes
@pytest.mark.parametrize(("name", "options"), [stored[:2] for stored in random_gaps.STORED])
def test_a_stored_gap_is_the_measured_one(name, options):
    game = kostky.make_game(name, **options)
    assert dict(random_gaps.random_gap(game)) == pytest.approx(dict(random_gaps.measured_random_gap(game)), abs=1e-9)
