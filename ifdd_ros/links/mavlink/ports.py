"""Where MAVLink's bytes go: a socket or a serial port that never blocks.

pymavlink's own connections block while they connect, print on standard output, and run a
`connection` that names a program. So only its way of writing an address is kept.
"""

import contextlib
import errno
import os
import re
import socket
from typing import Any, NamedTuple, Protocol

from ifdd_ros.errors import InputError, require

_NETWORK = re.compile(r"(?:(tcp|tcpin|udp|udpin|udpout):)?([\w.-]+):(\d{1,5})", re.ASCII)
_SERIAL = re.compile(r"(/dev/[^,\s]+)(?:,\s*(\d{3,7}))?", re.ASCII)
_BAUD = 57600  # that of a telemetry radio as it is sold
_CHUNK = 65535
_MAX_PEERS = 32


class Address(NamedTuple):
    kind: str  # tcp, tcpin, udpin, udpout or serial; local and localin for the simulator
    place: str  # a host or a device
    number: int = 0  # a port or a baud rate

    @staticmethod
    def parse(text: str) -> "Address":
        if match := _SERIAL.fullmatch(text.strip()):
            return Address("serial", match[1], int(match[2] or _BAUD))
        match = _NETWORK.fullmatch(text.strip())
        if not match or not 0 < int(match[3]) < 2**16:
            raise InputError(
                f"{text[:70]!r} is not a connection such as tcp:127.0.0.1:5760, "
                "udpin:127.0.0.1:14550, udpout:10.0.0.2:14550 or /dev/ttyUSB0,57600"
            )
        if match[2] in ("tcp", "tcpin", "udp", "udpin", "udpout"):
            raise InputError(f"{text!r} has no host: write {match[2]}:127.0.0.1:{match[3]}")
        kind = "udpin" if match[1] in (None, "udp") else match[1]
        return Address(kind, match[2].replace("localhost", "127.0.0.1"), int(match[3]))

    def __str__(self) -> str:
        if self.kind.startswith("local"):
            return "the simulator"
        if self.kind == "serial":
            return f"{self.place},{self.number}"
        return f"{self.kind}:{self.place}:{self.number}"

    def open(self) -> "Port":
        """Raises OSError, as its port does once it is broken."""
        if self.kind == "serial":
            return _Serial(self)
        if self.kind.startswith("udp"):
            return _Datagrams(self)
        return _Listener(self) if self.kind.endswith("in") else _Stream(_connect(self))


class Port(Protocol):
    def read(self) -> bytes:
        """Some of what has come, or nothing."""

    def write(self, data: bytes) -> None:
        """What cannot go at once is dropped: a late command is worse than a lost one."""

    def fileno(self) -> int: ...

    def close(self) -> None: ...


def _socket(address: Address, kind: int = socket.SOCK_STREAM) -> tuple[socket.socket, Any]:
    local = address.kind.startswith("local")
    where = f"\0{address.place}" if local else (socket.gethostbyname(address.place), address.number)
    made = socket.socket(socket.AF_UNIX if local else socket.AF_INET, kind)
    made.setblocking(False)
    if address.kind.startswith("tcp"):
        made.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        made.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    return made, where


def _connect(address: Address) -> socket.socket:
    made, where = _socket(address)
    if (code := made.connect_ex(where)) not in (0, errno.EINPROGRESS):
        made.close()
        raise OSError(code, os.strerror(code))
    return made


def _bind(made: socket.socket, where: Any) -> None:
    try:
        made.bind(where)
    except OSError:
        made.close()
        raise


class _Socket:
    def __init__(self, made: socket.socket) -> None:
        self._socket = made

    def fileno(self) -> int:
        return self._socket.fileno()

    def close(self) -> None:
        self._socket.close()


class _Stream(_Socket):
    def read(self) -> bytes:
        try:
            data = self._socket.recv(_CHUNK)
        except BlockingIOError:
            return b""
        if not data:
            raise ConnectionResetError(errno.ECONNRESET, "Closed by the other end")
        return data

    def write(self, data: bytes) -> None:
        with contextlib.suppress(BlockingIOError):
            self._socket.send(data, socket.MSG_NOSIGNAL)


class _Listener:
    """Talks with whoever connected last."""

    def __init__(self, address: Address) -> None:
        self._socket, where = _socket(address)
        _bind(self._socket, where)
        self._socket.listen()
        self._peer: _Stream | None = None

    def read(self) -> bytes:
        with contextlib.suppress(BlockingIOError):
            connected, _ = self._socket.accept()
            connected.setblocking(False)
            self._hang_up()
            self._peer = _Stream(connected)
        try:
            return self._peer.read() if self._peer else b""
        except OSError:
            self._hang_up()
            return b""

    def write(self, data: bytes) -> None:
        if self._peer:
            with contextlib.suppress(OSError):  # the next read hangs up
                self._peer.write(data)

    def fileno(self) -> int:
        return (self._peer or self._socket).fileno()

    def _hang_up(self) -> None:
        if self._peer:
            self._peer.close()
        self._peer = None

    def close(self) -> None:
        self._hang_up()
        self._socket.close()


class _Datagrams(_Socket):
    """Listening, it answers the last few who wrote to it. It shares its port with nobody."""

    def __init__(self, address: Address) -> None:
        self._socket, where = _socket(address, socket.SOCK_DGRAM)
        self._listening = address.kind == "udpin"
        self._peers = {} if self._listening else {where: None}
        if self._listening:
            _bind(self._socket, where)
        elif where[0].startswith("127."):
            _bind(self._socket, ("127.0.0.1", 0))

    def read(self) -> bytes:
        try:
            data, peer = self._socket.recvfrom(_CHUNK)
        except BlockingIOError:
            return b""
        if self._listening:
            self._peers[peer] = self._peers.pop(peer, None)
            if len(self._peers) > _MAX_PEERS:
                del self._peers[next(iter(self._peers))]
        return data

    def write(self, data: bytes) -> None:
        for peer in self._peers:
            with contextlib.suppress(OSError):  # one unreachable peer must not silence the rest
                self._socket.sendto(data, peer)


class _Serial:
    def __init__(self, address: Address) -> None:
        serial = require("serial", extra="mavlink")
        try:
            self._port = serial.Serial(address.place, address.number, timeout=0, exclusive=True)
        except ValueError as error:  # a baud rate that the device cannot make
            raise OSError(errno.EINVAL, str(error)) from None

    def read(self) -> bytes:
        return bytes(self._port.read(_CHUNK))

    def write(self, data: bytes) -> None:
        with contextlib.suppress(BlockingIOError):  # pyserial would wait for room
            os.write(self.fileno(), data)

    def fileno(self) -> int:
        return int(self._port.fileno())

    def close(self) -> None:
        self._port.close()
