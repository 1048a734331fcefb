"""Run folders, read as the files that training leaves in them."""

import csv
import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from ...envs.catalog import environment_id, find_rules, reference
from ...envs.game import Game, make_game
from ...envs.support.errors import Refusal
from ...envs.support.files import read_file, read_json
from ...envs.support.formats import RUN
from ..fields import Count, Number, Record

RUN_FILE, PROGRESS_FILE = "run.json", "progress.csv"
MAX_FOLDER_ENTRIES = 100_000
MAX_PROGRESS_BYTES = 2**22

_MAX_RUN_BYTES = 2**20


class Checkpoint(Record):
    steps: Count
    strength: Number  # the mean return against the heuristic, or solo


class StoredRun(NamedTuple):
    folder: Path
    game: Game
    recipe: str  # the config but for its seed, so equal for runs that differ only in that

    def curve(self) -> list[Checkpoint]:
        path = self.folder / PROGRESS_FILE
        content = read_file(path, "log", MAX_PROGRESS_BYTES)
        try:
            rows = [Checkpoint.model_validate(row) for row in csv.DictReader(io.StringIO(content.decode()))]
        except (ValidationError, UnicodeDecodeError, csv.Error):
            rows = []
        if not rows:
            raise Refusal(f"The log {path} is empty or damaged: it needs numbers in the columns steps and strength.")
        return rows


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
    return StoredRun(folder, make_game(record["game"], **record["options"]), repr(record["config"] | {"seed": None}))


def runs_and_json_files(folder: Path) -> Iterator[Path]:
    """Walk a folder in the order of names, without entering runs, hidden folders or links."""
    entries = 0
    for root, folders, files in os.walk(folder):
        if (entries := entries + len(folders) + len(files)) > MAX_FOLDER_ENTRIES:
            raise Refusal(f"{folder} holds more than {MAX_FOLDER_ENTRIES:,} entries. Give a folder closer to the runs.")
        if RUN_FILE in files:
            folders.clear()
            yield Path(root)
        else:
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            yield from (Path(root, name) for name in sorted(files) if name.endswith(".json") and name[0] != ".")
