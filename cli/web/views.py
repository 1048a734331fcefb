"""What the page is told about a table."""

from ...agents.solving.solution import ActionValueSolution
from ...envs.rendering.narration import label_of
from ...envs.support.errors import Refusal
from ...evaluation.play import inspector
from ...evaluation.play.coach import scale_of
from ...evaluation.play.equilibrium_coach import EquilibriumCoach
from ...evaluation.play.replay import PERSON, Replay
from ...evaluation.play.review import Review
from ...evaluation.play.sitting import Sitting
from .._wording import for_players, variant
from . import drawing
from .drawing import Json
from .jobs import Working
from .offers import Offers, game_card
from .tables import Table

_EVENTS = 60
_CHART_POINTS = 600
_MISTAKES = 1000
_LOOK_BACK = 8  # moves, for a choice whose mix may be shown
_LONGEST_NAME = 200


def table_view(table: Table, at: int | None, seat: int | None, coached: bool | None) -> Json:
    """Show the position after `at` moves, by default the latest."""
    coaching: Review | EquilibriumCoach | None = None
    coach: Json | None = None
    table.is_coached = table.is_coached if coached is None else coached
    if coached:
        try:
            coaching = table.coaching()
        except Working as working:
            coach = {"working": working.progress}
        except Refusal as refusal:
            coach = {"error": for_players(str(refusal))}
    with table.lock:
        replay, viewer, sitting = table.replay, table.viewer(seat), table.sitting
        length = len(replay.history)
        at = length if at is None else min(at, length)
        state, first = replay.position(at), max(at - _EVENTS, 0)
        events = [drawing.event(step, viewer) for step in replay.history[first:at]]
        position = drawing.position(state, viewer)
        if not position["dice"]:  # a scene need not show every throw, and a game need not have a scene
            recent = events[-1:] if table.game.rules.describe else events
            throws = [event["dice"] for event in recent if not event["action"]]
            position["dice"] = [{"label": "Last throw", "dice": dice, "pointing": None} for dice in throws[-1:]]
        if isinstance(coaching, Review):
            coach = _coach_view(table, coaching, viewer, at)
        elif coaching:
            coach = _equilibrium_view(replay, coaching, viewer, at)
        return {
            "game": game_card(table.game.rules),
            "variant": variant(table.game),
            "options": table.game.options,
            "names": [name[:_LONGEST_NAME] for name in replay.seats],
            "seats": table.seats,
            "people": table.people,
            "is_replay": not sitting,
            "viewer": viewer,
            "revision": table.revision,
            "due": table.due,
            "length": length,
            "at": at,
            "position": position,
            "actions": drawing.actions(state, viewer) if at == length and table.due == "person" else [],
            "events": [event | {"at": number} for number, event in enumerate(events, first + 1)],
            "undo": sitting and _undo_view(sitting, at),
            "can_redo": bool(sitting and sitting.can_redo),
            "taken_back": sitting.taken_back if sitting else 0,
            "coach": coach,
        }


def _undo_view(sitting: Sitting, shown: int) -> Json:
    try:
        point = sitting.undo_point(shown)
    except Refusal as refusal:
        return {"objection": str(refusal)}
    step, *later = sitting.replay.history[point:]
    return {"label": label_of(step.before, str(step.move)), "later": len(later)}


def _equilibrium_view(replay: Replay, coach: EquilibriumCoach, viewer: int | None, shown: int) -> Json:
    """Show what the equilibrium does at the last choice up to `shown` that can be shown, and at the last action."""
    mixes = (_mix(replay, coach, viewer, at) for at in range(shown, max(shown - _LOOK_BACK, -1), -1))
    last = _last_action(replay, shown)
    return {"mix": next(filter(None, mixes), None), "last_mix": _mix(replay, coach, viewer, last - 1) if last else None}


def _mix(replay: Replay, coach: EquilibriumCoach, viewer: int | None, at: int) -> Json | None:
    """Return None where there is no choice, or its mix would tell the viewer a secret."""
    if len((state := replay.position(at)).legal_actions()) < 2:
        return None
    try:
        state = inspector.known_to(viewer, state)
    except Refusal:
        return None
    played = replay.moves[at] if at < len(replay.moves) else None
    view = {"at": at, "seat": state.seat, "played": played}
    try:
        mix = coach.mix(state)
    except Refusal as refusal:
        return view | {"actions": [], "note": str(refusal)}
    rows = [action | {"equilibrium": mix.get(action["name"], 0)} for action in drawing.actions(state, viewer)]
    return view | {"actions": [row for row in rows if row["equilibrium"] or row["name"] == played]}


