"""A game in the terminal: asks the people, lets the agents move, and keeps secrets from those who share the screen."""

import re
import sys
from pathlib import Path

from rich.markdown import Markdown

from ..envs.catalog import plain_name
from ..envs.rendering.narration import is_secret, narrate
from ..envs.rendering.text import group_actions
from ..envs.state import State
from ..envs.support.errors import Refusal, quote
from ..evaluation.play.coaching import AnyCoach, make_coach
from ..evaluation.play.replay import Replay, Transition, save_replay
from ..evaluation.play.sitting import Sitting
from ._screen import COLUMNS, position, wrap
from ._shared import out
from ._wording import variant

CLEAR_SCREEN = "\033[H\033[2J\033[3J"  # and what has scrolled off it
_LONGEST_LINE = 1000


class TerminalGame:
    def __init__(self, sitting: Sitting, coach: AnyCoach | None, file: Path | None) -> None:
        self._sitting, self._coach, self._file = sitting, coach, file

    def run(self) -> None:
        self._save()  # a file that cannot be written should stop the game before it starts
        print(introduce(self._sitting.replay))
        if self._sitting.people:
            print("Type an action or its start, or Enter if there is only one.\nAlso: hint, undo, redo, rules, quit.")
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
                print(wrap(self._coach.summary()))
            if self._file:
                print(wrap(f"Saved in {self._file}."))

    def _play(self) -> None:
        sitting = self._sitting
        while sitting.due:
            if sitting.due != "person":
                self._tell(sitting.advance())
            elif action := self._ask_in_private():
                self._tell(sitting.play(action))
        print(f"\n{position(sitting.state, sitting.viewer)}")
        if not sitting.state.is_over:
            print(f"The game was stopped at the limit of {len(sitting.replay.moves):,} moves.")

    def _ask_in_private(self) -> str | None:
        self._save()  # a closed window then loses nothing
        state = self._sitting.state
        if self._sitting.viewer is not None or not (is_secret(state) or state.scene(state.seat) != state.scene()):
            return self._ask(state)
        _read(f"\nOnly seat {state.seat} may look now. Press Enter when the others have looked away. ")
        try:
            return self._ask(state)
        finally:
            print(CLEAR_SCREEN, end="", flush=True)

    def _ask(self, state: State) -> str | None:
        """Return an action, or None once moves have been taken back or redone."""
        legal = group_actions(state.game.action_names[action] for action in state.legal_actions())
        menu = "Actions: " + " | ".join(f"{verb}:{', '.join(names)}" if names else verb for verb, names in legal)
        print(f"\n{position(state, state.seat, menu)}")
        while True:
            typed = _read(f"Seat {state.seat}> ")
            try:
                match "" if typed.strip() in state.game.action_names else typed.strip().lower():
                    case "rules" | "help" | "?":
                        out.print(Markdown(state.game.rules.manual))
                        print(f"\n{position(state, state.seat, menu)}")
                    case "hint":
                        print(wrap(f"Hint: {(self._coach or make_coach(state.game)).hint(state)[1]}"))
                    case "undo":
                        self._undo()
                        return None
                    case "redo":
                        self._redo()
                        return None
                    case _:
                        return understand(typed, state)
            except Refusal as refusal:
                print(wrap(f"{refusal}\n{menu}"))

    def _undo(self) -> None:
        undone = self._sitting.undo()
        if self._coach:
            self._coach.forget(undone)
        later = f", and all {len(undone) - 1} moves after it" if len(undone) > 2 else ""
        print(wrap(f"Seat {undone[0].before.seat} takes back {undone[0].move}{later}. To get it back, type redo."))

    def _redo(self) -> None:
        for step in self._sitting.redo():
            self._tell(step)

    def _tell(self, step: Transition) -> None:
        print(wrap(narrate(*step, self._sitting.viewer)))
        if self._coach and (comment := self._coach.comment(step)):
            print(wrap(comment))

    def _save(self) -> None:
        if self._file:
            save_replay(self._sitting.replay, self._file)


def introduce(replay: Replay) -> str:
    game = f"{variant(replay.game)} with"
    seats = ", ".join(f"{name} in seat {seat}" for seat, name in enumerate(replay.seats))
    return wrap(f"{game} {seats}" if len(game + seats) < COLUMNS else f"{game}\n{seats}")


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
