import numpy as np
import pytest

import kostky
from kostky.envs.support.errors import Refusal
from kostky.training.loading import load_config


def test_without_distil_the_table_is_the_agent_and_a_file_holds_it(tmp_path):
    settings = {"algorithm": "equilibrium", "steps": 1_000_000, "distil": False, "checkpoints": 1, "strength_games": 2}
    agent = kostky.train("machacek_duel", out=tmp_path, overrides=settings).agent
    assert agent.kind == "table" and kostky.exploitability(agent.game, agent) < 0.04
    unknown, masks = np.ones((1, agent.game.model.features)), np.ones((1, agent.game.model.actions), bool)
    assert agent.probabilities(unknown, masks) == pytest.approx(masks / masks.size)
    arrays = agent.contents()[0]
    for name in arrays:
        with pytest.raises(ValueError):
            agent.rebuild(agent.game, "cut", arrays | {name: arrays[name][:-1]}, {})


@pytest.mark.parametrize(("overrides", "cause"), [({}, "needs distil"), ({"target": 1, "layers": 8}, "layers")])
def test_a_table_refuses_the_settings_of_a_network(overrides, cause):
    with pytest.raises(Refusal, match=cause):
        load_config("machacek_three", overrides | {"distil": False})
