"""The operator's own map tiles: an MBTiles file, or a folder of ZOOM/X/Y pictures."""

import sqlite3
from pathlib import Path

from ifdd_ros.errors import InputError

_TYPES = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg", b"RIFF": "image/webp"}
_SUFFIXES = ".png", ".jpg", ".jpeg", ".webp"


def picture_type(tile: bytes) -> str | None:
    return next((kind for start, kind in _TYPES.items() if tile.startswith(start)), None)


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path
        levels = [int(level.name) for level in path.iterdir() if level.name.isdecimal()]
        if not levels:
            raise InputError(f"--tiles: {path} holds no ZOOM/X/Y.png")
        self.zooms = min(levels), max(levels)

    def read(self, zoom: int, x: int, y: int) -> bytes:
        files = (self._path / f"{zoom}/{x}/{y}{suffix}" for suffix in _SUFFIXES)
        return next((file.read_bytes() for file in files if file.is_file()), b"")


class MBTiles:
    def __init__(self, path: Path) -> None:
        try:
            self._base = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
            first = self._base.execute("SELECT tile_data FROM tiles LIMIT 1").fetchone()
            self.zooms: tuple[int, int] = self._base.execute(
                "SELECT (SELECT min(zoom_level) FROM tiles), (SELECT max(zoom_level) FROM tiles)"
            ).fetchone()
        except sqlite3.Error as error:
            raise InputError(f"--tiles: {path} is no MBTiles file or folder: {error}") from None
        if not (first and isinstance(first[0], bytes) and picture_type(first[0])):
            raise InputError(f"--tiles: {path} holds no PNG, JPEG or WebP tiles")

    def read(self, zoom: int, x: int, y: int) -> bytes:
        found = self._base.execute(
            "SELECT tile_data FROM tiles WHERE zoom_level = ? AND tile_column = ? AND tile_row = ?",
            (zoom, x, 2**zoom - 1 - y),  # MBTiles counts rows from the south
        ).fetchone()
        return bytes(found[0]) if found else b""


Tiles = Folder | MBTiles


def open_tiles(path: Path) -> Tiles:
    return Folder(path) if path.is_dir() else MBTiles(path)
