"""With NUMBA_DISABLE_JIT=1 the rules run as plain Python, and play the same games."""

import os
import subprocess
import sys
from pathlib import Path

PLAY = """
import zlib, gymnasium, kostky
from kostky.envs.catalog import environment_id
for name in kostky.list_games():
    batch, total = kostky.make_batch(name, size=3, seed=0), 0
    batch.reset()
    for _ in range(80):
        step = batch.step(batch.sample_actions())
        total = zlib.crc32(b"".join(getattr(step, field).tobytes() for field in step.__slots__), total)
    env = gymnasium.make(environment_id(name))
    observation, info = env.reset(seed=0)
    for _ in range(60):
        observation, _, over, _, info = env.step(int(info["action_mask"].nonzero()[0][-1]))
        total = zlib.crc32(observation.tobytes(), total)
        info = env.reset()[1] if over else info
    print(name, total)
"""
STEP_THROUGH = """
import sys, kostky, two_dice_pig
def trace(frame, event, _):
    if frame.f_code is two_dice_pig.land.__code__:
        print(frame.f_locals["s"].turn_points, frame.f_locals["o"].target)
state = kostky.make_game("two_dice_pig").new_state()
sys.settrace(trace)
for dice in [3, 4], [5, 6]:
    state.apply("throw"), state.land(dice)
"""


def python(program, **variables):
    examples, environment = Path(__file__).parents[2] / "examples", os.environ | variables
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", program]
    return subprocess.run(command, cwd=examples, env=environment, capture_output=True, text=True, check=True).stdout


def test_every_game_plays_as_when_compiled(capsys):
    exec(PLAY, {})
    assert python(PLAY, NUMBA_DISABLE_JIT="1") == capsys.readouterr().out


def test_a_debugger_sees_into_a_users_rules():
    assert python(STEP_THROUGH, NUMBA_DISABLE_JIT="1") == "0 100\n7 100\n"
