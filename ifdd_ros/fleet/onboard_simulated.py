"""A simulated fleet with its onboard nodes in the same process: goals in, telemetry out."""

from ifdd_ros.fleet.onboard import Onboard
from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Point
from ifdd_sim.telemetry import Message
from ifdd_sim.world import Flight


class SimulatedFleet:
    """`command` each aircraft as often as the server would, and `advance`. `world` is the truth."""

    def __init__(self, settings: Settings, period: float) -> None:
        """`period` is the usual time between two calls of `advance`."""
        self.world = Flight(settings)
        self.onboards = [Onboard(settings, one.name, period) for one in settings.aircraft]
        self._period = period

    def command(self, index: int, goal: Point | None, origin: Point | None = None) -> None:
        """What the server publishes for one aircraft, which arrives unless its link is lost."""
        if "link_loss" not in self.world.fleet[index].faults:
            if origin is not None:
                self.onboards[index].anchor(origin)
            if goal is not None:
                self.onboards[index].aim(goal, self.world.time)

    def advance(self, seconds: float | None = None, epoch: float = 0.0) -> list[Message]:
        """Fly on, and give the messages that reach the server, stamped `epoch + world.time`."""
        world, now = self.world, self.world.time
        for onboard, craft, radio in zip(self.onboards, world.fleet, world.radios, strict=True):
            for topic, message in radio.sensed:
                if topic in onboard.channels:
                    onboard.receive(topic, message, now)
            if setpoint := onboard.tick(now):
                x, y, z = setpoint.local
                craft.autopilot.aim((x, y, z - setpoint.parked))
        world.advance(self._period if seconds is None else seconds)
        return world.telemetry(epoch + world.time)
