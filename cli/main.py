"""The entry point. Each subcommand is the function `command` in the module of its name."""

import importlib
import io
import os
import sys
from typing import Annotated

import typer

from ..envs.support.errors import Refusal, printable, quote
from ..envs.version import VERSION

COMMANDS = ("list", "rules", "play", "replay", "solve", "train", "evaluate", "tournament", "sweep", "report")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"kostky {VERSION}")
        raise typer.Exit


def _before_any_command(
    modules: Annotated[
        list[str] | None, typer.Option("--import", metavar="MODULE", help="Import a module that registers your game.")
    ] = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_show_version)] = False,
) -> None:
    """Fourteen Czech dice games for reinforcement learning, with the right answers included.

    \b
    Examples:
      kostky list
      kostky play jednicka
      kostky train jednicka --out runs/pig
      kostky evaluate jednicka runs/pig --opponent optimal
    """
    for module in modules or ():
        try:
            importlib.import_module(module)
        except (ImportError, SyntaxError, TypeError, ValueError) as error:
            raise Refusal(f"Cannot import {quote(module)}: {error}") from error


def make_app() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback()(_before_any_command)
    for name in COMMANDS:
        app.command(name)(importlib.import_module(f".{name}", __package__).command)
    return app


def main(arguments: list[str] | None = None) -> None:
    sys.path.append(os.getcwd())  # for users' own games and agents
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every pipe takes Czech letters
    try:
        make_app()(arguments, prog_name="kostky")
    except (Refusal, OSError) as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
