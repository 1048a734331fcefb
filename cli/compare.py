"""kostky compare"""

from typing import Annotated

import typer

from ._results import show
from ._shared import AsJson, print_json

_SIDE = "A suite's JSON file, a folder of runs, a name such as heuristic, or a baseline such as selfplay_ppo@1e6."


def command(
    a: Annotated[str, typer.Argument(metavar="A", help=_SIDE)],
    b: Annotated[str, typer.Argument(metavar="B", help="The same, for the other side.")],
    as_json: AsJson = False,
) -> None:
    """Test whether A is better than B, over the seeds of each within each task.

    It gives the difference in digits of perfection, its 95% interval and a p-value.

    \b
    Examples:
      kostky compare runs/mine runs/ppo
      kostky compare mine.json ppo.json
      kostky compare runs/mine heuristic
      kostky compare runs/mine selfplay_ppo@1e6
    """
    from ..evaluation.compare import compare

    found = compare(a, b)
    if as_json:
        print_json({"format": 1, **found.to_dict()})
    else:
        show(found.tables()[0])
