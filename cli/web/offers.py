"""The games and the agents that the page may choose from. A request names an agent only by its key here."""

import os
import pkgutil
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml

from ...agents.agent import Agent
from ...agents.learned.agent_file import read_agent_file
from ...agents.lookup import make_agent
from ...agents.run_loaders import loadable
from ...envs.catalog import find_rules, list_games
from ...envs.contract import Rules
from ...envs.game import Game
from ...envs.rendering.manual import player_range
from ...envs.support.errors import Refusal, one_of, quote
from .._wording import plain_code

BUILT_IN_AGENTS = {
    "heuristic": "plays by rules of thumb",
    "pretrained": "learned from play",
    "expert": "the strongest at hand",
    "optimal": "perfect, in solved games",
    "equilibrium": "for three and more; may take minutes to find",
    "random": "any legal move",
}
_MARKDOWN = MarkdownIt("js-default").disable("image")  # this preset leaves HTML as text
_MARKDOWN.add_render_rule(
    "code_inline", lambda _, found, at, *__: f"<b>{escapeHtml(plain_code(found[at].content))}</b>"
)


class Offer(NamedTuple):
    name: str
    about: str
    game: str | None = None  # that a saved agent was trained on, with these options
    options: dict[str, Any] | None = None


class Offers:
    def __init__(self, specs: Sequence[str]) -> None:
        self.agents = {name: Offer(name, about) for name, about in BUILT_IN_AGENTS.items()}
        own = [spec for spec in dict.fromkeys(specs) if spec not in self.agents]
        self.agents |= {f"own-{number}": _checked(spec) for number, spec in enumerate(own, 1)}

    def name_of(self, key: str) -> str:
        return self.agents[one_of("agent", key, self.agents)].name

    def make(self, key: str, game: Game) -> Agent:
        return make_agent(self.name_of(key), game)


def _checked(spec: str) -> Offer:
    """Refuse at the start what could not be loaded later."""
    path = Path(spec).expanduser()
    if not os.path.lexists(path) and re.fullmatch(r"[\w.]+:[\w.]+", spec):
        try:
            pkgutil.resolve_name(spec)
        except (ImportError, AttributeError, SyntaxError, ValueError) as error:
            raise Refusal(f"Cannot import the agent {quote(spec)}: {error}.") from error
        return Offer(spec, "yours")
    if not (header := loadable(path) or read_agent_file(path)[1]):
        return Offer(spec, "yours")  # an ONNX model that does not name its game
    game, options = header.get("game"), header.get("options")
    if game not in list_games() or not isinstance(options, dict):
        raise Refusal(f"The agent {spec} plays the unknown game {quote(game)}. Name the game's module with --import.")
    return Offer(spec, "yours", game, options)


def game_card(rules: Rules) -> dict[str, Any]:
    return {
        "name": rules.name,
        "title": rules.title,
        "english": rules.english if rules.english != rules.title else "",
        "summary": re.split(r"(?<=\.)\s|\n\n", rules.manual.strip())[0].replace("`", "").replace("*", ""),
        "players": player_range(rules),
        "has_decisions": rules.has_decisions,
        "has_secrets": rules.secrets is not None,
    }


def game_page(name: str) -> dict[str, Any]:
    rules = find_rules(name)
    schemas = rules.options.model_json_schema()["properties"]
    options = [
        {
            "name": option,
            "about": re.sub("`(.*?)`", lambda code: plain_code(code[1]), field.description or ""),
            "default": field.get_default(call_default_factory=True),
            "valid": rules.options.valid_values(option),
            "schema": schemas[option],
        }
        for option, field in rules.options.model_fields.items()
    ]
    return game_card(rules) | {"options": options, "rules_html": _MARKDOWN.render(rules.manual)}
