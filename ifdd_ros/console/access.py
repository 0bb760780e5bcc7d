"""Who may look and who may order. Each request carries its key; there are no cookies to borrow."""

import hmac
import os
import secrets
from pathlib import Path
from typing import NamedTuple

from aiohttp import web

from ifdd_ros.errors import InputError

_KEY_BYTES = 16
_SHORTEST_KEY = 16
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Keys(NamedTuple):
    operator: str
    guest: str

    @staticmethod
    def new() -> "Keys":
        return Keys(secrets.token_urlsafe(_KEY_BYTES), secrets.token_urlsafe(_KEY_BYTES))

    @staticmethod
    def kept_in(path: Path) -> "Keys":
        """The keys in this file, which is made if it is missing or empty."""
        with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
            if os.fstat(file.fileno()).st_mode & 0o077:
                raise InputError(f"--keys: others can open {path}; run chmod 600 on it")
            if not (written := file.read(1024)):
                file.write(written := "\n".join([*Keys.new(), ""]).encode())
        words = written.decode("utf-8-sig", "replace").split()
        fit = {w for w in words if len(w) >= _SHORTEST_KEY and w.isascii() and w.isprintable()}
        if not len(words) == len(fit) == 2:
            raise InputError(
                f"--keys: {path} must hold two different keys of at least {_SHORTEST_KEY} "
                "characters, the operator's and then the guest's"
            )
        return Keys(*words)


def admit(request: web.Request, keys: Keys) -> None:
    """Raises the refusal, unless the request has a key that is good for it."""
    origin = request.headers.get("Origin")
    foreign = origin is not None and origin != f"{request.scheme}://{request.host}"
    # A link to the page may be followed from anywhere, but no other page may load its parts.
    embedded = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    if foreign or (embedded and request.headers.get("Sec-Fetch-Dest") != "document"):
        raise web.HTTPForbidden(text="The console does not answer other web pages.")
    if holds(request, keys.operator):
        return
    if not holds(request, keys.guest):
        raise web.HTTPForbidden(text="Open the whole address that the console printed, key too.")
    if request.method not in ("GET", "HEAD"):
        raise web.HTTPForbidden(text="A guest can only look.")


def holds(request: web.Request, key: str) -> bool:
    given = request.query.get("key", "").encode(errors="replace")
    return hmac.compare_digest(given, key.encode())
