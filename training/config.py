"""A training config: its keys, and checking all of them before any work starts."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import deepcopy
from functools import cache, cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PrivateAttr,
    ValidationError,
    create_model,
    field_validator,
    model_validator,
)

from ..envs.catalog import find_rules, reference
from ..envs.game import Game
from ..envs.limits import MAX_STEPS, MAX_THREADS
from ..envs.support.errors import Refusal, quote
from ..envs.support.formats import CONFIG
from .algorithms import ALGORITHMS, BUILT_IN, Algorithm, find_algorithm, sections
from .history import MAX_CHECKPOINTS
from .learners.sb3.settings import SB3Settings, SelfPlay
from .migrations import with_released_defaults, with_todays_agents
from .own_settings import recorded, without_misrecorded
from .recipes import for_section
from .settings import MAX_RUN_STEPS, AlgorithmSettings, LearnerSettings, Section, setting
from .unused import Unused, is_default, unused_among
from .yaml_file import as_yaml

_SINCE_THE_FIRST_RELEASE = ("decisions", "init", "gap", "gap_games", "keep_checkpoints")  # stored only if set


class Config(Section):
    """Besides these keys it has a section for each algorithm in the registry, such as `ppo`."""

    model_config = ConfigDict(extra="allow")
    _section: dict[str, Any] = PrivateAttr()  # the chosen algorithm's, as plain values

    format: int = setting(CONFIG.version, "The version of this file's format.")
    game: str = setting(..., "A game's name or title.")
    options: dict[str, Any] = setting({}, "The game's options.")
    algorithm: str = setting("maskable_ppo", f"One of {', '.join(ALGORITHMS)}.")
    seed: int = setting(0, "Decides the dice, the first weights and all else.", 0, 2**63 - 1)
    decisions: int | None = setting(
        None, "The run's length in decisions of all seats, in place of the algorithm's steps.", 1000, MAX_RUN_STEPS
    )
    opponent: str | list[str] | dict[str, Annotated[float, Field(ge=0)]] = setting(
        "heuristic", "It plays the episodes that self-play leaves. A list, or agents with weights, is a mixture."
    )
    init: str | None = setting(None, "A saved agent to start from.")
    self_play: SelfPlay = SelfPlay()
    greedy: bool | None = setting(
        None, "The agent plays its likeliest action. The default in games of perfect information."
    )
    reward: Literal["outcome", "lead"] = setting("outcome", "As in the environments.")
    max_steps: int = setting(10_000, "As in the environments.", 1, MAX_STEPS)
    checkpoints: int = setting(20, "How often the run is measured and saved.", 1, MAX_CHECKPOINTS)
    keep_checkpoints: bool = setting(False, "Keep the agent of every checkpoint.")
    strength_games: int = setting(4000, "Games in each measurement.", 2, 1_000_000)
    gap: bool = setting(False, "Also measure each checkpoint's gap to perfect play. It only reports.")
    gap_games: int = setting(1000, "Games in that measurement, where it cannot be exact.", 2, 1_000_000)
    threads: int = setting(1, "Threads of torch. Another number gives another agent.", 1, MAX_THREADS)

    @classmethod
    def known_keys(cls) -> list[str]:
        return [*cls.model_fields, *sections()]

    @cached_property
    def played(self) -> Game:
        return Game(find_rules(self.game), self.options)

    @property
    def by(self) -> Algorithm:
        return ALGORITHMS[self.algorithm]

    @property
    def is_own(self) -> bool:
        """The algorithm is a user's function."""
        return self.algorithm not in BUILT_IN

    @property
    def settings(self) -> Any:
        """The section of the chosen algorithm. Its `steps` are the run's length, also where `decisions` sets that."""
        section = (self.model_extra or {})[self.by.section]
        section = section.model_copy(update={"steps": self.decisions}) if self.decisions else section
        return section if self.is_own else section.completed(self.played)

    @property
    def plays_greedily(self) -> bool:
        return self.played.rules.secrets is None if self.greedy is None else self.greedy

    def spent(self, steps: int, decisions: int | None) -> int:
        """Return how far a run is, in the unit of its length. It ends when that reaches `settings.steps`."""
        return (decisions or 0) if self.decisions else steps

    def resolved(self) -> dict[str, Any]:
        """Return all that decides a run, its defaults included, as plain values."""
        left_out = {*sections(), *(self.model_extra or ()), "options"}
        left_out |= {key for key in _SINCE_THE_FIRST_RELEASE if getattr(self, key) == Config.model_fields[key].default}
        greedy = self.greedy if self.is_own else self.plays_greedily  # a user's agent plays as it is
        section = {key: value for key, value in self._section.items() if key != "steps" or not self.decisions}
        return self.model_dump(mode="json", exclude=left_out) | {
            "format": 1,  # which may hold keys that have no effect
            "game": reference(self.played.rules),
            "greedy": greedy,
            self.by.section: deepcopy(section),
            "options": self.played.options,
        }

    def as_yaml(self) -> str:
        """Return the whole config, in the newest format that takes all its keys."""
        values = self.resolved()
        if is_default("opponent", self) and unused_among(["opponent"], self):
            del values["opponent"]
        if not unused_in_file(values, self):
            values["format"] = CONFIG.version
        return as_yaml({key: values[key] for key in self.known_keys() if key in values})

    @model_validator(mode="before")
    @classmethod
    def _with_sections(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        # Another algorithm of the user's may have settings without defaults.
        chosen = ALGORITHMS[chosen_algorithm(values)].section
        idle = ALGORITHMS.keys() - BUILT_IN.keys() - {chosen, *values}
        kinds = {name: kind for name, kind in sections().items() if name not in idle}
        parsed = _model_of(tuple(kinds.items())).model_validate(
            {name: {} if values.get(name) is None else values[name] for name in kinds}
        )
        return {**values, **dict(zip(kinds, dict(parsed).values(), strict=True))}

    @field_validator("options", mode="before")
    @classmethod
    def _may_be_blank(cls, options: Any) -> Any:
        return {} if options is None else options

    @field_validator("algorithm")
    @classmethod
    def _known_algorithm(cls, name: str) -> str:
        return find_algorithm(name)

    @field_validator("opponent", mode="wrap")
    @classmethod
    def _agent_or_mixture(cls, given: Any, check: Callable[[Any], Any]) -> Any:
        with suppress(ValidationError):
            if given:
                return check(given)
        raise Refusal(
            f"It must be an agent, a list of agents, or agents with weights of at least 0, not {quote(given)}."
        )

    @model_validator(mode="after")
    def _fits_the_game(self) -> Self:
        if self.played.players == 1 and self.reward == "lead":
            raise Refusal("reward: lead needs rivals. A solo game takes reward: outcome.")
        if self.opponent not in ("heuristic", "random"):  # those two may stay in a config that has no use for them
            self._check_opponent_plays()
        self.settings.check(self.played)
        return self

    @model_validator(mode="wrap")
    @classmethod
    def _with_plain_section(cls, values: Any, check: Callable[[Any], Self]) -> Self:
        config = check(values)
        section = (config.model_extra or {})[config.by.section]
        if not config.is_own:
            config._section = config.settings.model_dump(mode="json")
        elif isinstance(values, Mapping):
            config._section = recorded(section, dict(values.get(config.by.section) or {}))
        return config

    def _check_opponent_plays(self) -> None:
        if self.played.players == 1:
            raise Refusal("A solo game takes no opponent.")
        if not self.by.meets_opponent:
            others = ", ".join(name for name, algorithm in ALGORITHMS.items() if algorithm.meets_opponent)
            raise Refusal(
                f"{self.algorithm} plays only itself. To meet an opponent, set algorithm to one of: {others}."
            )
        if isinstance(self.settings, SB3Settings) and self.self_play.latest + self.self_play.snapshots > 1 - 1e-9:
            raise Refusal("self_play leaves the opponent no episodes. Lower self_play.latest or self_play.snapshots.")


def chosen_algorithm(values: Mapping[str, Any]) -> str:
    return find_algorithm(values.get("algorithm", Config.model_fields["algorithm"].default))


@cache
def _model_of(kinds: tuple[tuple[str, type[AlgorithmSettings]], ...]) -> type[BaseModel]:
    """Return a model of the algorithms' sections, so that pydantic names a fault by its whole path."""
    fields: dict[str, Any] = {f"section{n}": (kind, Field(alias=name)) for n, (name, kind) in enumerate(kinds)}
    return create_model("Sections", **fields)


def unused_in_file(values: Mapping[str, Any], config: Config) -> Unused:
    """Beside its own algorithm's section, a file may keep those of others to switch to."""
    own = config.by.section
    others = sections().keys() - {own} if own in values else ()
    given = {key: value for key, value in for_section(values, own).items() if key not in others and value is not None}
    unused = unused_among(flattened(given), config)
    return {path: why for path, why in unused.items() if path == "opponent" or not is_default(path, config)}


def validated(values: Mapping[str, Any], where: str) -> Config:
    """Return a config that was stored whole, as in a run's record."""
    return checked(with_released_defaults(with_todays_agents(as_recorded_today(values), where)), where)


def as_recorded_today(values: Mapping[str, Any]) -> dict[str, Any]:
    name = str(values.get("algorithm"))
    if name in ALGORITHMS.keys() - BUILT_IN.keys() and isinstance(values.get(name), Mapping):
        return {**values, name: without_misrecorded(ALGORITHMS[name].settings, values[name])}
    return dict(values)


def checked(values: Mapping[str, Any], where: str) -> Config:
    values = CONFIG.upgraded(values, f"In {where}, the config")
    for key in values.keys() & LearnerSettings.model_fields.keys():
        raise Refusal(f"In {where}, {key} belongs in the section of an algorithm, such as ppo.")
    try:
        return Config.model_validate(values)
    except ValidationError as invalid:
        raise Refusal(f"In {where}{fault(invalid)}") from None


def flattened(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Turn nested sections into keys like ppo.steps. A mixture's weights are no section, and {} may clear a key."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        is_section = isinstance(value, Mapping) and (prefix or key != "opponent")
        is_section = is_section and (value or (not prefix and key in ("options", *sections())))
        flat |= flattened(value, f"{prefix}{key}.") if is_section else {f"{prefix}{key}": value}
    return flat


def fault(invalid: ValidationError) -> str:
    error = invalid.errors()[0]
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "value_error":
        return f"{f', at {key}' if key else ''}: {error['ctx']['error']}"
    if error["type"] == "missing":
        return f", the key {key} is missing."
    if error["type"] in ("model_type", "dict_type"):
        return f", {key} cannot be {quote(error['input'])}: it is a section, with lines like `key: value` under it."
    return f", {key} cannot be {quote(error['input'])}: {error['msg'].replace('Input should', 'it must')}."
