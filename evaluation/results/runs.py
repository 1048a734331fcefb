"""Run folders, read as the files that training leaves in them."""

import csv
import io
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field, ValidationError

from ...envs.catalog import environment_id, find_rules, reference
from ...envs.game import Game, make_game
from ...envs.support.errors import Refusal
from ...envs.support.files import read_file, read_json
from ...envs.support.formats import RUN
from ..fields import Count, Name, Number, Record

RUN_FILE, PROGRESS_FILE = "run.json", "progress.csv"
REPORTING_KEYS = ("gap", "gap_games", "keep_checkpoints")  # of a config; they change no agent
MAX_FOLDER_ENTRIES = 100_000  # besides those in runs
MAX_PROGRESS_BYTES = 2**24

_MAX_RUN_BYTES = 2**20


class Checkpoint(Record):
    steps: Count
    strength: Number  # the mean return against the heuristic, or solo
    cpu_seconds: Number | None = None
    gap: Annotated[float, Field(ge=0)] | None = None
    gap_method: Name | None = None


class StoredRun(NamedTuple):
    folder: Path
    game: Game
    recipe: str  # the config as JSON, but for its seed and what only reports

    def curve(self) -> list[Checkpoint]:
        path = self.folder / PROGRESS_FILE
        try:
            rows = [Checkpoint.model_validate(row) for row in read_log(self.folder)]
        except ValidationError:
            rows = []
        if not rows:
            raise Refusal(f"The log {path} is empty or damaged: it needs numbers in the columns steps and strength.")
        return rows


def read_log(folder: Path) -> list[dict[str, str]]:
    """Return the rows of progress.csv, or none if it is no table."""
    content = read_file(folder / PROGRESS_FILE, "log", MAX_PROGRESS_BYTES)
    try:
        return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))
    except (UnicodeDecodeError, csv.Error):
        return []


def is_run(path: Path) -> bool:
    return (path / RUN_FILE).is_file()


def read_record(folder: Path) -> dict[str, Any]:
    path = folder / RUN_FILE
    record = read_json(path, "run file", _MAX_RUN_BYTES)
    if isinstance(record, dict) and RUN.key in record:
        match record := RUN.upgraded(record, f"The run file {path}"):
            case {"game": str(name), "options": dict(options), "config": dict(config)} if "game" not in options:
                if "game_version" in record:
                    record["game"] = config["game"] = reference(
                        find_rules(environment_id(name, record["game_version"]))
                    )
                return record
    raise Refusal(f"The run file {path} is damaged, or another program's.")


def read_run(folder: Path) -> StoredRun:
    record = read_record(folder)
    game = make_game(record["game"], **record["options"])
    recipe = {key: value for key, value in record["config"].items() if key not in ("seed", *REPORTING_KEYS)}
    return StoredRun(folder, game, json.dumps(recipe | {"options": game.options}, sort_keys=True))


def runs_and_json_files(folder: Path) -> Iterator[Path]:
    """Walk a folder in the order of names, without entering runs, hidden folders or links."""
    entries = 0
    for root, folders, files in os.walk(folder):
        if RUN_FILE in files:
            folders.clear()
            yield Path(root)
        elif (entries := entries + len(folders) + len(files)) > MAX_FOLDER_ENTRIES:
            raise Refusal(f"{folder} holds more than {MAX_FOLDER_ENTRIES:,} entries. Give a folder closer to the runs.")
        else:
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            yield from (Path(root, name) for name in sorted(files) if name.endswith(".json") and name[0] != ".")
