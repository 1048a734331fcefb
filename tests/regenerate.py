"""Rewrite the manual pages, their pictures and the playthroughs: python tests/regenerate.py

Tests fail while the pages or the playthroughs differ from what this writes. Read the diff before you commit it: a
changed playthrough means that a game now behaves differently.
"""

import textwrap
from pathlib import Path

import numpy as np
from PIL import Image

import kostky
from kostky.envs.catalog import BUILT_IN
from kostky.envs.rendering.manual import manual_page
from kostky.envs.rendering.narration import narrate
from kostky.envs.rendering.picture import as_picture
from kostky.evaluation.play.replay import Replay

ROOT = Path(__file__).parents[1]

# Games short enough to read, which still meet most rules.
OPTIONS = {
    "deset_tisic": {"target": 4000},
    "jednicka": {"target": 40},
    "machacek": {"players": 3, "target": 3},
    "mary": {"rerolls": 1},
    "mezi_kozy": {"target": 10},
    "modre_oci": {"rerolls": 2},
    "nasobek": {"players": 3, "rerolls": 1},
    "severska_baba": {"target": 12},
    "veska": {"parts": 3, "rerolls": 1},
    "vrhcaby": {"rounds": 3},
    "zlate_stoleti": {"target": 50},
}
MONTAGE = [["severska_baba", "machacek", "deset_tisic"], ["vrhcaby", "veska"]]
MONTAGE_WIDTH = 1500


def play_out(game, seed=0, slips=0.2):
    """Record a game of the heuristic, with a share of its moves made at random."""
    rng, heuristic = np.random.default_rng(seed), kostky.make_agent("heuristic", game)
    replay = Replay(game, ["heuristic"] * game.players)
    while not (state := replay.state).is_over:
        if state.dice_to_throw:
            replay.add(state.copy().throw(rng))
        else:
            action = rng.choice(state.legal_actions()) if rng.random() < slips else heuristic.act(state, rng)
            replay.add(game.action_names[action])
    return replay


def playthrough(name):
    game = kostky.make_game(name, **OPTIONS.get(name, {}))
    replay = play_out(game)
    lines = [f"{game!r}, written by tests/regenerate.py. Features that are not listed are 0."]
    for number, step in enumerate(replay.steps()):
        if number % 40 == 0:
            lines.append(f"\n{step.before}\n")
        lines.append(narrate(*step, step.before.seat))
        if isinstance(step.move, str):
            seen = [f"{key}={value}" for key, value in game.features(step.before.observation()).items() if value]
            legal = [game.action_names[action] for action in step.before.legal_actions()]
            lines += [_listed("saw", seen), _listed("could", legal)]
    return "\n".join([*lines, f"\n{replay.state}\n", f"Returns: {replay.state.returns}\n"])


def texts(name):
    """Return a game's generated text files, by path."""
    page = manual_page(kostky.make_game(name), f"../images/{name}.png")
    policy = f"![The optimal policy, as benchmarks/{name}_policy.py draws it](../images/{name}-policy.png)"
    return {
        ROOT / "docs" / "games" / f"{name}.md": page.replace("## Perfect play\n", f"## Perfect play\n\n{policy}\n"),
        ROOT / "tests" / "playthroughs" / f"{name}.txt": playthrough(name),
    }


def picture(name):
    """Draw the last of the fullest positions of a default game."""
    steps = play_out(kostky.make_game(name), slips=0).steps()
    states = [step.after for step in steps if not step.after.dice_to_throw]
    return Image.fromarray(as_picture(max(reversed(states), key=_fullness)))


def _fullness(state):
    scene = state.scene()
    stones = sum(len(panel.stones) for panel in scene.panels)
    return min(sum(len(row.faces) for row in scene.dice), 6) + min(len(scene.dice), 2) + len(scene.notes) + stones


def _listed(label, words):
    return textwrap.fill(" ".join(words) or "-", 120, initial_indent=f"    {label:6}", subsequent_indent=" " * 10)


def _save(image, name):
    image.quantize(200, dither=Image.Dither.NONE).save(ROOT / "docs" / "images" / f"{name}.png")


def _montage(pictures):
    """Scale the pictures of each row to one height, at which they fill the width."""
    strips = []
    for names in MONTAGE:
        row = [pictures[name] for name in names]
        scale = MONTAGE_WIDTH / sum(image.width / image.height for image in row)
        strip = np.hstack([image.resize((int(scale * image.width / image.height), int(scale))) for image in row])
        strips.append(np.pad(strip, [(0, 0), (0, MONTAGE_WIDTH - strip.shape[1]), (0, 0)], "edge"))
    return Image.fromarray(np.vstack(strips))


def main():
    pictures = {name: picture(name) for name in BUILT_IN}
    for name in BUILT_IN:
        for path, text in texts(name).items():
            path.write_text(text, encoding="utf-8")
        _save(pictures[name], name)
    _save(_montage(pictures), "games")


if __name__ == "__main__":
    main()
