"""Playing a match. A deal is one set of dice, played once with the first agent in each seat."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..agents.agent import NO_ACTION, Agent, Floats, Valuer
from ..agents.turn_search import TurnSearch, search_behind
from ..envs.dice import FIRST_HAND
from ..envs.engine.layout import HEURISTIC, OUTSIDE, RESTART, TERMINATED, THROW_DICE, TRUNCATED, WAITING
from ..envs.engine.many_games import ManyGames, Rows
from ..envs.engine.model import BareStates
from ..envs.engine.policy_cache import is_fixed
from ..envs.engine.policy_table import UNKNOWN, choices as count_choices
from ..envs.engine.sampling import random_action
from ..envs.engine.settings import EnvSettings
from ..envs.engine.streams import slot_keys
from ..envs.game import Game
from ..envs.jit import kernel
from ..envs.policy import Decisions
from ..envs.support.errors import Refusal, whole_number
from ..envs.support.seeds import seed_number
from .backlog import Backlog, Moves
from .statistics.intervals import Estimate
from .statistics.tally import Deals, Tally
from .transcripts import Transcripts

MAX_GAMES = 10**12
MAX_SEED = 2**64 - 1

_GAMES_AT_ONCE = 2**14  # fixed, so that neither memory nor rounding depends on the number of games or threads
_SLOW_GAMES_AT_ONCE = 2**11  # their choices are kept until all have ended
_FINISHED_FOR_EACH_BEGUN = 4  # among slow games: so an error loses only a small share of the work
_BACKLOG_BYTES = 2**28 + 2**27  # it is worked off once it is larger
_SHARE_OF_PLAY = 0.25  # of the time of a match with a backlog
_HANDS_AT_ONCE = 2**19  # a valuer may look at every hand that could have landed

Integers = NDArray[np.int64]


class Choices(NamedTuple):
    """Decisions of the first agent, illegal ones included. Without a backlog all of a game's come, and in order."""

    games: Integers  # the deal's number times the players, plus the agent's seat
    states: BareStates
    actions: Integers

    def some(self, rows: Rows) -> "Choices":
        return Choices(self.games.take(rows), self.states.take(rows), self.actions.take(rows))

    @classmethod
    def by_game(cls, parts: Sequence["Choices"]) -> "Choices":
        whole = cls(*map(np.concatenate, zip(*parts, strict=True)))
        return whole.some(np.argsort(whole.games, kind="stable"))


Watcher = Callable[[Choices], None]  # sees all choices of a deal before `play` yields it


