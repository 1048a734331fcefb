"""Positions as an animated GIF."""

from collections.abc import Sequence
from io import BytesIO

import numpy as np
from PIL import Image

from ..state import State
from ..support.errors import Refusal
from .picture import as_picture

MAX_PIXELS = 500_000_000  # of all frames together: Pillow holds them in memory, a byte each
_FRAME_MS, _LAST_FRAME_MS = 900, 4000


def as_gif(frames: Sequence[tuple[State, str]], seat: int | None = None) -> bytes:
    """Animate positions of one game, each with its caption."""
    samples = [as_picture(state, seat) for state, _ in (*frames[:: len(frames) // 8 + 1], frames[-1])]
    most = MAX_PIXELS // samples[0][..., 0].size
    if len(frames) > most:
        raise Refusal(f"A GIF of this game can have {most:,} frames at most, and this one would need {len(frames):,}.")
    # With one palette for all frames nothing flickers, and only what has changed is stored.
    palette = Image.fromarray(np.concatenate(samples)).quantize(128)
    images = (
        Image.fromarray(as_picture(state, seat, caption=caption)).quantize(palette=palette, dither=Image.Dither.NONE)
        for state, caption in frames
    )
    file, durations = BytesIO(), [_FRAME_MS] * (len(frames) - 1) + [_LAST_FRAME_MS]
    next(images).save(file, "GIF", save_all=True, append_images=images, duration=durations, loop=0, optimize=False)
    return file.getvalue()
