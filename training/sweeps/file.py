"""A sweep file, and the runs that it stands for. Every run's config is checked before any work starts."""

import itertools
import math
import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from ...agents.solving.analysis import analysis_of
from ...envs.support.errors import Refusal, one_of, quote
from ...envs.support.formats import SWEEP
from ..config import Config, fault, flattened
from ..loading import states_format_1
from ..migrations import released_configs, say_once, successor, with_todays_agents
from ..named_agents import init_of, opponent_of, plan_config
from ..run import Run
from ..settings import Section, setting
from ..unused import Unused
from ..yaml_file import read_yaml
from .folders import Folders, recipe_of

MAX_RUNS = 10_000

_SCALES = ("uniform", "log_uniform", "integers")
_LARGEST = 1e15


class Range(NamedTuple):
    scale: str
    low: float
    high: float

    def at(self, share: float) -> float:
        """Three digits are enough for a search, and keep names short."""
        if self.scale == "integers":
            return int(self.low) + int(share * (self.high - self.low + 1))
        if self.scale == "uniform":
            value = self.low + share * (self.high - self.low)
        else:
            value = self.low ** (1 - share) * self.high**share
        return min(max(float(f"{value:.3g}"), self.low), self.high)


class _Changes(Section):
    set: dict[str, Any] = setting({}, "Changes to every run's config, as by --set.")
    vary: dict[str, Any] = setting({}, "For each key, a list of values or a range.")

    @field_validator("set", "vary", mode="before")
    @classmethod
    def _may_be_blank(cls, section: Any) -> Any:
        return {} if section is None else section

    @field_validator("vary")
    @classmethod
    def _lists_or_ranges(cls, vary: dict[str, Any]) -> dict[str, Any]:
        return {
            key: values if values and isinstance(values, list) else _range(key, values) for key, values in vary.items()
        }


class Part(_Changes):
    """An entry of `games`. What it sets and varies comes on top of the file's."""

    game: str = setting(..., "A game, a shipped config, or a YAML file relative to this one.")

    @model_validator(mode="wrap")
    @classmethod
    def _may_be_a_name(cls, given: Any, check: Callable[[Any], Self]) -> Self:
        return check(given if isinstance(given, dict | Part) else {"game": given})


