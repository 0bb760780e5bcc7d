"""What is sent to one autopilot, and what it answers."""

import math
from collections import deque
from typing import Any

from pymavlink.dialects.v20 import ardupilotmega as mav

from ifdd_ros.links.mavlink.connection import Connection

_RETRY_SECONDS = 0.9  # a little under the time between heartbeats
_EFFECT_SECONDS = 4.0  # for an accepted command to show
_TRIES = 3  # before silence counts as a refusal
_TEXT_SECONDS = 1.0  # by which a reason may come before or after its refusal
_RESULTS = {
    mav.MAV_RESULT_TEMPORARILY_REJECTED: "is rejected for now",
    mav.MAV_RESULT_DENIED: "is denied",
    mav.MAV_RESULT_UNSUPPORTED: "is not supported",
}


class Texts:
    """The autopilot's latest warnings. They are the only place where it gives a reason."""

    def __init__(self) -> None:
        self._said: deque[tuple[float, str]] = deque(maxlen=16)

    def hear(self, message: Any, now: float) -> None:
        if message.severity <= mav.MAV_SEVERITY_WARNING:
            text = "".join(filter(str.isprintable, message.text))
            if message.chunk_seq and self._said:
                text = self._said.pop()[1] + text
            self._said.append((now, text[:150]))

    def since(self, time: float, *words: str) -> str:
        """The last few, or those that hold one of the `words`, in an order that repeats keep."""
        texts = [text.strip() for at, text in self._said if at >= time]
        fitting = [t for t in texts if not words or any(word in t.lower() for word in words)]
        return "; ".join(sorted(list(dict.fromkeys(reversed(fitting)))[:3]))


class Commands:
    """One command is pursued at a time. Its effect is for the caller to see."""

    def __init__(self, connection: Connection, system: int) -> None:
        self._connection, self.target = connection, (system, mav.MAV_COMP_ID_AUTOPILOT1)
        self.texts = Texts()
        self._pursued: tuple[float, ...] = ()  # the command and its parameters
        self._purpose = ""
        self._began = self._sent = -math.inf
        self._tries = self._refusals = 0
        self._result: int | None = None

    def send(self, message: Any) -> None:
        self._connection.send(message)

    def post(self, command: int, *parameters: float) -> None:
        """Send a command once."""
        padded = (*parameters, 0, 0, 0, 0, 0, 0, 0)[:7]
        self.send(mav.MAVLink_command_long_message(*self.target, command, 0, *padded))

    def read_parameter(self, name: str) -> None:
        self.send(mav.MAVLink_param_request_read_message(*self.target, name.encode(), -1))

    def due(self, purpose: str, now: float) -> bool:
        wait = _EFFECT_SECONDS if self._result == mav.MAV_RESULT_ACCEPTED else _RETRY_SECONDS
        return purpose != self._purpose or abs(now - self._sent) >= wait

    def pursue(self, purpose: str, now: float, command: int, *parameters: float) -> None:
        """Send a command, and note its answer. `purpose` completes "the command to"."""
        if purpose != self._purpose:
            self.drop()
            self._purpose, self._began = purpose, now
        self._pursued, self._sent, self._tries = (command, *parameters), now, self._tries + 1
        self.post(command, *parameters)

    def drop(self) -> None:
        self._pursued, self._purpose, self._result = (), "", None
        self._tries = self._refusals = 0

    def hear(self, answer: Any) -> bool:
        """Take a COMMAND_ACK. True if it accepts the command that is pursued."""
        ours = answer.target_system in (0, self._connection.system)
        if not (ours and self._pursued and answer.command == self._pursued[0]):
            return False
        accepted = answer.result in (mav.MAV_RESULT_ACCEPTED, mav.MAV_RESULT_IN_PROGRESS)
        self._result = mav.MAV_RESULT_ACCEPTED if accepted else answer.result
        self._refusals = 0 if accepted else self._refusals + 1
        return bool(accepted)

    def refusal(self, now: float) -> str:
        """Why the command has no effect, once a second try has shown that it was no slip."""
        if self._refusals >= 2:
            outcome = _RESULTS.get(self._result, "failed")
        elif self._result is None and self._tries > _TRIES:
            outcome = "is not answered"
        elif self._result == mav.MAV_RESULT_ACCEPTED and now - self._began > 2 * _EFFECT_SECONDS:
            outcome = "is accepted, and has no effect"
        else:
            return ""
        reason = self.texts.since(self._began - _TEXT_SECONDS)
        return f"the command to {self._purpose} {outcome}" + (f": {reason}" if reason else "")
