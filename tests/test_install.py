"""The script behind `make demo` and `make test`."""

import importlib.util
import json
import sys
from pathlib import Path
from unittest import mock

import pytest

spec = importlib.util.spec_from_file_location("install", Path(__file__).parents[1] / ".ci" / "install.py")
install = importlib.util.module_from_spec(spec)
spec.loader.exec_module(install)


@pytest.mark.parametrize(("version", "cause"), [((3, 9), "3.9 is too old"), ((3, 15), "3.15 is too new")])
def test_the_wrong_python_is_named(version, cause):
    with pytest.raises(SystemExit, match=f"{cause}.*3.11 to 3.14"):
        install.check_python(version)


def test_a_half_made_venv_is_made_again_and_a_whole_one_is_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".venv").mkdir()
    with mock.patch("subprocess.call", return_value=0) as call:
        install.make_venv()
        assert call.call_args.args[0][1:] == ["-m", "venv", "--clear", ".venv"]
        monkeypatch.setattr(install, "answer", lambda *_: sys.version)
        install.make_venv()
    assert call.call_count == 1


@pytest.mark.parametrize(("needs", "calls"), [(["filelock", "nvidia-cudnn-cu13"], 1), (["filelock"], 0)])
def test_the_cpu_build_of_torch_is_fetched_only_in_place_of_cuda(needs, calls, monkeypatch):
    monkeypatch.setattr(install, "answer", lambda *_: json.dumps({"install": [{"metadata": {"requires_dist": needs}}]}))
    with mock.patch("subprocess.call", return_value=0) as call:
        install.prefer_torch_for_cpu()
    assert [install.TORCH_FOR_CPU in made.args[0] for made in call.call_args_list] == [True] * calls
