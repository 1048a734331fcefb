"""An object with `act` may keep state through an episode."""

import gymnasium
import numpy as np
import pytest

import kostky

THROW = 0


class Diarist:
    def __init__(self, diaries):
        self.diaries, self.rounds = diaries, []

    def new_episode(self):
        self.diaries.append(Diarist(self.diaries))
        return self.diaries[-1]

    def act(self, state, rng):
        self.rounds.append((state.seat, int(state.record.rounds_played)))
        return np.array(THROW)


def test_each_seat_of_each_episode_gets_an_object_of_its_own():
    diaries = []
    envs = gymnasium.make_vec("kostky/Mary-v0", 3, players=3, seat=0, opponent=Diarist(diaries))
    envs.reset(seed=0)
    for _ in range(13):  # two games of six rounds, and the step between them
        envs.step(np.full(3, THROW))
    expected = [[(seat, number) for number in range(6)] for seat in (1, 2)] * 6
    assert sorted(diary.rounds for diary in diaries) == sorted(expected)


def test_new_episode_must_return_the_object():
    class Resetting(Diarist):
        def new_episode(self):
            self.rounds.clear()

    with pytest.raises(ValueError, match="must return a new object"):
        kostky.evaluate("mary", Resetting([]), games=2)
