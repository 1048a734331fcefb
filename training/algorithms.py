"""The one registry of algorithms."""

import importlib
import re
from typing import Any, NamedTuple

from ..envs.support.errors import needs_extra, one_of
from .learners.learner import Learner


class Algorithm(NamedTuple):
    section: str  # the field of `Config` with its settings
    learner: str  # module:class in learners/, imported only when it is to run


ALGORITHMS = {
    "maskable_ppo": Algorithm("ppo", "sb3.learners:MaskablePPOLearner"),
    "ppo": Algorithm("ppo", "sb3.learners:PPOLearner"),
    "a2c": Algorithm("a2c", "sb3.learners:A2CLearner"),
    "dqn": Algorithm("dqn", "sb3.learners:DQNLearner"),
    "lookahead": Algorithm("lookahead", "lookahead.learner:LookaheadLearner"),
}


def find_algorithm(name: Any) -> str:
    """Also take SB3's spelling, such as MaskablePPO."""
    spellings = {known.replace("_", ""): known for known in ALGORITHMS}
    return one_of("algorithm", spellings.get(re.sub("[-_ ]", "", str(name).lower()), name), ALGORITHMS)


def make_learner(config: Any) -> Learner:
    module, name = ALGORITHMS[config.algorithm].learner.split(":")
    with needs_extra("train"):
        learner: Learner = getattr(importlib.import_module(f".learners.{module}", __package__), name)(config)
    return learner