class Schedule(NamedTuple):
    """Which games are played, and with which settings."""

    games: int = 10_000  # rounded up to whole deals
    seed: int = 0
    illegal_action: str = "raise"
    max_steps: int = 10_000
    purpose: str = "evaluate"  # no two purposes share a game
    turns_table: bool = True  # or else a deal is one game, with the first agent in seat 0
    scores_rivals: bool = False

    def games_a_deal(self, game: Game) -> int:
        return game.players if self.turns_table else 1

    def checked(self, game: Game) -> "Schedule":
        EnvSettings(game, illegal_action=self.illegal_action, max_steps=self.max_steps)
        deals = -(-whole_number("The number of games", self.games, 1, MAX_GAMES) // self.games_a_deal(game))
        seed = seed_number(self.seed, MAX_SEED)
        return self._replace(games=deals * self.games_a_deal(game), seed=seed, max_steps=int(self.max_steps))


def play_match(game: Game, agents: Sequence[Agent], *, games: int, seed: int, purpose: str = "evaluate") -> Estimate:
    """Return the mean return of the first agent, given one a seat. This is `evaluate` without anything solved."""
    tally = Tally(game)
    for deals in Match(game, agents, Schedule(games, seed, purpose=purpose)).play():
        tally.add(deals)
    return tally.estimate()


class Match:
    """`agents` sit in turn order. `watcher` sees the first one's decisions, and `valuer` measures its luck.

    Luck is the sum, over all throws, of the value after the throw less its expectation before. Its mean is 0, so it is
    a control variate for the return, as in MIVAT (White and Bowling, 2009).

    An agent that answers one game a call may be slow and may fail, as a language model does. Its games are played a
    few at a time, and after an error `play` still yields the first deals, as far as all were finished.

    If the valuer or the watcher draws on a `search`, the games are played first. Their moves are then valued and
    watched in the groups that the search likes, which solves each turn once and not again for every move. The watcher
    is then spared the forced moves.
    """

    def __init__(
        self,
        game: Game,
        agents: Sequence[Agent],
        schedule: Schedule,
        valuer: Valuer | None = None,
        watcher: Watcher | None = None,
        transcripts: Transcripts | None = None,
        search: TurnSearch | None = None,
    ) -> None:
        self._game, self._schedule, self._valuer = game, schedule.checked(game), valuer
        self._watcher, self._transcripts = watcher, transcripts
        self._threads = np.array([agent.act_threads for agent in agents])  # by position
        self._is_slow = bool(self._threads.any())
        self.illegal_actions = 0, 0  # in the deals so far: the first agent's, and all the others'
        self.was_cut_short = False  # by an error, and all that was watched has been yielded
        lenient, recorded = schedule.illegal_action != "raise", transcripts is not None
        rivals = {id(agent): _Player(agent, lenient, recorded) for agent in agents[1:]}
        env_settings = EnvSettings(
            game,
            [_Player(agents[0], lenient, recorded, watcher is not None), *(rivals[id(agent)] for agent in agents[1:])],
            illegal_action=schedule.illegal_action,
            max_steps=schedule.max_steps,
            pause_at_dice=valuer is not None or recorded,
        )
        most = _SLOW_GAMES_AT_ONCE if self._is_slow else _GAMES_AT_ONCE
        self._batch = ManyGames(env_settings, min(self._schedule.games, most // game.players * game.players))
        self._out = self._batch.new_outputs()
        self._backlog = Backlog(game.model.state_dtype) if search and not self._is_slow else None
        self._search = search
        self._unvalued: list[_Games] = []  # whose moves are in the backlog
        self._ignores_forced = np.array([is_fixed(agent) or agent.compiled != OUTSIDE for agent in agents])
        self._own_searches = [search_behind(agent) for agent in agents]  # by position
        for own_search in filter(None, self._own_searches):
            own_search.expect(self._schedule.games)

    def play(self, progress: Callable[[int], None] = lambda games: None) -> Iterator[Deals]:
        """Play the deals in order, many at a time. `progress` is told how many more games have ended."""
        if self._backlog is None:
            yield from (deals for _, deals in self._played(progress))
            return
        closed, report = [], _in_whole_numbers(progress)
        for games, deals in self._played(lambda count: report(count * _SHARE_OF_PLAY)):
            closed.append(deals)
            if self._backlog.size > _BACKLOG_BYTES or games.numbers[-1] + 1 == self._schedule.games:
                self._work_off(self._backlog, report)
                played, self._unvalued = self._unvalued, []
                yield from map(self._with_luck, played, closed)
                closed = []

    def _put_off(self, moves: Moves, are_throws: bool) -> None:
        assert self._backlog is not None and self._search is not None
        self._backlog.add(moves, 2 * self._search.groups(moves.states, moves.games) + are_throws)

    def _work_off(self, backlog: Backlog, report: Callable[[float], None] = lambda games: None) -> None:
        scored, first = np.concatenate([games.scored for games in self._unvalued]), self._unvalued[0].numbers[0]
        luck, moves_in_all = np.zeros(scored.shape), len(backlog)
        for numbers, states, moves in backlog.emptied():
            if states["dice_to_throw"][0]:
                by_seat, places = self._luck(states, moves), numbers - first
                for own_luck, seats in zip(luck.T, scored.T, strict=True):
                    np.add.at(own_luck, places, by_seat[np.arange(len(places)), seats[places]])
            elif self._watcher:
                self._watcher(Choices(numbers, states, moves))
            report(len(luck) * (1 - _SHARE_OF_PLAY) * len(moves) / moves_in_all)
        for games in self._unvalued:
            games.luck += luck[games.numbers - first]

    def _played(self, progress: Callable[[int], None]) -> Iterator[tuple["_Games", Deals]]:
        batch, turns, schedule = self._batch, self._schedule.games_a_deal(self._game), self._schedule
        total, at_once = schedule.games // turns, batch.size // turns
        for first in range(0, total, at_once):
            games = _Games(
                np.arange(first, min(first + at_once, total)),
                turns,
                self._game.players if schedule.scores_rivals else 1,
            )
            self._unvalued += [games] * (self._backlog is not None)
            batch.records["wanted_first"][: games.size] = games.seats
            batch.seed(slot_keys(schedule.purpose, schedule.seed, games.numbers // turns), slice(games.size))
            try:
                self._finish(games, progress)
            except BaseException:
                if self._is_slow and games.finished_deals:
                    yield games, self._closed(games)
                self.was_cut_short = self._is_slow
                raise
            yield games, self._closed(games)

    def _finish(self, games: "_Games", progress: Callable[[int], None]) -> None:
        """Play a new game in each row to its end."""
        batch, out = self._batch, self._out
        rows, begun = batch.rows[:0], 0
        while len(rows) or begun < games.size:
            finished = int(games.numbers[0]) + begun - len(rows)
            width = max(self._threads.max(), finished // _FINISHED_FOR_EACH_BEGUN) if self._is_slow else games.size
            if len(new := batch.rows[begun : min(begun + width - len(rows), games.size)]):
                batch.advance(new, np.full(len(new), RESTART), out)
                rows, begun = np.concatenate([rows, new]), begun + len(new)
            else:
                self._step(games, self._quickest(games, rows) if self._is_slow else rows)
            if self._backlog is not None and self._backlog.size > 2 * _BACKLOG_BYTES:  # the games hardly ever end
                self._work_off(self._backlog)
            if (over := out.statuses[rows] >= TERMINATED).any():
                ended, rows = rows[over], rows[~over]
                games.ended[ended] = True
                if self._transcripts:
                    self._transcripts.save(games.numbers[ended])
                progress(len(ended))

    def _quickest(self, games: "_Games", rows: Rows) -> Rows:
        """Leave out the rows with a choice for a slow agent until no others are left, so its threads all have work."""
        out = self._out
        threads = self._threads[(out.seats[rows] - games.seats[rows]) % self._game.players]
        is_slow = (threads > 0) & (out.masks[rows].sum(1) > 1)
        return rows if is_slow.all() else rows[~is_slow]

    def _step(self, games: "_Games", rows: Rows) -> None:
        """Make one move in each row: an agent's action, or a throw."""
        batch, out = self._batch, self._out
        waiting, commands = out.statuses[rows] == WAITING, np.full(len(rows), THROW_DICE)
        asked, thrown = rows[waiting], rows[~waiting]
        if len(asked):
            forced = _forced_moves(batch.records, asked)
            actions = self._ask(games, asked, forced)
            self._note(games, asked, actions, forced)
            commands[waiting] = self._as_commands(asked, actions)
        before = batch.states(thrown)
        batch.advance(rows, commands, out)
        hands = batch.records["landed"][thrown].astype(np.int64)
        if self._transcripts:
            self._transcripts.add(games.numbers[thrown], hands)
        if self._valuer and len(thrown) and self._backlog is not None:
            self._put_off(Moves(games.numbers[thrown], before, hands), are_throws=True)
        elif self._valuer and len(thrown):
            games.luck[thrown] += np.take_along_axis(self._luck(before, hands), games.scored[thrown], 1)

    def _ask(self, games: "_Games", rows: Rows, forced: Integers) -> Integers:
        """Ask the agents only for the moves that are neither forced nor in a table, since asking takes far longer."""
        batch, positions = self._batch, (self._out.seats[rows] - games.seats[rows]) % self._game.players
        actions = np.where(self._ignores_forced[positions], forced, UNKNOWN)
        for position, search in enumerate(self._own_searches):
            if search and len(own := np.flatnonzero((positions == position) & (actions < 0))):
                actions[own] = search.tabulated_moves(batch.records, rows[own])
        if len(unknown := np.flatnonzero(actions < 0)):
            actions[unknown] = batch.settings.ask_policies(batch.records, rows[unknown], self._out.observations)
        return actions

    def _as_commands(self, rows: Rows, actions: Integers) -> Integers:
        """The engine knows only illegal actions. So for a malformed answer play the substitute, or make 0 illegal."""
        if not (malformed := actions == NO_ACTION).any():
            return actions
        masks = self._batch.records["mask"]
        if self._schedule.illegal_action == "forfeit":
            masks[rows[malformed]] = 0
        return np.where(malformed, masks[rows].argmax(1), actions)

    def _note(self, games: "_Games", rows: Rows, actions: Integers, forced: Integers) -> None:
        """Count and show the actions that are about to be played."""
        is_own = self._out.seats[rows] == games.seats[rows]
        is_illegal = (actions == NO_ACTION) | (self._batch.records["mask"][rows, actions] == 0)
        games.illegal[rows[is_illegal], 1 - is_own[is_illegal]] += 1
        if self._transcripts:
            self._transcripts.add(games.numbers[rows], actions)
        if not self._watcher:
            return
        if self._backlog is not None:
            is_own &= forced < 0
        if len(own := rows[is_own]):
            choices = Choices(games.numbers[own], self._batch.states(own), actions[is_own])
            if self._backlog is not None:
                self._put_off(Moves(*choices), are_throws=False)
            else:
                (games.unseen.append if self._is_slow else self._watcher)(choices)

    def _closed(self, games: "_Games") -> Deals:
        turns = self._schedule.games_a_deal(self._game)
        size = games.finished_deals * turns
        if self._watcher and games.unseen:  # in an order that does not depend on how many were played at a time
            choices = Choices.by_game(games.unseen)
            kept = np.flatnonzero(choices.games < games.numbers[0] + size)
            for first in range(0, len(kept), _GAMES_AT_ONCE):
                self._watcher(choices.some(kept[first : first + _GAMES_AT_ONCE]))
        own, others = games.illegal[:size].sum(0).tolist()
        self.illegal_actions = self.illegal_actions[0] + own, self.illegal_actions[1] + others

        records = self._batch.records[:size]
        deals, *rivals = (
            Deals(
                games.numbers[:size:turns] // turns,
                returns=games.by_seat(self._returns(records["state"], seats[:size])),
                truncated=games.by_seat(self._out.statuses == TRUNCATED),
                luck=None,
                steps=int(records["steps"].sum()),
            )
            for seats in games.scored.T
        )
        return self._with_luck(games, deals._replace(rivals=tuple(rivals)))

    def _with_luck(self, games: "_Games", deals: Deals) -> Deals:
        if self._valuer is None:
            return deals
        pairs = zip((deals, *deals.rivals), games.luck.T, strict=True)
        own, *rivals = (each._replace(luck=games.by_seat(luck)) for each, luck in pairs)
        return own._replace(rivals=tuple(rivals))

    def _luck(self, states: BareStates, hands: Integers) -> Floats:
        assert self._valuer is not None
        at_once = _HANDS_AT_ONCE // np.diff(FIRST_HAND)[states["dice_to_throw"].max()]
        at_once = len(states) if search_behind(self._valuer) else at_once  # which looks at one hand only
        parts = [slice(start, start + at_once) for start in range(0, len(states), at_once)]
        luck = np.concatenate([self._valuer.luck(states[part], hands[part]) for part in parts])
        if not np.isfinite(luck).all():
            raise Refusal(f"Luck cannot be measured in {self._game!r}: a value is NaN or infinite.")
        return luck

    def _returns(self, states: BareStates, seats: Integers) -> Floats:
        model, players = self._game.model, self._game.players
        if players == 1:
            return model.returns(states)[:, 0]
        endings = np.zeros(1 << players, model.state_dtype)  # a table of every ending is several times quicker
        endings["winners"] = np.arange(len(endings))
        returns: Floats = model.returns(endings).take(states["winners"] * players + seats)
        return returns


class _Games:
    """What is known of the games of some deals, by their rows in the batch."""

    def __init__(self, deals: Integers, turns: int, scored: int) -> None:
        """A deal has `turns` games. `scored` is 1 for the first agent's returns alone, or else all the players."""
        self._turns, self.size = turns, len(deals) * turns
        self.numbers = deals[0] * turns + np.arange(self.size)
        self.seats = np.tile(np.arange(turns), len(deals))  # of the first agent
        self.scored = (self.seats[:, None] + np.arange(scored)) % max(turns, scored)  # the scored agents' seats
        self.ended = np.zeros(self.size, np.bool_)
        self.luck: Floats = np.zeros(self.scored.shape)
        self.illegal = np.zeros((self.size, 2), np.int64)  # the first agent's actions, and the others'
        self.unseen: list[Choices] = []

    @property
    def finished_deals(self) -> int:
        """Only those before the first unfinished one count, or short games would be favoured."""
        return (self.size if self.ended.all() else int(self.ended.argmin())) // self._turns

    def by_seat(self, column: Any) -> NDArray[Any]:
        return np.ascontiguousarray(column[: self.finished_deals * self._turns].reshape(-1, self._turns).T)


@kernel
def _forced_moves(slots: NDArray[np.void], rows: Rows) -> Integers:
    """Return each row's only legal action, or UNKNOWN where it has a choice."""
    actions = np.empty(len(rows), np.int64)
    for index, row in enumerate(rows):
        actions[index] = UNKNOWN if count_choices(slots[row].mask_words) > 1 else random_action(slots[row])
    return actions


def _in_whole_numbers(progress: Callable[[int], None]) -> Callable[[float], None]:
    done = 0.0

    def report(more: float) -> None:
        nonlocal done
        before, done = done, done + more
        progress(round(done) - round(before))

    return report


class _Player:
    """An agent as a policy of the engine. One whose moves must be seen is kept out of the compiled loop."""

    def __init__(self, agent: Agent, lenient: bool, recorded: bool, watched: bool = False) -> None:
        self.compiled = OUTSIDE if watched or recorded else agent.compiled
        self._agent, self._lenient = agent, lenient
        self._mimics_the_loop = agent.compiled == HEURISTIC and not watched  # so recording changes no game

    def choose(self, decisions: Decisions) -> Integers:
        if self._mimics_the_loop:
            return self._agent.game.model.heuristic_actions(decisions.observations, decisions.masks, decisions.bits)
        return self._agent.propose(decisions) if self._lenient else self._agent.choose(decisions)
