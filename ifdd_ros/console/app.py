"""The web server: the page and its frames, orders, previews and tiles, all behind the keys."""

import asyncio
import contextlib
import json
import socket
import ssl
from collections.abc import Callable
from pathlib import Path
from typing import Any

import segno
from aiohttp import web
from aiohttp.typedefs import Handler
from xstatic.pkg import leaflet

from ifdd_ros.console import access
from ifdd_ros.console.board import TEMPLATES, Board
from ifdd_ros.console.preview import Previewer
from ifdd_ros.console.tiles import Tiles, picture_type
from ifdd_ros.nodes import runtime
from ifdd_ros.nodes.client import Client, Heard
from ifdd_ros.settings import Settings

MOST_BYTES = 4096  # in an order
_FRAME_SECONDS = 0.25  # the longest that a browser waits, so that it can tell silence from loss
_ANSWER_SECONDS = 4.0
_FILES = {path.name: path for path in Path(__file__).with_name("static").iterdir()}
_FILES |= {name: Path(leaflet.BASE_DIR, name) for name in ("leaflet.js", "leaflet.css")}


class Console:
    def __init__(
        self, client: Client, settings: Settings, keys: access.Keys, tiles: Tiles | None
    ) -> None:
        self._client, self._keys, self._tiles = client, keys, tiles
        self._board = Board(client, settings, tiles.zooms if tiles else None)
        self._previewer = Previewer(settings)
        self._news = asyncio.Event()
        self._reachable = False  # at an address that she has given for the phones

    async def serve(
        self, listener: socket.socket, tls: ssl.SSLContext | None, ready: Callable[[], None]
    ) -> None:
        """Until SIGINT or SIGTERM."""
        loop = asyncio.get_running_loop()
        self._reachable = listener.getsockname()[0] not in ("127.0.0.1", "::1")
        self._client.on_snapshot = lambda heard: loop.call_soon_threadsafe(self._take, heard)
        self._client.keep_decisions()
        # No access log: each address holds a key.
        runner = web.AppRunner(self._application(), access_log=None, shutdown_timeout=0.5)
        await runner.setup()
        try:
            await web.SockSite(runner, listener, ssl_context=tls).start()
            ready()
            while not runtime.stop.is_set():
                await asyncio.sleep(0.1)
        finally:
            self._client.on_snapshot = lambda _: None
            await runner.cleanup()
            await self._previewer.close()

    def _application(self) -> web.Application:
        @web.middleware
        async def gate(request: web.Request, handler: Handler) -> web.StreamResponse:
            access.admit(request, self._keys)
            return await handler(request)

        async def add_headers(_request: web.Request, response: web.StreamResponse) -> None:
            response.headers.update(access.HEADERS)

        application = web.Application(middlewares=[gate], client_max_size=MOST_BYTES)
        application.on_response_prepare.append(add_headers)
        application.add_routes(
            [
                web.get("/", self._page),
                web.get("/static/{name}", self._file),
                web.get("/frame", self._frame),
                web.get(r"/tiles/{zoom:\d{1,2}}/{x:\d{1,9}}/{y:\d{1,9}}", self._tile),
                web.post("/order", self._order),
                web.post("/preview", self._preview),
            ]
        )
        return application

    def _take(self, heard: Heard) -> None:
        self._board.take(heard)
        self._news.set()
        self._news.clear()

    async def _page(self, request: web.Request) -> web.Response:
        operator, codes = access.holds(request, self._keys.operator), {}
        if operator and self._reachable:
            for who, key in zip(
                ("Crew, who give orders", "Guests, who only look"), self._keys, strict=True
            ):
                address = str(request.url.with_query(key=key))
                codes[who] = segno.make_qr(address).svg_data_uri(light="white")
        page = TEMPLATES.get_template("page.html").render(
            key=request.query["key"], operator=operator, codes=codes
        )
        return web.Response(text=page, content_type="text/html")

    async def _file(self, request: web.Request) -> web.FileResponse:
        if path := _FILES.get(request.match_info["name"]):
            return web.FileResponse(path)
        raise web.HTTPNotFound

    async def _frame(self, request: web.Request) -> web.Response:
        after = 0
        with contextlib.suppress(KeyError, ValueError):
            after = int(request.query["after"]) if request.query["run"] == self._board.run else 0
        if after == self._board.number:
            with contextlib.suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._news.wait(), _FRAME_SECONDS)
        response = web.json_response(self._board.frame(after))
        if self._reachable:
            response.enable_compression()
        return response

    async def _tile(self, request: web.Request) -> web.Response:
        zoom, x, y = (int(request.match_info[name]) for name in ("zoom", "x", "y"))
        tile = self._tiles.read(zoom, x, y) if self._tiles and zoom <= 30 else b""
        if kind := picture_type(tile):
            return web.Response(body=tile, content_type=kind)
        return web.Response(status=204)

    async def _order(self, request: web.Request) -> web.Response:
        fields = await _fields(request)
        # With no stamp of the page's, the server refuses it: the client must not lend its own.
        signed = {"server": None, "seen": None} | fields | {"by": f"console at {request.remote}"}
        answer = await asyncio.to_thread(self._client.order, signed, _ANSWER_SECONDS)
        if answer is None:
            text = "the server did not say whether it took the order."
            return web.json_response({"accepted": None, "text": text})
        return web.json_response({"accepted": answer.accepted, "text": answer.text})

    async def _preview(self, request: web.Request) -> web.Response:
        fields = await _fields(request)
        return web.json_response({"text": await self._previewer.say(self._client.heard, fields)})


async def _fields(request: web.Request) -> dict[str, Any]:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(await request.read()), dict):
            return fields
    raise web.HTTPBadRequest(text="An order is one JSON object.")
