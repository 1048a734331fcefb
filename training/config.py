"""A training config: finding it, overriding it, and checking all of it before any work starts."""

import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model, field_validator, model_validator

from ..envs.catalog import find_rules, list_games, reference
from ..envs.game import Game
from ..envs.limits import MAX_STEPS, MAX_THREADS
from ..envs.support.errors import Refusal, quote, unknown
from ..envs.support.formats import CONFIG
from .algorithms import ALGORITHMS, Algorithm, find_algorithm, sections
from .history import MAX_CHECKPOINTS
from .learners.sb3.settings import SelfPlay
from .rl_zoo import unknown_key
from .settings import AlgorithmSettings, LearnerSettings, Section, setting
from .yaml_file import read_yaml

CONFIGS = Path(__file__).parents[1] / "configs"
_SINCE_THE_FIRST_RELEASE = ("init", "gap", "gap_games", "keep_checkpoints")  # stored only where they are set


class Config(Section):
    """Besides these keys it has a section for each algorithm in the registry, such as `ppo`."""

    model_config = ConfigDict(extra="allow")

    format: int = setting(CONFIG.version, "The version of this file's format.")
    game: str = setting(..., "A game's name or title.")
    options: dict[str, Any] = setting({}, "The game's options.")
    algorithm: str = setting("maskable_ppo", f"One of {', '.join(ALGORITHMS)}.")
    seed: int = setting(0, "Decides the dice, the first weights and all else.", 0, 2**63 - 1)
    opponent: str | list[str] | dict[str, Annotated[float, Field(ge=0)]] = setting(
        "heuristic", "It plays the episodes that self-play leaves. A list, or agents with weights, is a mixture."
    )
    init: str | None = setting(None, "A saved agent to start from.")
    self_play: SelfPlay = SelfPlay()
    greedy: bool | None = setting(
        None, "The agent plays its likeliest action. By default, unless the game has secrets."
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
    def settings(self) -> Any:
        """The section of the chosen algorithm."""
        return (self.model_extra or {})[self.by.section]

    @property
    def plays_greedily(self) -> bool:
        return self.played.rules.secrets is None if self.greedy is None else self.greedy

    def resolved(self) -> dict[str, Any]:
        """Return all that decides a run, its defaults included, as plain values."""
        unused = {*sections(), *(self.model_extra or ())} - {self.by.section}
        unused |= {key for key in _SINCE_THE_FIRST_RELEASE if getattr(self, key) == Config.model_fields[key].default}
        game = {"game": reference(self.played.rules), "options": self.played.options, "greedy": self.plays_greedily}
        return self.model_dump(mode="json", exclude=unused | {"options"}) | game

    def as_yaml(self) -> str:
        resolved = self.resolved()
        return yaml.safe_dump({key: resolved[key] for key in self.known_keys() if key in resolved}, sort_keys=False)

    @model_validator(mode="before")
    @classmethod
    def _with_sections(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        chosen = _chosen(values).section  # another of the user's may have settings without defaults
        idle = {each.section for each in ALGORITHMS.values() if each.is_users} - {chosen, *values}
        kinds = {name: kind for name, kind in sections().items() if name not in idle}
        checked = _model_of(tuple(kinds.items())).model_validate(
            {name: {} if values.get(name) is None else values[name] for name in kinds}
        )
        return {**values, **dict(zip(kinds, dict(checked).values(), strict=True))}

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

    def _check_opponent_plays(self) -> None:
        if self.played.players == 1:
            raise Refusal("A solo game takes no opponent.")
        if not self.by.meets_opponent:
            others = ", ".join(name for name, algorithm in ALGORITHMS.items() if algorithm.meets_opponent)
            raise Refusal(
                f"{self.algorithm} plays only itself. To meet an opponent, set algorithm to one of: {others}."
            )
        if not self.by.is_users and self.self_play.latest + self.self_play.snapshots > 1 - 1e-9:
            raise Refusal("self_play leaves the opponent no episodes. Lower self_play.latest or self_play.snapshots.")


def _chosen(values: Mapping[str, Any]) -> Algorithm:
    return ALGORITHMS[find_algorithm(values.get("algorithm", Config.model_fields["algorithm"].default))]


@cache
def _model_of(kinds: tuple[tuple[str, type[AlgorithmSettings]], ...]) -> type[BaseModel]:
    """Return a model of the algorithms' sections, so that pydantic names a fault by its whole path."""
    fields: dict[str, Any] = {f"section{n}": (kind, Field(alias=name)) for n, (name, kind) in enumerate(kinds)}
    return create_model("Sections", **fields)


Source = str | os.PathLike[str] | Game


def shipped_configs() -> list[str]:
    return sorted(path.stem for path in CONFIGS.glob("*.yaml"))


def load_config(
    source: Source, overrides: Mapping[str, Any] | None = None, seed: int | None = None
) -> tuple[str, Config]:
    """Return the name and the config of a game, a shipped config's name or a file."""
    name, values = _find(source)
    where = f"the config {name}" if name == source or isinstance(source, Game) else f"the config {source}"
    if not isinstance(overrides, Mapping | None):
        raise Refusal(f"overrides must be a dict, such as {{'steps': 1e6}}, not {quote(overrides)}.")
    if seed is not None and "seed" in (overrides or {}):
        raise Refusal("The seed is given twice: on its own, and among the settings.")
    values = _overridden(CONFIG.upgraded(values, where[0].upper() + where[1:]), overrides or {})
    return name, validated(values if seed is None else values | {"seed": seed}, where)


def validated(values: Mapping[str, Any], where: str) -> Config:
    values = CONFIG.upgraded(values, f"In {where}, the config")
    for key in values.keys() & LearnerSettings.model_fields.keys():
        raise Refusal(f"In {where}, {key} belongs in the section of an algorithm, such as ppo.")
    try:
        return Config.model_validate(values)
    except ValidationError as invalid:
        raise Refusal(f"In {where}{fault(invalid)}") from None


def flattened(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Turn nested sections into keys like ppo.steps. A mixture's weights are no section."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        is_section = isinstance(value, Mapping) and (prefix or key != "opponent")
        flat |= flattened(value, f"{prefix}{key}.") if is_section else {f"{prefix}{key}": value}
    return flat


def _find(source: Source) -> tuple[str, dict[str, Any]]:
    if isinstance(source, Game):
        return source.name, _shipped(source.name) | {"game": reference(source.rules), "options": source.options}
    if not isinstance(source, str | os.PathLike):
        raise Refusal(f"Give a game, the name of a config or its path, not {quote(source)}.")
    if isinstance(source, str) and source in shipped_configs():
        return source, _shipped(source)
    path = Path(source).expanduser()
    if isinstance(source, str) and not os.path.isfile(path):
        try:
            rules = find_rules(source)
        except Refusal:
            if not re.search(r"[/\\.]", source) and not os.path.exists(path):
                raise unknown("game or config", source, sorted({*list_games(), *shipped_configs()})) from None
        else:
            return rules.name, _shipped(rules.name) | {"game": reference(rules)}
    if os.path.isdir(path):
        raise Refusal(f"{path} is a folder. To carry on with a run, resume it; to repeat it, give its config.yaml.")
    return path.stem, read_yaml(path, "config")


def _shipped(name: str) -> dict[str, Any]:
    """A user's own game has no config, and gets the defaults."""
    return read_yaml(CONFIGS / f"{name}.yaml", "config") if name in shipped_configs() else {"game": name}


def _overridden(values: dict[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """A key without a dot is the config's own, or else the chosen algorithm's, self-play's or a game option."""
    flat, done = flattened(overrides), set()
    for key, value in sorted(flat.items(), key=lambda item: item[0] not in Config.known_keys()):
        first = key.partition(".")[0]
        path = key if first in Config.known_keys() else f"{_section_of(first, values)}.{key}"
        if path in done:
            raise Refusal(f"{path} is set twice.")
        done.add(path)
        values = _with(values, path, value, key)
    return values


def _with(values: Mapping[str, Any], path: str, value: Any, key: str) -> dict[str, Any]:
    section, dot, inner = path.partition(".")
    if dot:
        present = values.get(section) or {}
        if not isinstance(present, Mapping):
            raise Refusal(f"Cannot set {quote(key)}: {section} is {quote(present)}, not a section.")
        value = _with(present, inner, value, key)
    return {**values, section: value}


def _section_of(key: str, values: Mapping[str, Any]) -> str:
    chosen = _chosen(values)
    keys = {chosen.section: chosen.settings.model_fields, "self_play": SelfPlay.model_fields}
    keys["options"] = find_rules(values.get("game", "")).options.model_fields
    for section, names in keys.items():
        if key in names:
            return section
    raise unknown_key(
        "setting", key, None, [*Config.known_keys(), *(name for names in keys.values() for name in names)]
    )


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
