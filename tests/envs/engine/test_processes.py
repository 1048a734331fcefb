"""Compiling, caching, threads and worker processes."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
import zlib

import pytest

import kostky
from kostky.envs import jit

PLAY = """
import kostky
for name in {names}:
    state = kostky.make_game(name).new_state()
    state.apply(0), state.land([4] * state.dice_to_throw)
    print(state.observation().tolist())
"""
KERNEL = """
from kostky.envs.jit import kernel
import helper
@kernel
def triple(number): return helper.factor() * number
print(triple(5))
"""
HELPER = "from kostky import rule\nFACTOR = {}\n@rule\ndef factor(): return FACTOR\n"


def python(*arguments, folder, **variables):
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"} | {name: str(v) for name, v in variables.items()}
    return subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True, check=True
    )


def test_import_is_light(tmp_path):
    program = "import kostky, sys; print({'torch', 'matplotlib', 'numba', 'scipy'} & set(sys.modules))"
    assert python("-c", program, folder=tmp_path).stdout == "set()\n"


def test_the_id_can_name_the_module(tmp_path):
    program = "import gymnasium; print(gymnasium.make('kostky:kostky/Jednicka-v0', seat=0).reset(seed=0)[0].tolist())"
    assert python("-c", program, folder=tmp_path).stdout == "[0.0, 0.0, 0.0]\n"


def test_games_cached_by_different_processes_keep_their_own_rules(tmp_path):
    def play(*names):
        return python("-c", PLAY.format(names=names), folder=tmp_path, NUMBA_CACHE_DIR=tmp_path)

    first, second, both = play("jednicka"), play("mezi_kozy"), play("jednicka", "mezi_kozy")
    assert "compiling jednicka" in first.stderr and first.stdout != second.stdout
    assert (both.stdout, both.stderr) == (first.stdout + second.stdout, "")


@pytest.fixture
def run_kernel(tmp_path):
    (tmp_path / "main.py").write_text(KERNEL)
    (tmp_path / "helper.py").write_text(HELPER.format(3))
    return lambda **variables: python("main.py", folder=tmp_path, **variables)


def test_an_edit_in_another_file_is_compiled(run_kernel, tmp_path):
    assert run_kernel().stdout == "15\n"
    assert run_kernel().stderr == ""
    (tmp_path / "helper.py").write_text(HELPER.format(4))
    assert run_kernel().stdout == "20\n"


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_compile_cache_is_rebuilt(run_kernel, tmp_path, suffix):
    run_kernel()
    (path,) = tmp_path.glob(f"**/*.{suffix}")
    whole = path.read_bytes()
    for damaged in whole[:40], whole[:100] + bytes(200) + whole[300:]:
        path.write_bytes(damaged)
        done = run_kernel()
        assert done.stdout == "15\n" and "compiling" in done.stderr
    assert run_kernel().stderr == ""


def test_rules_of_a_module_that_cannot_be_imported_run_a_second_time(tmp_path):
    (tmp_path / "rules.py").write_text("import kostky\n@kostky.rule\ndef factor(): return 3\n")
    ran = KERNEL.replace("import helper", "import runpy; factor = runpy.run_path('rules.py')['factor']")
    (tmp_path / "main.py").write_text(ran.replace("helper.", ""))
    assert [python("main.py", folder=tmp_path).stdout for _ in range(2)] == ["15\n"] * 2


def test_with_no_writable_folder_it_compiles_uncached(run_kernel, tmp_path):
    blocked = tmp_path / "__pycache__"  # a file where a folder is needed stops even root
    blocked.touch()
    for _ in range(2):
        done = run_kernel(NUMBA_CACHE_DIR=blocked, XDG_CACHE_HOME=blocked, HOME=blocked)
        assert done.stdout == "15\n" and "compiling" in done.stderr


def test_other_options_compile_nothing(monkeypatch):
    checksum(size=2)
    monkeypatch.setattr(jit.Kernel, "_compile", lambda *_: pytest.fail("compiled again"))
    assert checksum(size=2, players=5, target=7, reward="lead") != checksum(size=2)


def checksum(size=40_000, **settings):
    batch, total = kostky.make_batch("jednicka", size=size, seed=1, **{"target": 10} | settings), 0
    batch.reset()
    for _ in range(10):
        step = batch.step(batch.sample_actions())
        for field in step.__slots__:
            total = zlib.crc32(getattr(step, field).tobytes(), total)
    return total


@pytest.fixture
def set_threads():
    yield kostky.set_threads
    kostky.set_threads(None)


def test_results_do_not_depend_on_threads(set_threads):
    assert len({set_threads(count) or checksum() for count in (1, 2, 3)}) == 1


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", [m for m in ("fork", "spawn") if m in multiprocessing.get_all_start_methods()])
def test_workers_do_not_hang_after_the_parent_used_threads(set_threads, monkeypatch, method):
    monkeypatch.setenv("KOSTKY_THREADS", "2")
    batch = kostky.make_batch("jednicka", size=40_000, seed=0)
    batch.reset()
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert (pool.apply_async(batch.sample_actions).get(timeout=300) == batch.sample_actions()).all()


def test_a_wrong_thread_count_is_refused(monkeypatch):
    with pytest.raises(ValueError, match="from 1 to 1,024"):
        kostky.set_threads(0)
    monkeypatch.setenv("KOSTKY_THREADS", "many")
    with pytest.raises(ValueError, match="KOSTKY_THREADS"):
        checksum()


LONG_MATCH = """
import signal, kostky
signal.signal(signal.SIGINT, signal.default_int_handler)
game, bare = kostky.make_game("jednicka", target=1_000_000), dict(luck=False, regret=False, exact=False)
kostky.evaluate(game, "heuristic", games=2, max_steps=10, **bare)
print(flush=True)
kostky.evaluate(game, "heuristic", games=10**6, max_steps=10**8, **bare)
"""


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_stops_a_compiled_match():
    with subprocess.Popen([sys.executable, "-c", LONG_MATCH], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as match:
        try:
            match.stdout.readline()
            time.sleep(1)
            match.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in match.communicate(timeout=30)[1]  # one call for all games takes minutes
        finally:
            match.kill()
