"""Results as tables of text, which the terminal and the report both show."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ...envs.support.errors import printable
from ..statistics.intervals import Estimate
from .records import Regret, Result, Suite, Tournament

_NUMBERS = re.compile(r"([-+\d.,e%\n]|inf| to )*")


class TextTable(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def numeric_columns(self) -> list[int]:
        return [
            index for index, cells in enumerate(zip(*self.rows, strict=True)) if all(map(_NUMBERS.fullmatch, cells))
        ]


def rivals(result: Result) -> str:
    names = result.opponents[:1] if len(set(result.opponents)) == 1 else result.opponents
    return ", ".join(names)


def pairing(result: Result) -> str:
    return f"{result.agent} against {rivals(result)}" if result.opponents else f"{result.agent} alone"


def setting(result: Result) -> str:
    return _assignments(result.options)


def returns_table(result: Result) -> TextTable:
    rows = [("Return", *_cells(result))]
    if result.adjusted:
        rows.append(("Return, luck taken out", *_cells(result.adjusted)))
    if result.exact:
        rows.append(("Return, exactly", f"{result.exact.mean:z.6f}", ""))
    if result.win_share is not None:
        interval = f"{result.win_share_low or 0:.2%} to {result.win_share_high or 0:.2%}"
        rows.append(("Win share", f"{result.win_share:.2%}", interval))
    if result.opponents:
        rows += [(f"Return in seat {seat}", *_cells(estimate)) for seat, estimate in enumerate(result.by_seat)]
    title = f"{pairing(result)} in {result.game} ({setting(result)}): {result.games:,} games, seed {result.seed}"
    return TextTable(title, ("", "mean", "95% interval"), rows, "\n".join(_remarks(result)))


def mistakes_table(result: Result, most: int | None = None) -> TextTable:
    rows = [
        (f"{m.cost:.3g}", m.move, m.best, _assignments(m.features) or "all are 0")
        for m in (result.regret.worst[:most] if result.regret else [])
    ]
    return TextTable("Worst mistakes", ("cost", "played", "best", "position (features that are not 0)"), rows)


def ratings_table(tournament: Tournament) -> TextTable:
    rows = [(rating.agent, *_cells(rating)) for rating in tournament.ratings]
    first = tournament.matches[0]
    title = f"Ratings in {first.game} ({setting(first)}): {first.games:,} games a match, seed {first.seed}"
    note = "Bradley-Terry on the Elo scale: 400 points are odds of ten to one."
    return TextTable(title, ("agent", "rating", "95% interval"), rows, note)


def matches_table(results: Sequence[Result]) -> TextTable:
    header = ("agent", "against", "return", "95% interval", "truncated", "illegal")
    rows = [
        (r.agent, rivals(r), *_cells(r.best_estimate), f"{r.truncated:,}", f"{_illegal_actions(r):,}") for r in results
    ]
    return TextTable("Matches", header, rows, "Returns have luck taken out." if results[0].adjusted else "")


def suite_table(suite: Suite) -> TextTable:
    rows = [(s.match.game, s.match.agent, *_cells(s), s.reference, f"{s.match.truncated:,}") for s in suite.scores]
    overall = f"Interquartile mean: {suite.mean:z.3f}"
    if suite.low is None or suite.high is None:
        note = f"{overall}. An interval needs several agents a game, one for each training seed."
    else:
        note = f"{overall} (95% interval {suite.low:z.3f} to {suite.high:z.3f})."
    if suite.missing:
        note += f"\nThis is not the whole suite, which also has {', '.join(suite.missing)}."
    header = ("game", "agent", "score", "95% interval", "1 is", "truncated")
    return TextTable(f"Suite, protocol {suite.protocol}: 0 is random", header, rows, note)


def overview_table(results: Sequence[Result]) -> TextTable:
    """A row a result, without the columns that none of them fills."""
    columns: dict[str, Callable[[Result], object]] = {
        "agent": lambda r: r.agent,
        "against": rivals,
        "games": lambda r: f"{r.games:,}",
        "return": lambda r: "{}\n{}".format(*_cells(r)),
        "luck taken out": lambda r: r.adjusted and "{}\n{}".format(*_cells(r.adjusted)),
        "exactly": lambda r: r.exact and f"{r.exact.mean:z.5f}",
        "win share": lambda r: r.win_share is not None and f"{r.win_share:.1%}",
        "saving": lambda r: r.saving and f"{r.saving:,.1f}",
        "regret a game": lambda r: r.regret and f"{r.regret.per_game:.3g}",
        "exploitability": lambda r: r.exact and r.exact.exploitability is not None and f"{r.exact.exploitability:z.5f}",
        "truncated": lambda r: r.truncated and f"{r.truncated:,}",
        "illegal": lambda r: _illegal_actions(r) and f"{_illegal_actions(r):,}",
    }
    cells = {heading: [str(cell(result) or "") for result in results] for heading, cell in columns.items()}
    filled = {heading: column for heading, column in cells.items() if any(column)}
    note = "The saving is how many times as many games plain counting needs for the same variance."
    return TextTable(
        "Results", list(filled), list(zip(*filled.values(), strict=True)), note if "saving" in filled else ""
    )


def provenance_table(results: Sequence[Result]) -> TextTable:
    rows = [
        (pairing(r), f"{r.games:,}", str(r.seed), str(r.game_version), ", ".join(map(" ".join, r.versions.items())))
        for r in results
    ]
    return TextTable("Seeds and versions", ("match", "games", "seed", "game version", "versions"), rows)


def regret_in_words(regret: Regret) -> str:
    return (
        f"Regret: {regret.per_game:.3g} a game and {regret.per_decision:.3g} a decision; "
        f"{regret.mistakes:,} of {regret.decisions:,} decisions were mistakes."
    )


def _illegal_actions(result: Result) -> int:
    return result.illegal_actions + result.opponent_illegal_actions


def _assignments(values: Mapping[str, object]) -> str:
    return printable(", ".join(f"{name}={value}" for name, value in values.items()))


def _cells(estimate: Estimate) -> tuple[str, str]:
    mean, low, high = estimate.as_text()
    return mean, f"{low} to {high}"


def _remarks(result: Result) -> list[str]:
    lines = []
    if result.saving is not None and (result.adjusted or result.opponents):
        lines.append(f"Saving: plain counting needs {result.saving:,.1f} times as many games for the same variance.")
    if result.exact and result.exact.exploitability is not None:
        lines.append(f"Exploitability, exactly: {result.exact.exploitability:z.6f}.")
    if result.regret and result.regret.decisions:
        lines.append(regret_in_words(result.regret))
    lines.append(
        f"A game takes {result.mean_length:,.1f} steps. Truncated games: {result.truncated:,}. "
        f"Illegal actions: {result.illegal_actions:,}"
        + (f", and {result.opponent_illegal_actions:,} by opponents." if result.opponent_illegal_actions else ".")
    )
    if result.truncated:
        lines.append("Truncated games have no result: the intervals span their worst and best case.")
    return lines + result.notes
