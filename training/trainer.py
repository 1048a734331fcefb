"""What `train` asks of an algorithm, and how a `Learner` gives it. own_algorithm.py adapts a user's function."""

from typing import Protocol

from ..agents.learned.agent import LearnedAgent
from ..agents.learned.network import Arrays
from ..envs.support.errors import Refusal
from ..envs.support.run_files import CHECKPOINT_FILE
from .algorithms import make_learner
from .named_agents import learned_init, opponent_of
from .recorder import Recorder
from .run import Run


class Trainer(Protocol):
    """Making one refuses all that can be refused, and writes nothing."""

    def restore(self, state: Arrays) -> LearnedAgent | None:
        """Take up the state that was last recorded, and return its agent, if it holds one."""

    def train(self, recorder: Recorder) -> None:
        """Learn to the end of the run, and record each checkpoint."""


class LearnerTrainer:
    """Learns for a stretch at a time."""

    def __init__(self, run: Run) -> None:
        config = self._config = run.config
        self._learner = make_learner(config, opponent_of(config, run.objects))
        if config.init is None or (run.folder / CHECKPOINT_FILE).exists():
            return
        if not hasattr(self._learner, "start_from"):
            raise Refusal(f"{config.algorithm} cannot start from a saved agent, so it takes no init.")
        if not (saved := learned_init(config, run.objects)):
            raise Refusal(
                f"init must be a learned agent, such as a run's folder or an agent file, not {config.init!r}."
            )
        self._learner.start_from(saved)

    def restore(self, state: Arrays) -> LearnedAgent:
        self._learner.restore(state)
        return self._learner.agent()

    def train(self, recorder: Recorder) -> None:
        config, learner = self._config, self._learner
        recorder.start_at(learner.steps + 1)
        for checkpoint in range(1, config.checkpoints + 1):
            until = config.settings.steps * checkpoint // config.checkpoints
            if config.spent(learner.steps, self._decisions) < until:
                diagnostics = learner.learn(until, recorder.advance)
                with recorder.not_learning():
                    agent, state = learner.agent(), learner.save()
                    recorder.record(
                        learner.steps, self._decisions, agent, figures={}, diagnostics=diagnostics, state=state
                    )

    @property
    def _decisions(self) -> int | None:
        return getattr(self._learner, "decisions", self._learner.steps)
