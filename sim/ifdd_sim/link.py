"""An onboard node's link, straight to the model autopilot."""

import math

from ifdd_ros.vehicle.link import Action, Autopilot, Demand
from ifdd_ros.vehicle.readings import Battery, Fix, Position, Reading
from ifdd_sim.autopilot import Mode, State
from ifdd_sim.craft import Craft
from ifdd_sim.stacks import PX4_MODES
from ifdd_sim.telemetry import Telemetry

_MODELESS = Autopilot()


class ModelLink:
    """It hears the samples that `radio` last sent, and says what the aircraft's stack would."""

    def __init__(self, craft: Craft, radio: Telemetry, by_crew: bool) -> None:
        self.autopilot = _MODELESS
        self.feeds_velocity = True  # a bare follower of setpoints ignores it
        self._craft, self._radio, self._by_crew = craft, radio, by_crew
        self._action = Action.STAY_DOWN

    def read(self, now: float) -> list[Reading]:
        readings: list[Reading] = []
        for sample in self._radio.samples:
            if not math.isnan(sample.local[0]):
                readings.append(Position(*sample.local))
            if fix := self._radio.stack.geodetic(sample):
                readings.append(Fix(*fix))
            if not math.isnan(sample.charge):
                readings.append(Battery(sample.charge, sample.volts))
        model = self._craft.autopilot
        if not model.firmware.modeless:
            landing = model.mode is Mode.LAND and self._action in (Action.LAND, Action.DISARM)
            self.autopilot = Autopilot(
                connected=self._craft.powered,
                armed=model.armed,
                landed=not self._craft.body.airborne and model.state is not State.IN_AIR,
                ours=model.mode is Mode.GUIDED or landing,
                mode=PX4_MODES[model.mode],
                refusal=model.refusal or "",
            )
        return readings

    def send(self, demand: Demand, now: float) -> None:
        (action, setpoint), model = demand, self._craft.autopilot
        self._action = action
        if action is Action.RELEASE or not self._craft.powered:
            return
        streams = model.firmware.modeless or action is not Action.STAY_DOWN
        if setpoint and streams and (action is Action.FLY or not model.firmware.needs_take_off):
            model.aim(setpoint.local, setpoint.velocity if self.feeds_velocity else None)
        if model.firmware.modeless:
            return
        if action is Action.LAND or action is Action.DISARM:
            if model.mode is Mode.GUIDED:
                model.set_mode(Mode.LAND)
        elif self._by_crew or self._craft.held:
            return
        elif action is Action.ARM:
            model.set_mode(Mode.GUIDED)
            model.arm()
        elif action is Action.TAKE_OFF and setpoint and model.firmware.needs_take_off:
            model.take_off(setpoint.local[2] - model.local[2])

    def close(self, farewell: Demand, now: float) -> None:
        self.send(farewell, now)
