"""Puts the library's names and messages, which are written for programmers, in a player's words."""

import re

from ..envs.catalog import find_rules, list_games
from ..envs.game import Game

_ADVICE_FOR_CODE = re.compile(r"kostky\.\w+\(|\bmemory=|\bUse evaluate\b")
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z`'])")
_VALUES = {"True": "on", "true": "on", "False": "off", "false": "off", "None": "none"}


def variant(game: Game) -> str:
    """Name a game with the options that were changed, such as "Jednička (target: 50)"."""
    return for_players(repr(game))


def for_players(message: str) -> str:
    """Give games their titles and options their labels, and leave out advice that only a program could follow."""
    games = rf"\b({'|'.join(list_games())}|kostky/\w+-v\d+)"

    def titled(found: re.Match[str]) -> str:
        return find_rules(found[1]).title + (f" ({plain_code(found[2])})" if found[2] else "")

    def refused(found: re.Match[str]) -> str:
        return f"{found[2].replace('_', ' ').capitalize()} cannot be {found[3]}: "

    message = " ".join(part for part in _SENTENCE_END.split(message) if not _ADVICE_FOR_CODE.search(part)) or message
    message = re.sub(games + r"\(([^()]*)\)", titled, message)
    message = re.sub(games + r" cannot take (\w+)=(.*?): (?=[a-z])", refused, message)
    return re.sub(games + r" cannot take these options: (.*)", lambda found: _sentence(found[2]), message)


def plain_code(code: str) -> str:
    """Turn what the manual sets as code, such as claim:indian1 or keep="choose", into words."""
    code = re.sub(r"(?<==)\w+", lambda value: _VALUES.get(value[0], value[0]), code)
    code = re.sub(r"[_:]|(?<=[a-z]{2})(?=\d)", " ", re.sub(r"[\"'\[\]]", "", code))
    return code.replace("=", ": ")


def _sentence(reason: str) -> str:
    return plain_code(reason[:1].upper() + reason[1:])
