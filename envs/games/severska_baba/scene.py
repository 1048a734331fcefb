"""How a position looks to a seat."""

from ...scene import HIDDEN, DiceRow, Panel, Scene, Stroke, Symbol
from .duels import own_secret
from .runes import ALGIZ, EHWAZ, FEHU, NAUTHIZ, ONE_OF_EACH, RUNES, THURISAZ, count, faces_of
from .state import CHALLENGE, CHANGING, HIT, LOKI, PREPARE, STRIP, THOR, VALKYRIE, Options, State, next_seat
from .turn import effects, is_prophecy

_STROKES: tuple[tuple[Stroke, ...], ...] = (
    (((0.32, 0.1), (0.32, 0.9)), ((0.32, 0.36), (0.62, 0.1)), ((0.32, 0.6), (0.76, 0.22))),  # ᚠ
    (((0.5, 0.1), (0.5, 0.9)), ((0.26, 0.36), (0.74, 0.62))),  # ᚾ
    (((0.5, 0.1), (0.5, 0.9)), ((0.22, 0.12), (0.5, 0.46), (0.78, 0.12))),  # ᛉ
    (((0.35, 0.1), (0.35, 0.9)), ((0.35, 0.28), (0.7, 0.5), (0.35, 0.72))),  # ᚦ
    (((0.25, 0.9), (0.25, 0.1), (0.5, 0.4), (0.75, 0.1), (0.75, 0.9)),),  # ᛖ
    (((0.68, 0.18), (0.3, 0.5), (0.68, 0.82)),),  # ᚲ
)
SYMBOLS = tuple(map(Symbol, RUNES, _STROKES))
ATTACK_STONE = Symbol("attack", _STROKES[THURISAZ])
DEFENCE_STONE = Symbol("defence", _STROKES[ALGIZ])
DUEL_STONE = Symbol("duel", _STROKES[EHWAZ])

_MEANINGS = ("harvest", "change", "defence", "attack", "duel", "power")
_MINIGAME_TITLES = (
    "Thór's strength",
    "Svípál's trick",
    "Lóki's trick",
    "Skalugási's hit",
    "the duel of runes",
    "the Valkyrie's guess",
    "Týr's fist",
    "Yggdrasil's trial",
)


def describe(s: State, o: Options, seat: int) -> Scene:
    rows = {
        "Table": faces_of(s.table),
        "Saved earlier": faces_of(s.saved - s.groups) if s.saved != ONE_OF_EACH else (),
        "Saved": faces_of(s.groups if s.saved != ONE_OF_EACH else s.saved),
        "Bust": faces_of(s.busted),
    }
    if s.phase == VALKYRIE:
        for holder, die in ((s.on_turn, s.challenger_secret), (next_seat(s, o), s.challenged_secret)):
            rows[f"Die of seat {holder}"] = (int(die) if holder == seat else HIDDEN,) if die else ()
    dice = tuple(
        DiceRow(label, faces, SYMBOLS, "named" if label == "Table" else None) for label, faces in rows.items() if faces
    )
    if s.to_beat:  # a contest compares numbers, so its die shows pips
        dice += (DiceRow(f"Die of seat {s.on_turn}", (int(s.to_beat),)),)
    notes = _ending(s, o) if s.winners else _turn_notes(s, o) if s.phase < CHALLENGE else _duel_notes(s, o, seat)
    panels = tuple(_panel(s, o, owner) for owner in range(o.players))
    return Scene(dice=dice, notes=(*notes, f"Target: {o.target}"), panels=panels, actions=_named_dice(s))


def _named_dice(s: State) -> tuple[DiceRow, ...]:
    named: dict[str, tuple[int, ...]] = {"change": (NAUTHIZ + 1,)}
    groups = int(s.groups)
    for rune, name in enumerate(RUNES):
        named[f"save:{name}"] = (rune + 1,) * (1 if rune == FEHU or count(groups, rune) else 2)
        named[f"change:{name}"] = (NAUTHIZ + 1, rune + 1)
        named[f"guess:{name}"] = (rune + 1,)
    return tuple(DiceRow(action, faces, SYMBOLS) for action, faces in named.items())


def _ending(s: State, o: Options) -> list[str]:
    if not is_prophecy(s, o):
        return []
    rune = faces_of(s.table)[0] - 1
    return [f"Věštba, the prophecy: six {RUNES[rune].upper()}", f"A voluntary task for the loser: {_MEANINGS[rune]}"]


def _turn_notes(s: State, o: Options) -> list[str]:
    notes = [] if s.phase == PREPARE else [f"Turn points: {s.turn_points}"]
    if s.saved == ONE_OF_EACH:
        notes.append("Severská bába: one of each rune")
    if spent := count(s.table, NAUTHIZ) - s.live:
        notes.append(f"Spent NAUTHIZ: {spent}")
    if s.phase == CHANGING:
        changed = " and ".join(RUNES[face - 1].upper() for face in (NAUTHIZ + 1, *faces_of(s.partner)))
        notes.append(f"Seat {s.on_turn} wants to change {changed}{', but is interrupted' * int(s.seat == s.on_turn)}")
    if s.phase == STRIP:
        notes.append(f"Stones to strip from seat {next_seat(s, o)}: {s.strips}")
    return notes


def _duel_notes(s: State, o: Options, seat: int) -> list[str]:
    notes = [f"Seat {s.on_turn} challenges seat {next_seat(s, o)}"]
    if s.phase >= THOR:
        notes.append(f"Duel: {_MINIGAME_TITLES[s.minigame]}")
    if s.phase == HIT:
        notes.append(f"Seat {s.seat} has won, and throws for 1 or 2 points")
    if s.phase == LOKI and s.challenged_secret:
        hand = ("a", "the left", "the right")[own_secret(s, o, seat)]
        notes.append(f"Seat {next_seat(s, o)} has pulled away {hand} hand")
    if s.guessed:
        notes.append(f"Seat {s.on_turn} guesses {RUNES[s.guessed - 1].upper()}")
    return notes


def _panel(s: State, o: Options, owner: int) -> Panel:
    stones = (ATTACK_STONE,) * s.attack[owner] + (DEFENCE_STONE,) * s.defence[owner]
    if owner == s.on_turn and not s.winners and (effects(s.saved, EHWAZ) or s.phase >= CHALLENGE):
        stones += (DUEL_STONE,)
    withheld = s.withheld if owner == s.on_turn else s.withheld_next if owner == next_seat(s, o) else 0
    numbers = {"Dice withheld": withheld, "Skill": s.skills[owner]}
    return Panel(notes=tuple(f"{name}: {number}" for name, number in numbers.items() if number), stones=stones)
