import pytest

import kostky
from kostky.agents.games.machacek import expert


@pytest.mark.parametrize(
    ("options", "share"),
    [
        *(({"players": players, "target": 1}, 0.5) for players in range(3, 9)),
        ({"players": 3, "target": 3}, 0.1),
        ({"players": 4, "target": 2}, 0.1),
        ({"players": 3, "target": 1, "open_die": True}, 0.1),
        ({"players": 3, "target": 7}, 0.6),  # the first that is played alike at all totals
    ],
    ids=str,
)
def test_the_expert_is_less_exploitable_than_the_heuristic(options, share):
    game = kostky.make_game("machacek", **options)
    assert kostky.exploitability(game, "expert") < share * kostky.exploitability(game, "heuristic")


@pytest.mark.parametrize(
    "options",
    [{"players": 5, "target": 2}, {"players": 4, "target": 2, "starter": "loser", "reverse_every": 1}],
    ids=str,
)
def test_so_is_the_play_of_large_tables_at_one_small_enough_to_score(options, monkeypatch):
    monkeypatch.setattr(expert, "_LONGEST_SEARCHED", 0)
    game = kostky.make_game("machacek", **options)
    assert kostky.exploitability(game, expert.LadderExpert(game)) < 0.6 * kostky.exploitability(game, "heuristic")