class SweepFile(_Changes):
    format: int = setting(SWEEP.version, "The version of this file's format.")
    games: tuple[Part, ...] = setting(..., "Games or configs, each of which may have changes of its own.")
    seeds: list[Annotated[int, Field(ge=0, lt=2**63)]] = setting([0], "Each setting is trained with each of these.")
    samples: int | None = setting(None, "Draw this many settings, rather than try the whole grid.", 1)
    search_seed: int = setting(0, "Decides the draws.", 0)

    def parts(self) -> list[Part]:
        """Return the entries of `games`, each with the file's changes beneath its own."""
        parts = []
        for part in self.games:
            own = {*flattened(part.set), *part.vary}
            fixed = {key: value for key, value in flattened(self.set).items() if key not in own} | flattened(part.set)
            vary = {key: values for key, values in self.vary.items() if key not in own} | part.vary
            parts.append(part.model_copy(update={"set": fixed, "vary": vary}))
        return parts

    def points(self, vary: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """Yield the values of the varied keys, for each setting."""
        if self.samples is None:
            yield from (dict(zip(vary, values, strict=True)) for values in itertools.product(*vary.values()))
        else:
            yield from ({key: self._draw(sample, key, vary[key]) for key in vary} for sample in range(self.samples))

    def _draw(self, sample: int, key: str, values: Any) -> Any:
        """Each draw has a stream of its own, so that asking for more samples keeps the earlier ones."""
        share = random.Random(f"{self.search_seed} {sample} {key}").random()
        return values.at(share) if isinstance(values, Range) else values[int(share * len(values))]

    @field_validator("samples", mode="before")
    @classmethod
    def _no_truth_value(cls, samples: Any) -> Any:
        if isinstance(samples, bool):
            raise Refusal("It must be a number.")
        return samples

    @model_validator(mode="after")
    def _is_a_search(self) -> Self:
        if not self.games or not self.seeds:
            raise Refusal("It needs at least one game and one seed.")
        parts = self.parts()
        for key in {"game", "seed"} & {key for part in parts for key in (*part.set, *part.vary)}:
            raise Refusal(f"{key} cannot be set or varied. List it under {key}s.")
        if self.samples is None and any(isinstance(values, Range) for part in parts for values in part.vary.values()):
            raise Refusal("A range has no grid. List the values, or ask for a random search, as with samples: 10.")
        if self.samples and not any(part.vary for part in parts):
            raise Refusal("samples needs keys under vary to draw.")
        if len(self.seeds) * sum(self.samples or math.prod(map(len, part.vary.values())) for part in parts) > MAX_RUNS:
            raise Refusal(f"Its games × seeds × settings pass the limit of {MAX_RUNS:,} runs.")
        return self


class Trial(NamedTuple):
    """A run in a sweep. Those that differ only in their seed have the same parent folder."""

    name: str  # of the game or config
    varied: dict[str, Any]
    run: Run


def plan_sweep(path: Path, out: Path) -> list[Trial]:
    """Return the file's runs, a seed at a time, so that a sweep cut short has tried every setting it could."""
    (sweep, is_stored), folders = _read(path), Folders(out)
    settings: dict[str, Trial] = {}
    unused, used = _unused_keys(sweep), set[str]()
    points = [(part, varied) for part in sweep.parts() for varied in sweep.points(part.vary)]
    in_files: dict[str, Unused] = {}  # by config, its keys that no run has used yet
    for part, varied in points:
        fixed, varied_keys = flattened(part.set), flattened(varied)
        name, config, idle = _load(path, part.game, fixed, varied_keys, folders.release)
        if config.seed and "seeds" not in sweep.model_fields_set:
            idle["seed"] = f"The seed in {part.game} would have no effect. List it under seeds."
        given = fixed.keys() | varied_keys.keys()
        used |= given - idle.keys()
        unused |= {key: why for key, why in idle.items() if key in given}
        in_files[part.game] = {key: idle[key] for key in in_files.get(part.game, idle.keys() - given) if key in idle}
        if given & idle.keys() and not folders.has(recipe_of(config)):  # or one run would pass for several settings
            fixed, varied = ({k: v for k, v in keys.items() if k not in idle} for keys in (fixed, varied_keys))
            name, config, _ = _load(path, part.game, fixed, varied, folders.release)
        if (recipe := recipe_of(config)) not in settings:
            settings[recipe] = Trial(name, varied, Run(folders.of(recipe, name, describe(varied)), config))
    reasons = [why for key, why in unused.items() if key not in used]
    for why in reasons + [why for idle in in_files.values() for why in idle.values()]:
        if not (is_stored or folders.release):
            raise Refusal(f"The sweep file {path} has a key that none of its runs uses. {why}")
        say_once(f"{path} is of format 1, so a key that none of its runs uses is passed over. {why}")
    if folders.release and any(trial.name in released_configs(folders.release) for trial in settings.values()):
        say_once(f"{out} began with kostky {folders.release}, and keeps its recipes. For today's, take a new folder.")
    if unlisted := folders.stored - {trial.run.folder for trial in settings.values()}:
        say_once(f"{len(unlisted):,} setting(s) in {out}, such as {min(unlisted)}, match none that the file now means.")
    return [
        Trial(name, varied, Run(run.folder / f"seed-{seed}", run.config.model_copy(update={"seed": seed})))
        for seed in dict.fromkeys(sweep.seeds)
        for name, varied, run in settings.values()
    ]


def describe(varied: dict[str, Any]) -> str:
    values = {key: f"{value:g}" if isinstance(value, float) else str(value) for key, value in flattened(varied).items()}
    return " ".join(f"{key}={value.replace(' ', '')}" for key, value in values.items())


def _unused_keys(sweep: SweepFile) -> Unused:
    """Return the keys that never reach a config."""
    own = [{*flattened(part.set), *part.vary} for part in sweep.games]
    replaced = set.intersection(*own) & {*flattened(sweep.set), *sweep.vary}
    unused = {f"own {key}": f"Every entry of games has a {key} of its own." for key in replaced}
    return unused | ({"search_seed": "search_seed needs samples."} if sweep.search_seed and not sweep.samples else {})


def _read(path: Path) -> tuple[SweepFile, bool]:
    """Return the file, and whether it may hold keys that have no effect."""
    values = read_yaml(path, SWEEP.name)
    try:
        return SweepFile.model_validate(SWEEP.upgraded(values, f"The sweep file {path}")), states_format_1(values)
    except ValidationError as invalid:
        raise Refusal(f"In the sweep file {path}{fault(invalid)}") from None


def _range(key: str, given: Any) -> Range:
    if not (isinstance(given, dict) and len(given) == 1):
        raise Refusal(f"{quote(key)} takes a list, or a range like {{uniform: [0, 1]}}, not {quote(given)}.")
    [(scale, ends)] = given.items()
    try:
        one_of("range", scale, _SCALES)
    except Refusal as refusal:
        raise Refusal(f"{refusal} A key in a section is written with a dot, as in ppo.steps.") from None
    match ends:
        case [int() | float() as low, int() | float() as high] if -_LARGEST <= low <= high <= _LARGEST:
            if scale == "log_uniform" and low <= 0:
                raise Refusal(f"The log_uniform range of {quote(key)} must start above 0.")
            if scale == "integers" and (low % 1 or high % 1):
                raise Refusal(f"The range of {quote(key)} must have whole numbers at its ends.")
            return Range(scale, low, high)
    raise Refusal(f"The range of {quote(key)} must be two numbers, [low, high], not {quote(ends)}.")


def _load(
    path: Path, game: str, fixed: dict[str, Any], varied: dict[str, Any], release: str | None
) -> tuple[str, Config, Unused]:
    unused: Unused = {}
    try:
        for key in fixed.keys() & varied.keys():
            raise Refusal(f"{quote(key)} is both set and varied.")
        is_file = game.lower().endswith((".yaml", ".yml"))
        file = path.parent / Path(game).expanduser()
        if instead := successor(game):
            say_once(f"The config {game} is retired, and {path} keeps its recipe. Today that is {instead}.")
            release = release or "0.2"
        changes = with_todays_agents(fixed | varied, f"the sweep file {path}")
        beside = [path.parent, *[file.parent] * is_file, Path()]
        name, config = plan_config(file if is_file else game, changes, beside, release=release, on_unused=unused.update)
        if config.gap:
            analysis_of(config.played).gap_method()  # refuses a game that has no gap
        opponent_of(config, {})  # to refuse now what a worker would
        init_of(config, {})
        return name, config, unused
    except Refusal as refusal:
        which = quote(game) + (f" with {quote(varied)}" if varied else "")
        raise Refusal(f"The sweep file {path} cannot train {which}. {refusal}") from None
