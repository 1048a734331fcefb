"""Run folders: the files in them, how those are read and written, and who may write. Training decides what they say."""

import csv
import importlib.metadata
import io
import json
import os
import platform
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field, ValidationError

from ...agents.learned.tensor_file import TensorFormat
from ...envs.catalog import environment_id, find_rules, reference
from ...envs.game import Game, make_game
from ...envs.support import files, formats
from ...envs.support.errors import Refusal
from ...envs.support.files import append_file, read_file, write_file
from ...envs.support.formats import RUN
from ...envs.support.run_files import CHECKPOINT_FILE, CONFIG_FILE, KEPT_FOLDER, PROGRESS_FILE, RUN_FILE, read_run_file
from ...envs.version import VERSION
from ..fields import Count, Name, Number, Record

CHECKPOINT = TensorFormat(formats.CHECKPOINT, max_bytes=2**31)
REPORTING_KEYS = ("gap", "gap_games", "keep_checkpoints")  # of a config; they change no agent
MAX_FOLDER_ENTRIES = 100_000  # besides those in runs

MODEL_FREE, WITH_RULES = "model-free", "rules"
TRACKS: dict[str, str | None] = {  # by algorithm; users add theirs
    **dict.fromkeys(("maskable_ppo", "ppo", "a2c", "dqn", "selfplay_ppo", "response_ppo"), MODEL_FREE),
    **dict.fromkeys(("lookahead", "equilibrium", "turn_values", "response_lookahead"), WITH_RULES),
}

_STEPS_ARE_DECISIONS = ("selfplay_ppo", "lookahead", "turn_values")  # in runs from before decisions were counted
_MAX_PROGRESS_BYTES = 2**25
_LOCK_FILE = ".lock"
_LIBRARIES = ("numpy", "numba", "gymnasium", "torch", "stable-baselines3", "sb3-contrib", "jax")
_SCRATCH = re.compile(r"\.[0-9a-f]{32}\.\w+")  # what a kill leaves of an atomic write


class Checkpoint(Record):
    steps: Count
    strength: Number  # the mean return against the run's victim or else the heuristic, or solo
    cpu_seconds: Number | None = None
    gap: Annotated[float, Field(ge=0)] | None = None
    gap_method: Name | None = None
    decisions: Annotated[Count | None, BeforeValidator(lambda cell: None if cell == "" else cell)] = None


class StoredRun(NamedTuple):
    folder: Path
    game: Game
    recipe: str  # the config as JSON, but for its seed and what only reports
    seed: int | None = None
    is_own: bool = False  # its algorithm is a user's
    track: str | None = None
    victim: str | None = None  # the config's opponent, if strength is measured against that

    @property
    def identity(self) -> object:
        """Equal for a run and its copies or repeats."""
        return os.path.realpath(self.folder) if self.seed is None else (self.recipe, self.seed)

    def curve(self) -> list[Checkpoint]:
        path = self.folder / PROGRESS_FILE
        try:
            rows = [Checkpoint.model_validate(row) for row in read_log(self.folder)]
        except ValidationError:
            rows = []
        if not rows:
            raise Refusal(f"The log {path} is empty or damaged: it needs numbers in the columns steps and strength.")
        algorithm = json.loads(self.recipe).get("algorithm")
        if algorithm in _STEPS_ARE_DECISIONS or (self.game.players == 1 and not self.is_own):
            return [row.model_copy(update={"decisions": row.steps}) for row in rows]
        return rows

    def is_finished(self) -> bool:
        """A user's function has returned, or a learner has reached its steps or its decisions."""
        if self.is_own and (self.folder / CHECKPOINT_FILE).exists():
            return bool(CHECKPOINT.read(self.folder / CHECKPOINT_FILE)[1].get("has_returned"))
        if not (self.folder / PROGRESS_FILE).exists():
            return False
        config, last = json.loads(self.recipe), self.curve()[-1]
        sections = [value for key, value in config.items() if key not in ("options", "opponent")]
        steps = max((each.get("steps", 0) for each in sections if isinstance(each, dict)), default=0)
        return bool(last.steps >= steps and (last.decisions or 0) >= config.get("decisions", 0))


def read_log(folder: Path) -> list[dict[str, str]]:
    """Return the rows of progress.csv, or none if it is no table."""
    content = read_file(folder / PROGRESS_FILE, "log", _MAX_PROGRESS_BYTES)
    try:
        return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))
    except (UnicodeDecodeError, csv.Error):
        return []


