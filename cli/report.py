from pathlib import Path
from typing import Annotated

import typer

from ..envs.support.errors import Refusal, printable
from ._results import Seed


def command(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATHS...", help="JSON results, run folders, or folders that hold them.")
    ],
    page: Annotated[Path, typer.Option("--out", metavar="FILE", help="The page to write.")] = Path("report.html"),
    games: Annotated[int, typer.Option(help="How many games each match of a run's agent has.")] = 10_000,
    seed: Seed = 0,
) -> None:
    """Write one self-contained HTML page from results and runs.

    A run's agent first plays the heuristic and the expert.

    \b
    Examples:
      kostky report runs/pig
      kostky report pig.json tournament.json runs/ --out pig.html
    """
    from ..envs.support.files import write_file
    from ..evaluation.reporting.report import report

    if page.suffix.lower() not in (".html", ".htm"):
        raise Refusal(f"The page's name must end in .html, and {page} does not.")
    write_file(page, report(paths, games=games, seed=seed))
    print(f"Wrote {printable(str(page))}")
