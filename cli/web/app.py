"""The routes. Each answers in JSON: 202 with progress while work goes on, and 4xx with a message for bad input."""

import json
import mimetypes
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from ...agents.solving.readiness import readiness
from ...envs.catalog import find_rules, list_games
from ...envs.game import Game
from ...envs.limits import MAX_PLAYERS
from ...envs.options import without_separators
from ...envs.support.errors import Refusal, quote
from ...envs.support.files import parse_json
from ...evaluation.play.replay import MAX_BYTES, PERSON, as_json, parse_replay
from .._wording import for_players
from . import views
from .drawing import Json
from .guard import Guard
from .jobs import Working
from .offers import Offers, game_card, game_page
from .tables import Gone, Stale, Tables, advance, seat_players

MAX_REQUEST_BYTES = 64_000  # of all but a replay

Model = TypeVar("Model", bound=BaseModel)


class TooLarge(Refusal):
    pass


_STATUSES: dict[type, int] = {Gone: 404, Stale: 409, TooLarge: 413}


class _Fields(BaseModel):
    model_config = ConfigDict(extra="forbid")


class NewTable(_Fields):
    game: str
    options: dict[str, Any] = {}
    seats: list[str] = Field(min_length=1, max_length=MAX_PLAYERS)
    seed: Annotated[NonNegativeInt | None, BeforeValidator(without_separators)] = None

    def make_game(self) -> Game:
        return Game(find_rules(self.game), {"players": len(self.seats)} | self.options)


class Change(_Fields):
    revision: int
    kind: Literal["move", "advance", "skip", "undo", "redo"]
    action: str = ""
    shown: NonNegativeInt | None = None  # the position from which `undo` looks back


class Look(_Fields):
    at: NonNegativeInt | None = None
    seat: int | None = None
    coach: bool | None = None
    agent: str = "heuristic"
    token: str = ""  # the guard has checked it


class Site:
    def __init__(self, offers: Offers) -> None:
        self._offers, self._tables = offers, Tables()

    def lobby(self, request: Request, body: bytes) -> Json:
        return {
            "games": [game_card(find_rules(name)) for name in list_games()],
            "agents": [{"key": key, **offer._asdict()} for key, offer in self._offers.agents.items()],
            "tables": [views.lobby_entry(*entry) for entry in reversed(self._tables.listed().items())],
        }

    def game(self, request: Request, body: bytes) -> Json:
        return game_page(request.path_params["name"])

    def coach(self, request: Request, body: bytes) -> Json:
        """Say whether a game that is being set up would have a coach."""
        return {"readiness": readiness(_read(NewTable, parse_json(body, "The request")).make_game()).value}

    def new_table(self, request: Request, body: bytes) -> Json:
        new = _read(NewTable, parse_json(body, "The request"))
        game = new.make_game()
        for key in set(new.seats) - {PERSON}:
            self._offers.name_of(key)
        return self._open(
            f"compiling {game.rules.title}", lambda: seat_players(game, new.seats, new.seed, self._offers), new.seats
        )

    def open_replay(self, request: Request, body: bytes) -> Json:
        return self._open("checking the replay", lambda: parse_replay(body, "that you opened"))

    def table(self, request: Request, body: bytes) -> Json:
        look, table = _read(Look, dict(request.query_params)), self._tables.get(request.path_params["key"])
        return views.table_view(table, look.at, look.seat, look.coach)

    def change(self, request: Request, body: bytes) -> Json:
        change, table = _read(Change, parse_json(body, "The request")), self._tables.get(request.path_params["key"])
        look = _read(Look, dict(request.query_params))
        table.viewer(look.seat)  # a refusal must come before the move
        with table.changing(change.revision) as sitting:
            if change.kind == "move":
                sitting.play(change.action)
            elif change.kind == "undo":
                sitting.undo(change.shown)
            elif change.kind == "redo":
                sitting.redo()
            else:
                advance(sitting, skips=change.kind == "skip")
        return views.table_view(table, None, look.seat, look.coach)

    def close(self, request: Request, body: bytes) -> Json:
        self._tables.close(request.path_params["key"])
        return {}

    def hint(self, request: Request, body: bytes) -> Json:
        return views.hint_view(self._tables.get(request.path_params["key"]))

    def inspect(self, request: Request, body: bytes) -> Json:
        look, table = _read(Look, dict(request.query_params)), self._tables.get(request.path_params["key"])
        return views.inspector_view(table, look.agent, self._offers, look.at, look.seat)

    def replay(self, request: Request, body: bytes) -> str:
        table = self._tables.get(request.path_params["key"])
        with table.lock:
            if table.sitting and table.sitting.replay_tells_secrets():
                raise Refusal("The replay holds your rivals' secrets, so you can download it once the game is over.")
            return as_json(table.replay)

    def _open(self, task: str, lay: Callable[[], Any], seats: Sequence[str] = ()) -> Json:
        key = self._tables.open(task, lay, seats)
        with suppress(Working):
            self._tables.get(key)  # what fails at once is told at once
        return {"id": key}


def make_app(agents: Sequence[str] = (), token: str = "") -> ASGIApp:
    """Without a token it makes one up, so that it is never open to all."""
    site = Site(Offers(agents))
    mimetypes.add_type("text/javascript", ".js")  # Windows may call it plain text, which no browser runs
    routes = [
        _route("GET", "/api/lobby", site.lobby),
        _route("GET", "/api/games/{name}", site.game),
        _route("POST", "/api/coach", site.coach),
        _route("POST", "/api/tables", site.new_table),
        _route("POST", "/api/replays", site.open_replay, MAX_BYTES),
        _route("GET", "/api/tables/{key}", site.table),
        _route("POST", "/api/tables/{key}", site.change),
        _route("DELETE", "/api/tables/{key}", site.close),
        _route("GET", "/api/tables/{key}/hint", site.hint),
        _route("GET", "/api/tables/{key}/inspector", site.inspect),
        _route("GET", "/api/tables/{key}/replay", site.replay),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
    ]
    return Guard(Starlette(routes=routes, exception_handlers={Exception: _crashed}), token or secrets.token_hex())


def _route(
    method: str, path: str, handle: Callable[[Request, bytes], Json | str], most: int = MAX_REQUEST_BYTES
) -> Route:
    async def endpoint(request: Request) -> Response:
        try:
            return _respond(await run_in_threadpool(handle, request, await _body(request, most)))
        except Working as working:
            return _respond({"working": working.progress}, 202)
        except Refusal as refusal:
            return _respond({"error": for_players(str(refusal))}, _STATUSES.get(type(refusal), 400))
        except ClientDisconnect:
            return _respond({"error": "The upload was broken off."}, 400)

    return Route(path, endpoint, methods=[method])


async def _body(request: Request, most: int) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise TooLarge(f"That is larger than the limit of {most:,} bytes.")
    return bytes(body)


def _read(model: type[Model], fields: Any) -> Model:
    try:
        return model.model_validate(fields)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        if error["loc"] == ("seed",):
            raise Refusal(f"The seed must be a whole number of at least 0, not {quote(error['input'])}.") from None
        raise Refusal(
            f"Cannot use {quote(error['loc'][0]) if error['loc'] else 'the request'}: {error['msg']}."
        ) from None


def _respond(answer: Json | str, status: int = 200) -> Response:
    # As ASCII, since a name in a replay may be half of a surrogate pair.
    text = answer if isinstance(answer, str) else json.dumps(answer, allow_nan=False, default=str)
    return Response(text, status, media_type="application/json")


def _crashed(request: Request, error: Exception) -> Response:
    return _respond({"error": "Something went wrong. The server's terminal says what."}, 500)
