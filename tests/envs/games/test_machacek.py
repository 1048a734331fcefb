import numpy as np
import pytest
from support import carry_on, legal, play

import kostky
from kostky.envs.scene import HIDDEN


def features(state, seat):
    return {name: int(value) for name, value in state.game.features(state.observation(seat)).items() if value}


def known_to(state, seat):
    return state.observation(seat).tolist(), state.information_state(seat), state.scene(seat), str(state)


@pytest.mark.parametrize(
    ("dice", "true_claims"),
    [
        ([1, 3], {"13", "31"}),
        ([4, 4], {"44", "indian4"}),
        ([5, 5], {"55", "indian5"}),
        ([1, 2], {"12", "21", "machacek"}),
        ([5, 6], {"56", "65"}),
    ],
)
def test_only_matching_claims_survive_a_doubt(dice, true_claims):
    for action in legal(play("machacek", dice)):
        expected = (1, -1) if action.removeprefix("claim:") in true_claims else (-1, 1)
        assert play("machacek", dice, action, "doubt").scores == expected


def test_a_believer_throws_and_must_claim_more():
    state = play("machacek", [1, 3], "claim:66")
    assert (state.seat, legal(state)) == (1, {"believe", "doubt"})
    carry_on(state, "believe", [2, 4])
    assert (state.seat, legal(state)) == (1, {"claim:machacek", *(f"claim:indian{face}" for face in range(1, 7))})


@pytest.mark.parametrize(("dice", "scores"), [([1, 2], (0, -1, 1)), ([6, 6], (0, 1, -1))])
def test_machacek_on_machacek(dice, scores):
    state = play("machacek", [1, 3], "claim:31", "believe", [3, 4], "claim:machacek", "believe", players=3)
    assert not state.game.rules.secrets.is_private(state.record, state.game.settings)
    assert carry_on(state, dice).scores == scores


@pytest.mark.parametrize(("starter", "seat"), [("winner", 1), ("loser", 0)])
def test_who_opens_the_next_chain(starter, seat):
    state = play("machacek", [1, 3], "claim:66", "doubt", starter=starter)
    assert (state.seat, state.dice_to_throw) == (seat, 2)


def test_the_target_ends_the_game():
    duel = [1, 3], "claim:31", "doubt"
    assert not play("machacek", *duel, target=2, players=3).is_over
    assert play("machacek", *duel, *duel, target=2, players=3).returns == (1, -0.5, -0.5)


def test_direction_turns_round():
    state, judges = play("machacek", players=4, reverse_every=2), []
    for _ in range(5):
        judges.append(carry_on(state, [1, 3], "claim:31").seat)
        state.apply("doubt")
    assert judges == [1, 1, 3, 3, 1]


def test_a_total_below_minus_the_target_is_observed_in_full():
    beat_judge, lose_to_judge = ([1, 3], "claim:31", "doubt"), ([1, 3], "claim:66", "doubt")
    state = play("machacek", *beat_judge, *lose_to_judge * 2, players=3, target=2, starter="loser")
    assert state.scores == (1, -3, 2)
    assert features(state, 1)["score"] == -3


def test_each_seat_sees_the_claims_and_only_the_holder_the_dice():
    state = play("machacek", [3], [1], "claim:31", "believe", [5], [2], "claim:54", players=3, open_die=True)
    public = {"judging": 1, "claim_rank": 28, "claim_54": 1, "to_beat_rank": 13, "to_beat_31": 1}
    public |= {"open_face": 5, "open_5": 1}
    assert features(state, 0) == public | {"holds_dice_next1": 1}
    assert features(state, 1) == public | {"holds_dice": 1, "low_die": 2, "high_die": 5, "hand_25": 1}
    assert features(state, 2) == public | {"holds_dice_next2": 1}
    assert [state.scene(seat).dice[-1].faces for seat in (None, 1, 2)] == [(5, HIDDEN), (2, 5), (5, HIDDEN)]


def test_a_claimant_sees_nothing_of_the_chain_but_the_claim_to_beat():
    short = play("machacek", [1, 1], "claim:41", "believe", [2, 5])
    long = play("machacek", [6, 6], "claim:12", "believe", [3, 4], "claim:13", "believe", [2, 2], "claim:41")
    carry_on(long, "believe", [2, 5])
    assert features(short, 1) == features(long, 1)
    assert short.information_state(1) != long.information_state(1)


@pytest.mark.parametrize("open_die", [False, True])
def test_a_seat_recalls_its_own_dice_and_the_open_ones(open_die):
    def chain(first, second):
        throws = ([[first], [second]], [[2], [6]]) if open_die else ([[first, second]], [[2, 6]])
        return play("machacek", *throws[0], "claim:31", "believe", *throws[1], "claim:62", open_die=open_die)

    assert chain(1, 3).information_state(0) != chain(1, 4).information_state(0)
    assert known_to(chain(1, 3), 1) == known_to(chain(1, 4), 1)
    assert (chain(1, 3).information_state(1) != chain(4, 3).information_state(1)) == open_die


@pytest.mark.parametrize("options", [{}, {"open_die": True}, {"players": 4, "open_die": True, "reverse_every": 1}])
def test_hidden_dice_change_nothing_for_other_seats(options):
    game, rng, differing = kostky.make_game("machacek", **options), np.random.default_rng(0), 0
    agent = kostky.make_agent("heuristic", game)
    for viewer in list(range(game.players)) * 12:
        state, twin = game.new_state(), game.new_state()
        while not any(state.scores):
            assert known_to(state, viewer) == known_to(twin, viewer) == known_to(state.resample(viewer, rng), viewer)
            assert state.action_mask().tolist() == twin.action_mask().tolist()
            differing += state.key() != twin.key()
            if not state.dice_to_throw:
                action = agent.act(state, rng)
                state.apply(action)
                twin.apply(action)
            elif state.seat != viewer and game.rules.secrets.is_private(state.record, game.settings):
                state.throw(rng)
                twin.throw(rng)
            else:
                twin.land(state.throw(rng))
    assert differing > 20


def test_resampling_draws_all_hidden_dice_afresh():
    state = play("machacek", [3], [1], "claim:31", "believe", [5], [2], "claim:54", players=3, open_die=True)
    rng = np.random.default_rng(0)
    copies = [state.resample(2, rng) for _ in range(100)]
    assert {copy.scene(1).dice[-1].faces for copy in copies} == {tuple(sorted((5, face))) for face in range(1, 7)}
    assert len({copy.information_state(0) for copy in copies}) == 6


def test_the_heuristic_bluffs_and_doubts_at_random():
    def probabilities(*script):
        state = play("machacek", *script)
        agent = kostky.make_agent("heuristic", state.game)
        row = agent.probabilities([state.observation()], [state.action_mask()])[0]
        return {name: chance for name, chance in zip(state.game.action_names, row, strict=True) if chance}

    assert probabilities([1, 3], "claim:31", "believe", [4, 6]) == {"claim:64": 1}
    assert set(probabilities([1, 3], "claim:54", "believe", [1, 4])) == {f"claim:6{face}" for face in range(1, 5)}
    assert set(probabilities([1, 3], "claim:64")) == {"believe", "doubt"}


@pytest.mark.parametrize("options", [{}, {"players": 5, "open_die": True, "starter": "loser"}])
def test_the_heuristic_beats_random(options):
    game = kostky.make_game("machacek", target=3, **options)
    assert kostky.evaluate(game, "heuristic", "random", games=500, luck=False, regret=False, exact=False).low > 0.2
