"""A game in the terminal: asks the people, lets the agents move, and keeps secrets from those who share the screen."""

import re
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from rich.markdown import Markdown

from ..agents.agent import Agent
from ..envs.catalog import plain_name
from ..envs.game import Game
from ..envs.rendering.narration import is_secret, narrate
from ..envs.rendering.text import as_text, group_actions
from ..envs.state import State
from ..envs.support.errors import Refusal, printable, quote
from ..evaluation.play.coach import Coach
from ..evaluation.play.replay import MAX_MOVES, PERSON, Move, Replay, save_replay
from ._shared import out

CLEAR_SCREEN = "\033[H\033[2J\033[3J"  # and what has scrolled off it
_LONGEST_LINE = 1000


class TerminalGame:
    """`players` has an agent a seat, or None for a person."""

    def __init__(
        self, game: Game, players: Sequence[Agent | None], seed: int | None, coach: Coach | None, file: Path | None
    ) -> None:
        self._players, self._coach, self._file = players, coach, file
        self._replay = Replay(game, [player.name if player else PERSON for player in players])
        self._dice, self._choices = np.random.default_rng(seed).spawn(2)
        people = [seat for seat, player in enumerate(players) if player is None]
        self._viewer = people[0] if len(people) == 1 else None  # whose secrets the screen may show at any time

    def run(self) -> None:
        self._save()  # a file that cannot be written should stop the game before it starts
        print(printable(introduce(self._replay)))
        if PERSON in self._replay.seats:
            print("Type an action or its start, or Enter if there is only one. Also: rules, quit.")
        try:
            self._play()
        except EOFError:
            print("\nYou left the game.")
        except KeyboardInterrupt:
            print()
            raise
        finally:  # also after Ctrl-C, and when an agent fails
            self._save()
            if self._coach:
                print(self._coach.summary())
            if self._file:
                print(printable(f"Saved in {self._file}."))

    def _play(self) -> None:
        replay = self._replay
        while not replay.state.is_over and len(replay.moves) < MAX_MOVES:
            step = replay.add(self._next_move(replay.state))
            print(narrate(*step, self._viewer))
            if self._coach and (comment := self._coach.comment(step)):
                print(comment)
        print(f"\n{as_text(replay.state, self._viewer)}")
        if not replay.state.is_over:
            print(f"The game was stopped at the limit of {MAX_MOVES:,} moves.")

    def _next_move(self, state: State) -> Move:
        if state.dice_to_throw:
            return state.copy().throw(self._dice)
        if agent := self._players[state.seat]:
            return self._replay.game.action_names[agent.act(state, self._choices)]
        self._save()  # a closed window then loses nothing
        if self._viewer is not None or not (is_secret(state) or state.scene(state.seat) != state.scene()):
            return _ask(state)
        _read(f"\nOnly seat {state.seat} may look now. Press Enter when the others have looked away. ")
        try:
            return _ask(state)
        finally:
            print(CLEAR_SCREEN, end="", flush=True)

    def _save(self) -> None:
        if self._file:
            save_replay(self._replay, self._file)


def introduce(replay: Replay) -> str:
    return f"{replay.game!r} with " + ", ".join(f"{name} in seat {seat}" for seat, name in enumerate(replay.seats))


def understand(typed: str, state: State) -> str:
    """Return the legal action that a person means: by its name, by what follows its colon, or by how either starts."""
    names: tuple[str, ...] = state.game.action_names
    wanted = plain_name(typed) if re.fullmatch(r"[\w\s:,]*", typed) else ""  # 1-3 must not be taken for 13
    legal = [names[action] for action in state.legal_actions()]
    if not typed.strip():
        if len(legal) > 1:
            raise Refusal("There is more than one action to choose from.")
        return legal[0]
    for name in names:
        if name == typed.strip() or plain_name(name) == wanted:
            if name not in legal:
                raise Refusal(f"{name} is not allowed now.")
            return name
    arguments = {name: plain_name(name.partition(":")[2]) for name in legal}
    meant = [name for name in legal if wanted and arguments[name] == wanted]
    if not meant and wanted[-1:].isalpha():  # never complete a number: keep:1 is not short for keep:15
        meant = [name for name in legal if plain_name(name).startswith(wanted) or arguments[name].startswith(wanted)]
    if len(meant) != 1:
        raise Refusal(f"{quote(typed.strip())} {'could be several actions' if meant else 'is no action here'}.")
    return meant[0]


def _ask(state: State) -> str:
    legal = group_actions(state.game.action_names[action] for action in state.legal_actions())
    menu = " | ".join(f"{verb}:{', '.join(arguments)}" if arguments else verb for verb, arguments in legal)
    print(f"\n{as_text(state, state.seat)}")
    while True:
        print(textwrap.fill(f"Actions: {menu}", 80, subsequent_indent="  "))
        typed = _read(f"Seat {state.seat}> ")
        if typed.strip().lower() in ("rules", "help", "?"):
            out.print(Markdown(state.game.rules.manual))
            continue
        try:
            return understand(typed, state)
        except Refusal as refusal:
            print(refusal)


def _read(prompt: str) -> str:
    """Return a typed line, or raise EOFError if the person wants to leave."""
    print(prompt, end="", flush=True)
    try:
        line = rest = sys.stdin.readline(_LONGEST_LINE) if sys.stdin else ""
        while len(rest) == _LONGEST_LINE and not rest.endswith("\n"):
            rest = sys.stdin.readline(_LONGEST_LINE)
    except UnicodeDecodeError:
        return "\N{REPLACEMENT CHARACTER}"
    if not line or line.strip().lower() in ("q", "quit", "exit"):
        raise EOFError
    if not sys.stdin.isatty():
        print()  # a terminal echoes the Enter key
    return line