def write_log(folder: Path, rows: Sequence[Mapping[str, Any]], columns: Sequence[str]) -> None:
    write_file(folder / PROGRESS_FILE, _lines([{name: name for name in columns}, *rows], columns), patient=False)


def append_log(folder: Path, rows: Sequence[Mapping[str, Any]], columns: Sequence[str], size: int) -> None:
    append_file(folder / PROGRESS_FILE, _lines(rows, columns), size)


def _lines(rows: Sequence[Mapping[str, Any]], columns: Sequence[str]) -> bytes:
    text = io.StringIO()
    csv.DictWriter(text, columns, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def kept_path(folder: Path, steps: int) -> Path:
    """Return where `keep_checkpoints` puts an agent."""
    return folder / KEPT_FOLDER / f"{steps}.safetensors"


def is_vacant(folder: Path) -> bool:
    """Return whether a new run may go here."""
    return not folder.exists() or (
        folder.is_dir() and all(path.name == _LOCK_FILE or _SCRATCH.fullmatch(path.name) for path in folder.iterdir())
    )


def is_run(path: Path) -> bool:
    return (path / RUN_FILE).is_file()


def read_record(folder: Path) -> dict[str, Any]:
    path = folder / RUN_FILE
    record = read_run_file(folder)
    if isinstance(record, dict) and RUN.key in record:
        match record := RUN.upgraded(record, f"The run file {path}"):
            case {"game": str(name), "options": dict(options), "config": dict(config)} if "game" not in options:
                if "game_version" in record:
                    record["game"] = config["game"] = reference(
                        find_rules(environment_id(name, record["game_version"]))
                    )
                return record
    raise Refusal(f"The run file {path} is damaged, or another program's.")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make a folder, and keep other processes out. The lock dies with the process."""
    with ExitStack() as held:
        try:
            held.enter_context(files.locked(folder / _LOCK_FILE, wait=0))
        except TimeoutError:
            raise Refusal(f"Another process is training in {folder}.") from None
        except OSError as error:
            raise Refusal(f"Cannot write to {folder}: {error.strerror or error}.") from error
        yield


def prepare(folder: Path, game: Game, config: Mapping[str, Any], config_text: str, about: Mapping[str, Any]) -> None:
    """In a `locked` folder, clear up after a kill, and write the run's record and config unless they are there."""
    for path in (*folder.iterdir(), *folder.glob(f"{KEPT_FOLDER}/.*")):
        if _SCRATCH.fullmatch(path.name):
            path.unlink()
    if not is_run(folder):
        record = {RUN.key: RUN.version, "game": game.name, "game_version": game.rules.version, "options": game.options}
        record |= {"seed": config["seed"], "config": config, **about, "versions": _versions()}
        write_file(folder / RUN_FILE, json.dumps(record, indent=2) + "\n")
    if not (folder / CONFIG_FILE).exists():
        write_file(folder / CONFIG_FILE, config_text)


def read_run(folder: Path) -> StoredRun:
    record = read_record(folder)
    game = make_game(record["game"], **record["options"])
    config, is_own = record["config"], bool(record.get("is_own"))
    track = record.get("track") or TRACKS.get(str(config.get("algorithm")))
    seed = config["seed"] if isinstance(config.get("seed"), int) else None
    recipe = {key: value for key, value in config.items() if key not in ("seed", *REPORTING_KEYS)}
    text = json.dumps(recipe | {"options": game.options}, sort_keys=True)
    victim = str(config.get("opponent")) if has_victim(record) else None
    return StoredRun(folder, game, text, seed, is_own, track if isinstance(track, str) else None, victim)


def has_victim(record: Mapping[str, Any]) -> bool:
    """Return whether a run measures strength against its opponent. Before 0.3 all took the heuristic, and keep it."""
    return record.get("strength_against") == "opponent"


def runs_and_json_files(folder: Path) -> Iterator[Path]:
    """Walk a folder in the order of names, without entering runs, hidden folders or links."""
    entries = 0
    for root, folders, names in os.walk(folder):
        if RUN_FILE in names:
            folders.clear()
            yield Path(root)
        elif (entries := entries + len(folders) + len(names)) > MAX_FOLDER_ENTRIES:
            raise Refusal(f"{folder} holds more than {MAX_FOLDER_ENTRIES:,} entries. Give a folder closer to the runs.")
        else:
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            yield from (Path(root, name) for name in sorted(names) if name.endswith(".json") and name[0] != ".")


def _versions() -> dict[str, str]:
    versions = {"kostky": VERSION, "python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[library] = importlib.metadata.version(library)
    return versions
