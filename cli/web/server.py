"""Listens on this machine, and opens the page."""

import secrets
import socket
import tempfile
import threading
import time
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import uvicorn

from ...envs.support.errors import Refusal
from .app import make_app

LOOPBACK = "127.0.0.1"
_BROWSER_START = 30  # seconds


def serve(agents: Sequence[str], port: int, opens_browser: bool) -> None:
    token = secrets.token_hex(16)
    server = make_server(agents, token)
    with listen(port) as listener:
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/?token={token}"
        print(f"Serving at {address} until Ctrl-C.", flush=True)
        if opens_browser:  # a text browser would not return
            threading.Thread(target=_open_browser, args=[address], daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.run([listener])


def _open_browser(address: str) -> None:
    """Go by way of a private file, since other users can read a browser's command line.

    It lies in the home folder, which is all that a sandboxed browser may read.
    """
    with suppress(OSError), tempfile.TemporaryDirectory(prefix="kostky-serve-", dir=Path.home()) as folder:
        file = Path(folder, "open.html")
        file.write_text(f'<!doctype html><meta http-equiv="refresh" content="0;url={address}">', encoding="utf-8")
        if webbrowser.open(file.as_uri()):
            time.sleep(_BROWSER_START)


def make_server(agents: Sequence[str], token: str) -> uvicorn.Server:
    settings = uvicorn.Config(
        make_app(agents, token),
        log_config=None,  # its own would close every logging handler in the process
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
