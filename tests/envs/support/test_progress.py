import subprocess
import sys

import pytest

LONG_TASK = """
from kostky.envs.support import progress
progress._QUIET_SECONDS = 0
with progress.reporting("work") as report:
    report(0.5)
"""


@pytest.mark.parametrize(
    ("setup", "prefix"),
    [
        ("", "kostky: "),
        ("logging.basicConfig(format='own %(message)s')", "own "),
        ("logging.getLogger('kostky').setLevel(logging.WARNING)", None),
    ],
)
def test_progress_shows_once_unless_the_logger_is_turned_down(setup, prefix):
    done = subprocess.run([sys.executable, "-c", f"import logging\n{setup}{LONG_TASK}"], capture_output=True, text=True)
    lines = [f"{prefix}work:  50%", f"{prefix}work: done"] if prefix else []
    assert [line.partition(" after")[0] for line in done.stderr.splitlines()] == lines
