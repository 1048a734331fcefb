"""Installs as users do them: into a clean environment, and used from another folder."""

import json
import shutil
import sys
import tomllib
from pathlib import Path

import pytest
from integration.environments import ROOT, TORCH, Environment, run

pytestmark = pytest.mark.integration

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
NEWEST_PYTHON = "python3.14"  # the newest that PettingZoo allows


class Install(Environment):
    def check_core(self):
        self.run("python", Path(__file__).with_name("core_smoke.py"))
        assert "severska_baba" in self.run("kostky", "list").stdout

    def check_training(self, name):
        self.run(
            "kostky", "train", "jednicka", "--set", "steps=65536", "--set", "algorithm=maskable_ppo", "--out", name
        )
        for agent in name, "pretrained":
            result = self.run(
                "kostky", "evaluate", "jednicka", agent, "--opponent", "optimal", "--games", 200, "--json"
            )
            assert -1 <= json.loads(result.stdout)["exact"]["mean"] <= 0


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """The tracked files as they are now: as a wheel, an sdist and a git URL."""
    folder = tmp_path_factory.mktemp("source")
    for name in run("git", "ls-files", "-z", folder=ROOT).stdout.split("\0")[:-1]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    for command in "init", "add .", "-c user.name=test -c user.email=test@localhost commit -m snapshot":
        run("git", *command.split(), folder=folder)
    run(sys.executable, "-m", "build", folder=folder)
    (wheel,), (sdist,) = folder.glob("dist/*.whl"), folder.glob("dist/*.tar.gz")
    git = f"git+file://localhost{folder}"  # older pips insist on a host
    return {"wheel": wheel.as_uri(), "sdist": sdist.as_uri(), "git": git}


def test_the_core_install_and_then_training_from_every_source(sources, tmp_path):
    environment = Install.create(tmp_path)
    environment.install(f"kostky @ {sources['wheel']}")
    environment.check_core()
    environment.run("kostky", "evaluate", "jednicka", "random", "--games", 100, "--out", "result.json")
    environment.run("kostky", "train", "jednicka", "--set", "steps=65536", "--out", "without-torch")
    sb3 = ["train", "jednicka", "--set", "algorithm=maskable_ppo"]
    for command, extra in (sb3, "train"), (["serve"], "web"), (["report", "result.json"], "report"):
        message = environment.run("kostky", *command, expect=2).stderr
        assert f"kostky[{extra}]" in message and "Traceback" not in message

    for name, url in sources.items():
        environment.run("pip", "uninstall", "--yes", "kostky")
        environment.install(f"kostky[train] @ {url}", TORCH)
        environment.check_training(name)


def test_the_lower_bounds(sources, tmp_path):
    def lowest(requirements):
        return [requirement.partition(",")[0].replace(">=", "==") for requirement in requirements]

    environment, extras = Install.create(tmp_path), PROJECT["optional-dependencies"]
    environment.install(f"kostky @ {sources['wheel']}", *lowest(PROJECT["dependencies"]))
    environment.check_core()
    environment.install(*lowest([*PROJECT["dependencies"], *extras["train"], *extras["report"], *extras["web"]]), TORCH)
    environment.check_training("run")
    environment.run("kostky", "report", "run", "--out", "report.html")
    environment.run("python", "-c", "import kostky.cli.serve")


@pytest.mark.skipif(not shutil.which(NEWEST_PYTHON), reason=f"{NEWEST_PYTHON} is not on the path")
def test_the_newest_python(sources, tmp_path):
    environment = Install.create(tmp_path, shutil.which(NEWEST_PYTHON))
    environment.install(f"kostky @ {sources['wheel']}")
    environment.check_core()


def test_a_torch_module_goes_from_the_wheel_to_a_comparison(sources, tmp_path, monkeypatch):
    """The libraries are this environment's, and kostky is the wheel's."""
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", "site", sources["wheel"], folder=tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    where = run(sys.executable, "-c", "import kostky.training.train as t; print(t.__file__)", folder=tmp_path).stdout
    assert where.startswith(str(tmp_path))
    shutil.copy(ROOT / "examples" / "own_network.py", tmp_path)
    brief = "--out", "out", "--decisions", 1e5, "--seeds", 2, "--checkpoints", 1
    said = run(sys.executable, "own_network.py", *brief, folder=tmp_path).stdout

    suite = json.loads((tmp_path / "out" / "residual.json").read_text())
    assert (suite["budget"], suite["track"]) == (10**6, "model-free") and suite["mean"] > 0.5
    assert len(list(tmp_path.glob("out/residual/*/*/*/last.onnx"))) == 2 and "A less B is" in said
    assert float(said.split()[-1]) == pytest.approx(suite["scores"][0]["gap"]["mean"])
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "residual/jednadvacet" in page and "maskable_ppo@1e6" in page
