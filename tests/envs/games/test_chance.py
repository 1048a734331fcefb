"""The seven games of pure chance."""

from functools import cache

import numpy as np
import pytest
from support import carry_on, legal, play

import kostky

SCORE_GAMES = ["modre_oci", "dvojice_a_trojice", "suda_nebo_licha", "nasobek", "mary"]
RACES = {"zlate_stoleti": {"target": 30}, "veska": {"parts": 2}}


def solo_value(name, agent, **options):
    """Return an agent's exact expected score, from the whole tree of a solo score game."""
    game = kostky.make_game(name, players=1, **options)
    agent, states = kostky.make_agent(agent, game), {}

    def value(state):
        states[state.key()] = state
        return value_of(state.key())

    @cache
    def value_of(key):
        state = states[key]
        if state.is_over:
            return state.scores[0]
        if state.dice_to_throw:
            return sum(chance * value(carry_on(state.copy(), dice)) for dice, chance in state.outcomes())
        chances = agent.probabilities([state.observation()], [state.action_mask()])[0]
        return sum(p * value(carry_on(state.copy(), a)) for a, p in zip(game.action_names, chances, strict=True) if p)

    return value(game.new_state())


@pytest.mark.parametrize(
    ("name", "options", "dice", "points"),
    [
        ("modre_oci", {}, [2, 3, 6], 8),
        ("modre_oci", {}, [1, 3, 5], 0),
        ("dvojice_a_trojice", {}, [4, 4, 1], 8),
        ("dvojice_a_trojice", {}, [2, 2, 2], 6),
        ("dvojice_a_trojice", {}, [4, 5, 6], 0),
        ("suda_nebo_licha", {}, [2, 6], 8),
        ("suda_nebo_licha", {}, [3, 5], 0),
        ("suda_nebo_licha", {"parity": "odd"}, [3, 5], 8),
        ("suda_nebo_licha", {"parity": "odd"}, [3, 4], 0),
        ("nasobek", {}, [3, 5], 15),
        ("zlate_stoleti", {}, [3, 5], 8),
        ("zlate_stoleti", {}, [5, 5], 25),
        ("zlate_stoleti", {}, [1, 1], 1),
        ("zlate_stoleti", {"doubles": "twice"}, [5, 5], 20),
    ],
)
def test_a_throw_scores_and_passes_the_turn(name, options, dice, points):
    state = play(name, "throw", dice, **options)
    assert (state.scores, state.seat, legal(state)) == ((points, 0), 1, {"throw"})


def test_a_perfect_game_of_mary_makes_21_and_a_face_counts_only_in_its_round():
    script = [event for k in range(1, 7) for event in ("throw", [k], "throw", [4])]
    assert not play("mary", *script[:-1]).is_over
    state = play("mary", *script)
    assert (state.scores, state.returns) == ((21, 4), (1, -1))


def test_equal_totals_share_the_win():
    state = play("nasobek", "throw", [2, 6], "throw", [1, 1], "throw", [3, 4], players=3)
    assert state.returns == (0.25, -0.5, 0.25)


def test_a_race_ends_before_the_round_does():
    state = play("zlate_stoleti", "throw", [6, 6], target=30)
    assert (state.scores, state.returns) == ((36, 0), (1, -1))


def test_veska_numbers_may_repeat_and_only_ones_own_draws():
    state = play("veska", "choose:3", "choose:3", players=3)
    assert (state.seat, legal(state)) == (2, {f"choose:{number}" for number in range(1, 7)})
    assert carry_on(state, "choose:5", "throw", [3], "throw", [5], "throw", [5]).scores == (1, 0, 1)


def test_choosing_a_number_is_not_a_turn():
    assert play("veska", "choose:2", "throw", [1], "throw", [2], players=1, parts=1).returns == (-2,)


def test_the_louse_grows_a_part_with_each_hit():
    state = play("veska", "choose:2", players=1)
    lice = [carry_on(state, "throw", [2]).scene().panels[0].drawing for _ in range(11)]
    assert [len(louse.strokes) for louse in lice] == list(range(1, 12))
    assert (lice[2].name, lice[-1].name) == ("body, head, eye", "body, head, 2 eyes, 6 legs, tail")
    assert state.is_over


def test_a_token_holder_is_asked_after_every_throw_until_the_tokens_are_gone():
    state = play("nasobek", "throw", [1, 2], rerolls=2, rounds=2)
    assert (state.scores, legal(state)) == ((0, 0), {"accept", "reroll"})
    assert carry_on(state, "reroll", [2, 2], "accept", "throw", [6, 6], "accept").scores == (4, 36)
    carry_on(state, "throw", [5, 5], "reroll", [1, 1])
    assert (state.scores, state.seat, legal(state)) == ((5, 36), 1, {"throw"})


def test_throws_of_equal_worth_share_a_key():
    first, second, other = (play("nasobek", "throw", dice, rerolls=1).key() for dice in ([2, 6], [3, 4], [3, 5]))
    assert first == second != other


def test_the_view_tells_the_round_and_who_is_still_to_play():
    state = play("mary", *["throw", [6]] * 4, players=3)
    seen = state.game.features(state.observation())
    assert (seen["rounds_left"], seen["later_seats"]) == (5, 1)


@pytest.mark.parametrize(("name", "mean"), [*zip(SCORE_GAMES, [18, 9.625, 6, 12.25, 3.5], strict=True)])
def test_the_average_solo_score(name, mean):
    assert solo_value(name, "random") == pytest.approx(mean)


def test_the_solo_heuristic_rerolls_perfectly():
    assert solo_value("modre_oci", "heuristic", rerolls=2) == pytest.approx(23.2985254)
    # One token in Mary: with v the extra points it brings from the next round on, a miss in round k rerolls if k/6 > v.
    extra = 0
    for k in range(6, 0, -1):
        extra = extra / 6 + 5 / 6 * max(extra, k / 6)
    assert solo_value("mary", "heuristic", rerolls=1) == pytest.approx(3.5 + extra)


@pytest.mark.parametrize("name", [*SCORE_GAMES, *RACES])
def test_with_rerolls_the_heuristic_beats_random(name):
    game = kostky.make_game(name, rerolls=3, **RACES.get(name, {}))
    agent, batch = kostky.make_agent("heuristic", game), kostky.make_batch(game, size=1000, seed=0)
    own, returns, step = np.arange(1000) % 2, [], batch.reset()
    for _ in range(100):
        chosen = agent.probabilities(step.observations, step.masks).argmax(1)
        step = batch.step(np.where(step.seats == own, chosen, batch.sample_actions()))
        returns += step.rewards[np.arange(1000), own][step.terminated].tolist()
    assert np.mean(returns) > 5 / np.sqrt(len(returns))
