"""Listens on this machine, and opens the page."""

import socket
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import suppress

import uvicorn

from ...envs.support.errors import Refusal
from .app import make_app

LOOPBACK = "127.0.0.1"


def serve(agents: Sequence[str], port: int, opens_browser: bool) -> None:
    server = make_server(agents)
    with listen(port) as listener:
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        print(f"Serving at {address} until Ctrl-C.", flush=True)
        if opens_browser:  # a text browser would not return
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.run([listener])


def make_server(agents: Sequence[str]) -> uvicorn.Server:
    settings = uvicorn.Config(
        make_app(agents),
        log_level="warning",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=1,
    )
    return uvicorn.Server(settings)


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        reason = str(error.strerror).partition(" (while")[0]
        raise Refusal(
            f"Cannot listen on port {port}: {reason}. Give another --port, or 0 for any that is free."
        ) from None
