"""A configured policy server on ROS: its topics, services and timers."""

import contextlib
import gc
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rosgraph_msgs.msg import Clock as ClockMessage
from std_msgs.msg import String

from ifdd_ros.fleet import describe
from ifdd_ros.logs.cdr import STAMP
from ifdd_ros.nodes import access, runtime, services
from ifdd_ros.nodes.inputs import Inputs, PollingNode, require_types, unheard_modes
from ifdd_ros.nodes.outputs import UNHEEDING, Outputs
from ifdd_ros.nodes.rivals import Rivals
from ifdd_ros.nodes.view import View
from ifdd_ros.server.broadcast import SNAPSHOT_SECONDS
from ifdd_ros.server.clock import Clock, Kind
from ifdd_ros.server.server import REPORT_SECONDS, Server
from ifdd_ros.settings import Settings
from ifdd_ros.vehicle.reasons import Code

_ORDERS_DEPTH = 32


class Session:
    def __init__(self, node: PollingNode, settings: Settings, policy: Path | None) -> None:
        self._node, self._steady = node, runtime.steady_clock()
        self._active = False
        self._timer: Any = None
        self._gist: object = None
        self._rivals: Rivals | None = None
        self._unheard = unheard_modes(settings)
        require_types(settings, self._unheard)
        clock = Clock(settings, node.get_parameter("use_sim_time").value)
        self.server = Server(settings, policy, node.get_namespace(), clock, self._unheard)
        if access.must_confine(settings):
            self.server.fleet.say(False, access.CONFINED)
        with contextlib.ExitStack() as stack:
            stack.callback(self._close_server)
            self._connect(stack)
            self._resources = stack.pop_all()
        gc.collect()
        gc.freeze()  # so that no collection in flight walks Numba's and ROS's objects

    def _connect(self, stack: contextlib.ExitStack) -> None:
        node, server, kind = self._node, self.server, self.server.clock.kind

        def listen(*arguments: Any, **options: Any) -> None:
            stack.callback(
                node.destroy_subscription, node.create_subscription(*arguments, **options)
            )

        def every(seconds: float, call: Callable[[], None]) -> None:
            stack.callback(node.destroy_timer, node.create_timer(seconds, call, clock=self._steady))

        self._inputs = stack.enter_context(contextlib.closing(Inputs(node, server.fleet)))
        self._outputs = stack.enter_context(contextlib.closing(Outputs(node, server)))
        self._view = stack.enter_context(contextlib.closing(View(node, server.fleet)))
        if kind is Kind.LOCKSTEP:
            self._inputs.subscribe_in_lockstep(
                server.recording, self._step_in_lockstep, self._repeat
            )
        else:
            self._inputs.subscribe(server.recording)
        if kind is Kind.SIMULATED:
            listen(ClockMessage, "/clock", self._hear_clock, UNHEEDING, raw=True)
            self._echo = node.create_publisher(ClockMessage, "~/clock", UNHEEDING)
            stack.callback(node.destroy_publisher, self._echo)
        listen(String, "~/orders", lambda message: server.hear_order(message.data), _ORDERS_DEPTH)
        for service in services.offer(node, server):
            stack.callback(node.destroy_service, service)
        every(REPORT_SECONDS, self._report)
        every(SNAPSHOT_SECONDS, lambda: self._show(1.5 * SNAPSHOT_SECONDS))  # if no tick has
        server.connect(self._outputs)

    @property
    def rival(self) -> str:
        return self._rivals.senior if self._rivals else ""

    def activate(self) -> None:
        server, control = self.server, self.server.fleet.site.settings.control
        self._active = True
        server.fleet.stand_to()
        if control.mode == "command":
            self._rivals = Rivals(self._node, [m.view.name for m in server.fleet.members])
        if server.clock.steady:
            period = 1 / control.rate_hz
            self._timer = self._node.create_timer(period, self._on_timer, clock=self._steady)
            server.latency.start(time.monotonic() + self._timer.time_until_next_call() * 1e-9)

    def deactivate(self) -> None:
        """Everyone home, and then silence."""
        if not self._active:
            return
        self._active = False
        if self._timer:
            self._node.destroy_timer(self._timer)
        if not self.rival:
            self.server.stand_down()
        if self._rivals:
            self._rivals.close()

    def close(self) -> None:
        self._resources.close()

    def _close_server(self) -> None:
        if error := self.server.close():
            self._node.get_logger().error(error)

    def _on_timer(self) -> None:
        self.server.clock.now = began = time.monotonic()
        self._inputs.poll(began)
        self._tick(began)

    def _hear_clock(self, raw: bytes) -> None:
        seconds, nanoseconds = STAMP.unpack_from(raw, 4)
        now, began, clock = seconds + nanoseconds * 1e-9, time.monotonic(), self.server.clock
        if now < clock.now:
            self.server.fleet.say(True, "the clock went back: a new episode begins")
        if clock.hear(now, began) and self._active:
            self._inputs.poll(began, now)
            self._tick(began)
            if (gist := describe.gist(self.server.fleet)) != self._gist:
                self._gist = gist
                self._show(0.0)  # at speed, the next one would reach the crew minutes late
        if self._active:
            self._echo.publish(raw)  # a simulator moves on when it hears this

    def _step_in_lockstep(self, now: float) -> bool:
        if self._active:
            self.server.clock.now = now
            self._tick(self._inputs.newest)
        return self._active

    def _repeat(self) -> None:
        if self._active:
            self._outputs.send_orders(decided=False)

    def _tick(self, began: float) -> None:
        if not self.rival:
            if runtime.leave.is_set():
                self.server.fleet.stopping = True
            decision = self.server.tick(began, self._inputs.newest)
            self._outputs.repeat_origins()
            self._view.after_tick(self.server.latency.tick.last, decision)
            self._show(0.9 * SNAPSHOT_SECONDS)  # now, when the next tick is furthest off

    def _show(self, age: float) -> None:
        if self.server.broadcast.age >= age and self._outputs.is_watched("snapshot"):
            self.server.broadcast.publish(self._active and not self.rival)

    def _report(self) -> None:
        server, fleet = self.server, self.server.fleet
        if server.clock.steady and not self._active:
            server.clock.now = time.monotonic()
            self._inputs.poll(server.clock.now)
            fleet.watch(server.clock.now)
        self._view.look_around()
        hints = self._inputs.search()
        for topic, name in self._unheard.items():
            if self._node.count_publishers(self._node.resolve_topic_name(topic)):
                member = next(member for member in fleet.members if member.view.name == name)
                member.availability.flagged = Code.MODE_UNREADABLE.of(topic=topic)
                hints[topic] = "install its message type, or a takeover would go unseen"
        self._outputs.send_diagnostics(server.report(hints, self._active and not self.rival))
        if self._active and self._rivals and not self.rival:
            self._rivals.claim()
