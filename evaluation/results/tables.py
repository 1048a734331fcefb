"""Results as tables of text, which the terminal, a notebook and the report all show."""

import re
from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import NamedTuple

from ...envs.support.errors import printable
from ..statistics.intervals import Estimate
from ..statistics.tally import win_share
from .records import Gap, GapScore, Regret, Result, Score, Shown, Suite, Tournament

_NUMBERS = re.compile(r"([-+\d.,e%\n]|inf| to )*")
_MISTAKES_SHOWN = 5


class TextTable(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def numeric_columns(self) -> list[int]:
        return [
            index for index, cells in enumerate(zip(*self.rows, strict=True)) if all(map(_NUMBERS.fullmatch, cells))
        ]

    def as_html(self) -> str:
        def row(tag: str, cells: Sequence[str]) -> str:
            sides = ["right" if column in numeric else "left" for column in range(len(cells))]
            pairs = zip(sides, map(escape, cells), strict=True)
            return "".join(["<tr>", *(f'<{tag} style="text-align: {s}">{cell}</{tag}>' for s, cell in pairs), "</tr>"])

        numeric = self.numeric_columns()
        return (  # the classes keep a notebook from reading dollars as formulas
            f'<div class="tex2jax_ignore mathjax_ignore"><p><strong>{escape(self.title)}</strong></p><table>'
            f"<thead>{row('th', self.header)}</thead><tbody>{''.join(row('td', cells) for cells in self.rows)}</tbody>"
            f'</table><p style="white-space: pre-line">{escape(self.note)}</p></div>'
        )


def tables_of(shown: Shown) -> list[TextTable]:
    if isinstance(shown, Result):
        return [table for table in (returns_table(shown), mistakes_table(shown, _MISTAKES_SHOWN)) if table.rows]
    if isinstance(shown, Tournament):
        return [ratings_table(shown), matches_table(shown.matches)]
    if isinstance(shown, Suite):
        return [suite_table(shown)]
    assert isinstance(shown, Gap)
    return [TextTable("Gap to perfect play", ("gap", "95% interval", "method"), [(*_gap_cells(shown), shown.method)])]


def rivals(result: Result) -> str:
    names = result.opponents[:1] if len(set(result.opponents)) == 1 else result.opponents
    return ", ".join(names)


def pairing(result: Result) -> str:
    return f"{result.agent} against {rivals(result)}" if result.opponents else f"{result.agent} alone"


def setting(result: Result) -> str:
    return assignments(result.options)


def returns_table(result: Result) -> TextTable:
    """The best figure leads, and only that is given as a share of wins too."""
    returns = _returns(result)
    rows = [(f"Return, {how}", *(_cells(ends) if ends else (f"{mean:z.6f}", ""))) for how, mean, ends in returns]
    if result.gap:
        rows.insert(1, (f"Gap to perfect play ({result.gap.method})", *_gap_cells(result.gap)))
    if result.opponents:
        how, mean, ends = returns[0]
        interval = f"{_share(result, ends.low):.2%} to {_share(result, ends.high):.2%}" if ends else ""
        rows.insert(1, (f"Win share, {how}", f"{_share(result, mean):.2%}", interval))
    if result.opponents:
        rows += [(f"Return in seat {seat}", *_cells(estimate)) for seat, estimate in enumerate(result.by_seat)]
    title = f"{pairing(result)} in {result.game} ({setting(result)}): {result.games:,} games, seed {result.seed}"
    return TextTable(title, ("", "mean", "95% interval"), rows, "\n".join(_remarks(result)))


def mistakes_table(result: Result, most: int | None = None) -> TextTable:
    rows = [
        (f"{m.cost:.3g}", m.move, m.best, assignments(m.features) or "all are 0")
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
    rows = [_score_cells(score) for score in suite.scores]
    by_gap = isinstance(suite.scores[0], GapScore)
    note = f"{'Mean' if by_gap else 'Interquartile mean'}: {suite.mean:z.3f}"
    if suite.low is None or suite.high is None:
        note += ". An interval needs several agents a game, one for each training seed."
    else:
        note += f" (95% interval {suite.low:z.3f} to {suite.high:z.3f})."
        if len({row[0] for row in rows}) == len(rows):
            note += " With one agent a task, that covers the sampling but not training's seeds."
    if suite.missing:
        note += f"\nThis is not the whole suite, which also has {', '.join(suite.missing)}."
    if by_gap:
        header = ("task", "agent", "score", "95% interval", "gap")
        return TextTable(f"Suite, protocol {suite.protocol}: digits of perfection, from 0 to 4", header, rows, note)
    columns = ("game", "agent", "score", "95% interval", "1 is", "truncated")
    return TextTable(f"Suite, protocol {suite.protocol}: 0 is random", columns, rows, note)


def _score_cells(score: Score | GapScore) -> tuple[str, ...]:
    if isinstance(score, Score):
        return score.match.game, score.match.agent, *_cells(score), score.reference, f"{score.match.truncated:,}"
    interval = f"{score.low:.2f} to {score.high:.2f}" if score.gap.games or score.random_gap.games else ""
    return score.task, score.agent, f"{score.mean:.2f}", interval, f"{score.gap.mean:.3g}"


def overview_table(results: Sequence[Result]) -> TextTable:
    """A row a result, without the columns that none of them fills."""
    columns: dict[str, Callable[[Result], object]] = {
        "agent": lambda r: r.agent,
        "against": rivals,
        "games": lambda r: f"{r.games:,}",
        "exactly": lambda r: r.exact and f"{r.exact.mean:z.5f}",
        "luck taken out": lambda r: r.adjusted and "{}\n{}".format(*_cells(r.adjusted)),
        "return": lambda r: "{}\n{}".format(*_cells(r)),
        "win share": lambda r: r.opponents and f"{_share(r, _returns(r)[0][1]):.2%}",
        "gap": lambda r: r.gap and "\n".join(filter(None, _gap_cells(r.gap))),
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


def assignments(values: Mapping[str, object]) -> str:
    return printable(", ".join(f"{name}={value}" for name, value in values.items()))


def _cells(estimate: Estimate) -> tuple[str, str]:
    mean, low, high = estimate.as_text()
    return mean, f"{low} to {high}"


def _gap_cells(gap: Gap) -> tuple[str, str]:
    return _cells(gap) if gap.games else (gap.as_text()[0], "")


def _returns(result: Result) -> list[tuple[str, float, Estimate | None]]:
    """Return how each figure for the return was found, its mean and its interval. The best comes first."""
    sampled = [("luck taken out", result.adjusted), ("as played", result)]
    exact = [("exactly", result.exact.mean, None)] if result.exact else []
    return [*exact, *((how, estimate.mean, estimate) for how, estimate in sampled if estimate)]


def _share(result: Result, mean: float) -> float:
    return win_share(mean, len(result.opponents) + 1)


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