def _last_action(replay: Replay, shown: int) -> int:
    """Return the number of the last move up to `shown` that is no throw, or 0."""
    return next((at for at in range(shown, 0, -1) if isinstance(replay.moves[at - 1], str)), 0)


def _coach_view(table: Table, review: Review, viewer: int | None, shown: int) -> Json:
    review.follow(table.replay.history)
    scale, seats = review.coach.scale, table.coached_seats(viewer)
    seat, size = seats[0], abs(scale.factor)
    known = [
        (at, prospects)
        for at, prospects in enumerate([review.start, *(n.prospects for n in review.notes)])
        if prospects
    ]
    chart = [*known[: -1 : len(known) // _CHART_POINTS + 1], known[-1]]
    verdicts = {
        at: note.verdict for at, note in enumerate(review.notes, 1) if note.verdict and note.step.before.seat in seats
    }
    mistakes = sorted((at for at in verdicts if verdicts[at].loss), key=lambda at: -verdicts[at].loss)
    last_action = _last_action(table.replay, shown)

    def judged(at: int) -> Json:
        (played, best, loss), state = verdicts[at], table.replay.position(at - 1)
        labels = {"played": label_of(state, played), "best": label_of(state, best)}
        return labels | {"at": at, "seat": state.seat, "loss": size * loss}

    split = None
    if table.replay.state.is_over:
        parts = review.split(seat)
        split = {name: scale.factor * part for name, part in parts._asdict().items()}
        split |= {"start": scale.level(parts.start), "result": scale.level(sum(parts))}
    return {
        "seat": seat,
        "measure": scale.measure,
        "unit": scale.unit,
        "chart": [(at, scale.level(prospects[seat])) for at, prospects in chart],
        "decisions": len(verdicts),
        "mistake_count": len(mistakes),
        "mistakes": [judged(at) for at in mistakes[:_MISTAKES]],
        "latest": judged(last_action) if last_action in verdicts else None,
        "split": split,
    }


def hint_view(table: Table) -> Json:
    coaching = table.coaching()
    coach = coaching.coach if isinstance(coaching, Review) else coaching
    with table.lock:
        if table.due != "person":
            raise Refusal("A hint is for your own move.")
        best, text = coach.hint(table.replay.state, label_of)
        return {"revision": table.revision, "best": best, "text": text}


def inspector_view(table: Table, key: str, offers: Offers, at: int | None, seat: int | None) -> Json:
    """Show an agent's probabilities at the last choice up to `at`, beside what the solution says."""
    agent, solution = table.agent(key, offers), None
    view: Json = {}
    try:
        solution = table.solution()
    except Working as working:
        view["working"] = working.progress
    except Refusal as refusal:
        view["note"] = for_players(str(refusal))
    with table.lock:
        replay, viewer, scale = table.replay, table.viewer(seat), scale_of(table.game)
        last = len(replay.history) if at is None else min(at, len(replay.history))
        at = next((at for at in range(last, -1, -1) if len(replay.position(at).legal_actions()) > 1), None)
        if at is None:
            raise Refusal("Nobody has had a choice yet.")
        state = inspector.known_to(viewer, replay.position(at))
        columns: dict[str, dict[str, float]] = {}
        try:
            columns["probability"] = inspector.probabilities(agent, state)
        except Refusal as refusal:
            view["note"] = for_players(str(refusal))
        if isinstance(solution, ActionValueSolution):
            values = inspector.values(solution, state)
            columns["value"] = {name: scale.level(value.expected_return) for name, value in values.items()}
            columns["loss"] = {name: abs(scale.factor) * value.loss for name, value in values.items()}
        elif solution:
            try:
                columns["equilibrium"] = inspector.equilibrium_mix(solution, state)
            except Refusal as refusal:
                view["note"] = str(refusal)
        rows = [
            action | {column: numbers[action["name"]] for column, numbers in columns.items()}
            for action in drawing.actions(state, viewer)
        ]
        played = replay.moves[at] if at < len(replay.moves) else None
        return view | {"at": at, "seat": state.seat, "played": played, "measure": scale.measure, "actions": rows}


def lobby_entry(key: str, table: Table | None) -> Json:
    if not table:
        return {"id": key, "title": "Starting", "names": [], "scores": [], "status": ""}
    names = ["you" if name == PERSON and table.people else name[:_LONGEST_NAME] for name in table.replay.seats]
    status = "replay" if not table.sitting else "in play" if table.due else "finished"
    return {
        "id": key,
        "title": table.game.rules.title,
        "names": names,
        "scores": table.replay.state.scores,
        "status": status,
        "is_coached": table.is_coached,
    }
