"""What happens at a checkpoint, whatever the algorithm: measure, log, save, show."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager

from ..agents.agent import Agent
from ..agents.learned.agent import LearnedAgent
from ..agents.learned.network import Arrays
from ..agents.lookup import make_agent
from ..agents.run_loaders import LOADERS
from ..agents.saving import stored_form
from ..envs.support.errors import Refusal, printable
from ..envs.support.progress import logger
from ..evaluation.gap import gap_of
from ..evaluation.match import Schedule, play_match
from ..evaluation.results.runs import has_victim, read_record
from ..evaluation.statistics.intervals import Estimate
from .checkpoints import save_checkpoint
from .config import Config
from .history import Entry, Measurement
from .named_agents import opponent_of
from .progress import Clock, Display
from .run import Run
from .tensorboard_log import TensorBoardLog

Figures = Mapping[str, float]
Callback = Callable[[Run], object]


class Stopped(BaseException):
    """A callback has stopped the run. It is no Exception, so that a user's algorithm does not catch it by mistake."""


class Recorder:
    def __init__(self, run: Run, clock: Clock, display: Display, callback: Callback | None = None) -> None:
        self.run, self._clock, self._display, self._callback = run, clock, display, callback
        self._log, self._has_warned = TensorBoardLog(run, 0), False
        is_exploiter = has_victim(read_record(run.folder))
        self._rival = opponent_of(run.config, run.objects) if is_exploiter else make_agent("heuristic", run.game)

    def start_at(self, steps: int) -> None:
        """Carry on after the checkpoints before these steps. The next one replaces any others."""
        earlier = self.run.history.before(steps)
        if earlier:
            self._clock.carry_on_from(earlier[-1].measurement)
        self._log = TensorBoardLog(self.run, earlier[-1].measurement.steps + 1 if earlier else 0)

    def advance(self, steps: int) -> None:
        self._display.advance(steps)

    def not_learning(self) -> AbstractContextManager[None]:
        """Making a checkpoint's agent, and recording it, belong in here."""
        return self._clock.not_learning()

    def record(
        self, steps: int, decisions: int | None, agent: Agent, *, figures: Figures, diagnostics: Figures, state: Arrays
    ) -> None:
        """`figures` go to both logs and `diagnostics` to TensorBoard. `state` is what a trainer needs to carry on."""
        config, clock, stored = self.run.config, self._clock, self._stored(agent)
        strength, gap = _strength(agent, self._rival, config), None
        seconds, cpu_seconds = round(clock.seconds(), 3), round(clock.cpu_seconds(), 3)
        if config.gap:
            with clock.stopped():
                gap = gap_of(agent, Schedule(config.gap_games, config.seed, purpose="gap"))
        measurement = Measurement(steps, seconds, strength.mean, strength.low, strength.high, cpu_seconds, decisions)
        entry = Entry(measurement, gap, figures, stored is not None)
        self._log.add(entry, {**figures, **diagnostics})
        save_checkpoint(self.run, entry, stored, state)
        self.run.take_agent(None if stored else agent)
        self._display.checkpoint(config.spent(steps, decisions))
        if self._callback and (verdict := self._callback(self.run)) is not None and not verdict:
            raise Stopped

    def _stored(self, agent: Agent) -> LearnedAgent | None:
        try:
            return stored_form(agent)
        except Refusal as cause:
            if not (self._has_warned or self.run.config.algorithm in LOADERS):
                self._has_warned = True
                logger.warning(f"{keeps_no_agent(self.run.config.algorithm)} {printable(str(cause))}")
            return None


def keeps_no_agent(algorithm: str) -> str:
    return (
        f"{algorithm} gave an agent that no file can hold, so its run keeps only the measurements. To keep the agent, "
        "save it in job.folder, and give register_algorithm a function load=."
    )


def _strength(agent: Agent, rival: Agent, config: Config) -> Estimate:
    """Every checkpoint is dealt the same dice, which neither training nor `evaluate` ever throws."""
    game = config.played
    agents = [make_agent(agent, game), *[rival] * (game.players - 1)]
    return play_match(game, agents, games=config.strength_games, seed=config.seed, purpose="strength")
