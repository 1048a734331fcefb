import pytest
from regenerate import ROOT, texts

from kostky.envs.catalog import BUILT_IN, find_rules


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_manual_page_and_the_playthrough_are_current(name):
    for path, text in texts(name).items():
        assert path.read_text(encoding="utf-8") == text, "If the change is meant, run: python tests/regenerate.py"
    assert (ROOT / "docs" / "images" / f"{name}.png").exists()


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_manual_has_its_readings_and_its_heuristic(name):
    assert {"## How we read the printed rules", "## Heuristic"} <= set(find_rules(name).manual.splitlines())
