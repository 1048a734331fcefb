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
    folder: Annotated[
        Path | None, typer.Option("--charts", metavar="FOLDER", help="Also write each chart here, as PDF and CSV.")
    ] = None,
    baselines: Annotated[
        bool, typer.Option("--baselines", help="Add the scores and curves of the benchmark's shipped baselines.")
    ] = False,
) -> None:
    """Write one self-contained HTML page from results and runs.

    Runs' agents first play the heuristic and the expert. Under each chart the page has it as PDF, and its data as CSV.

    \b
    Examples:
      kostky report runs/pig
      kostky report runs/sweep --charts figures
      kostky report runs/mine mine.json --baselines
      kostky report pig.json tournament.json runs/ --out pig.html
    """
    from ..envs.support.files import write_file
    from ..evaluation.reporting.report import report

    if page.suffix.lower() not in (".html", ".htm"):
        raise Refusal(f"The page's name must end in .html, and {page} does not.")
    made = report(paths, games=games, seed=seed, baselines=baselines)
    write_file(page, made.page)
    print(f"Wrote {printable(str(page))}")
    if folder:
        for name, chart in made.charts.items():
            write_file(folder / f"{name}.pdf", chart.pdf)
            write_file(folder / f"{name}.csv", chart.csv)
        print(f"Wrote {len(made.charts):,} charts to {printable(str(folder))}")
