"""The manual's examples run, and its links lead somewhere."""

import json
import re
import shlex
import sys
from pathlib import Path
from unittest import mock

import pytest
from ruamel.yaml import YAML
from support import run_cli

from kostky.cli.web import server
from kostky.envs import catalog
from kostky.training.algorithms import ALGORITHMS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), *sorted(ROOT.glob("docs/tutorials/*.ipynb"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def examples(page):
    if page.suffix == ".ipynb":
        cells = json.loads(page.read_text(encoding="utf-8"))["cells"]
        return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    return blocks(page, "python")


def run_commands(page, monkeypatch):
    """Do what a tutorial asks after its examples. The sweep is cut short, and the server stops before it listens."""
    for plan in map(YAML(typ="safe").load, blocks(page, "yaml")):
        Path("reinforce.py").write_text(examples(page)[0], encoding="utf-8")
        plan |= {"games": plan["games"][:1], "seeds": plan["seeds"][:2]}
        plan["set"] |= {"decisions": 2_000, "checkpoints": 2}
        Path("plan.yaml").write_text(json.dumps(plan))
    monkeypatch.setattr(server, "serve", lambda agents, *_, **__: server.make_server(agents, "token"))
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        done = run_cli(*arguments)
        assert (program, done.code) == ("kostky", 0), done.err


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "examples")
    monkeypatch.setattr(catalog, "_registered", {})
    namespace = {"__name__": "example"}
    with mock.patch.dict(ALGORITHMS):
        for example in examples(page):
            exec(compile(example, page.name, "exec"), namespace)
    if page.parent.name == "tutorials":
        monkeypatch.setattr(sys, "path", sys.path.copy())
        with mock.patch.dict(ALGORITHMS):
            run_commands(page, monkeypatch)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


def test_the_tutorial_shows_the_example_as_it_is():
    tutorial = (ROOT / "docs" / "your-own-game.md").read_text(encoding="utf-8")
    assert (ROOT / "examples" / "two_dice_pig.py").read_text(encoding="utf-8") in tutorial
