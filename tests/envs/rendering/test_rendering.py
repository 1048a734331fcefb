import subprocess
import sys
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from regenerate import OPTIONS, play_out
from support import play

import kostky
from kostky.envs.catalog import BUILT_IN, find_rules
from kostky.envs.rendering import animation, sprites
from kostky.envs.rendering.picture import as_picture
from kostky.envs.rendering.text import as_text
from kostky.envs.scene import DiceRow, Panel, Scene


def test_a_position_as_text():
    assert str(play("jednicka", "throw", [6], "throw", [6], "stop", "throw", [3])).splitlines() == [
        "Jednička (Pig): seat 1 to move",
        "Last throw: 3",
        "┌───────┐",
        "│     ● │",
        "│   ●   │",
        "│ ●     │",
        "└───────┘",
        "Turn points: 3",
        "Target: 100",
        "  Seat 0: 12",
        "> Seat 1:  0",
    ]


@pytest.mark.parametrize(
    ("name", "script", "options", "status"),
    [
        ("nasobek", ["throw"], {}, "seat 0 throws 2 dice"),
        ("nasobek", ["throw", [1, 1], "throw", [1, 2]], {}, "seat 1 wins"),
        ("nasobek", ["throw", [1, 1]] * 3, {"players": 3}, "seats 0, 1 and 2 share the win"),
        ("nasobek", ["throw", [3, 4]], {"players": 1}, "finished with a score of 12"),
        ("zlate_stoleti", ["throw", [6, 6]] * 3, {"players": 1}, "finished in turn 3"),
    ],
)
def test_the_first_line_says_how_the_game_stands(name, script, options, status):
    assert str(play(name, *script, **options)).splitlines()[0].endswith(f": {status}")


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_picture_keeps_its_size_and_follows_the_game(name):
    steps = list(play_out(kostky.make_game(name, **OPTIONS.get(name, {}))).steps())
    states = [step.before for step in steps[:: len(steps) // 6 + 1]] + [steps[-1].after]
    pictures = [as_picture(state) for state in states]
    (height, width, channels), *other_shapes = {picture.shape for picture in pictures}
    assert (other_shapes, height % 16, width % 16, channels, pictures[0].dtype) == ([], 0, 0, 3, np.uint8)
    assert len({picture.tobytes() for picture in pictures}) == len(set(map(str, states)))


@pytest.mark.parametrize("name", ["veska", "vrhcaby", "severska_baba"])
def test_each_of_eight_seats_has_its_total_in_the_picture(name):
    state = play(name, players=8)
    pictures = {as_picture(state).tobytes()}
    for seat in range(8):
        state.records["scores"][0, seat] = 7
        pictures.add(as_picture(state).tobytes())
    assert len(pictures) == 9


def test_a_scene_that_outgrows_its_room_is_drawn_smaller(monkeypatch):
    state = play("jednicka")
    plain = as_picture(state)
    rows = (DiceRow("Many", (1,) * 30),) * 9 + (DiceRow("", ()),)
    crowded = Scene(rows, ("x" * 500, ""), (Panel(("late",)),) * 2, (("late", ("1", "2")),))
    monkeypatch.setattr(state, "scene", lambda seat: crowded)
    assert as_picture(state).shape == plain.shape
    assert not np.array_equal(as_picture(state), plain)


@pytest.mark.parametrize("render", [as_text, lambda state, seat: as_picture(state, seat).tobytes()])
def test_only_their_holder_sees_hidden_dice(render):
    first, second = (play("machacek", dice, "claim:54") for dice in ([4, 5], [1, 3]))
    assert [render(first, seat) == render(second, seat) for seat in (0, 1, None)] == [False, True, True]


@pytest.mark.parametrize("bold", [False, True])
def test_the_font_has_every_czech_letter(bold):
    letters = set("áčďéěíňóřšťúůýžÁČĎÉĚÍŇÓŘŠŤÚŮÝŽ" + "".join(find_rules(name).title for name in BUILT_IN))
    missing = "\N{SNOWMAN}"
    assert len({sprites.words(c, 20, "black", bold).tobytes() for c in {*letters, missing}}) == len(letters) + 1


def test_a_gif_past_its_limit_is_refused():
    with pytest.raises(ValueError, match=r"frames at most, and this one would need 5,000"):
        animation.as_gif([(play("jednicka"), "")] * 5000)


def test_a_gif_shows_the_pictures():
    states = [play("mary"), play("mary", "throw", [1])]
    gif = Image.open(BytesIO(animation.as_gif([(state, "") for state in states])))
    gif.seek(1)
    errors = [np.abs(np.asarray(gif.convert("RGB"), int) - as_picture(state)).mean() for state in states]
    assert errors[1] < 0.5 < errors[0]


def test_text_needs_no_pillow():
    code = "import sys, kostky.envs.rendering.text; print('PIL' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
