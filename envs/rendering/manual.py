"""A game's manual page in Markdown: its own text, and tables made from its declarations."""

import json
from collections.abc import Iterable, Sequence

from ..catalog import environment_id
from ..contract import Rules
from ..features import declared, player_of
from ..game import Game
from .text import full_title, group_actions


def manual_page(game: Game, picture: str = "") -> str:
    """Return the page for a game with these options. `picture` is the address of an image to show."""
    rules, view = game.rules, game.model.rules.view  # an option may add to the view
    low, high = player_range(rules)
    parts = [
        f"# {full_title(rules)}",
        f"`{rules.name}` · `{environment_id(rules.name, rules.version)}` · {low} to {high} players",
        f"![A position in {rules.title}]({picture})" if picture else "",
        rules.manual.strip(),
        "## Options",
        _table(("option", "default", "values", "meaning"), _options(rules)),
        "## Actions",
        _table(("index", "actions", "meaning"), _actions(game)),
        "## Observation",
        f"An observation has {len(game.observation_names)} features, in this order. Each is the value below divided by "
        "its unit, and\n`game.features(observation)` converts them back. Options may change the ranges and units.",
        _table(("feature", "range", "unit", "meaning"), _features(game, view)),
        "The rest repeat for each seat: first the observer's own, then the next seat's with `_next1` added, and so on.",
        _table(("feature", "range", "unit", "meaning"), _features(game, player_of(view))),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def player_range(rules: Rules) -> tuple[int, int]:
    schema = rules.options.model_json_schema()["properties"]["players"]
    return schema["minimum"], schema["maximum"]


def _options(rules: Rules) -> Iterable[Sequence[str]]:
    for name, field in rules.options.model_fields.items():
        default = field.get_default(call_default_factory=True)
        values = rules.options.valid_values(name)
        is_everything = (
            isinstance(default, tuple) and len(default) > 1 and values.endswith(", ".join(map(str, default)))
        )
        shown = "all" if is_everything else f"`{json.dumps(default, ensure_ascii=False)}`"
        yield f"`{name}`", shown, values, field.description or ""


def _actions(game: Game) -> Iterable[Sequence[str]]:
    first, descriptions = 0, game.rules.action_descriptions
    for verb, arguments in group_actions(game.action_names):
        count = max(len(arguments), 1)
        indexes = f"{first} to {first + count - 1}" if count > 1 else str(first)
        name, meaning = game.action_names[first], descriptions[first] if descriptions else ""
        if count > 1:
            yield indexes, f"`{verb}:` + {', '.join(arguments)}", meaning and f"`{name}`: {meaning} And so on."
        else:
            yield indexes, f"`{name}`", meaning
        first += count


def _features(game: Game, record: type) -> Iterable[Sequence[str]]:
    for name, feature in declared(record).items():
        low, high, unit = feature.bounds(game.settings)
        names = f"`{name}_` + {', '.join(feature.labels)}" if feature.labels else f"`{name}`"
        yield names, f"{low:,} to {high:,}", f"{unit:,}", feature.meaning


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]]) if lines[1:] else ""
