"""The inverted pendulum's physics, in Lagoudakis and Parr's setting."""

import math
from typing import NamedTuple

from ifdd_ros.jit import inlined
from ifdd_ros.learning.arrays import Ints, State
from ifdd_ros.learning.chance import uniform
from ifdd_ros.missions.pendulum import ANGLE, COAST, FALLEN, RATE, TOP_RATE
from ifdd_ros.settings.mission import MissionSettings

_GRAVITY, _POLE_MASS, _CART_MASS, _LENGTH = 9.8, 2.0, 8.0, 0.5
_PUSH = 50.0
_SECONDS = 0.1
_START_SPREAD = 0.2


class PendulumWorld(NamedTuple):
    noise: float = 10.0  # newtons either way, held over a step

    @staticmethod
    def of(mission: MissionSettings) -> "PendulumWorld":
        return PendulumWorld()

    def begin(self, state: State, rng: Ints) -> None:
        state[ANGLE] = _START_SPREAD * (2 * uniform(rng) - 1)
        state[RATE] = _START_SPREAD * (2 * uniform(rng) - 1)

    def advance(self, state: State, action: int, rng: Ints) -> tuple[float, bool]:
        """One step of the classical Runge-Kutta method."""
        force = _PUSH * (action - COAST) + self.noise * (2 * uniform(rng) - 1)
        angle, rate1, half = state[ANGLE], state[RATE], _SECONDS / 2
        spin1 = _acceleration(angle, rate1, force)
        rate2 = rate1 + half * spin1
        spin2 = _acceleration(angle + half * rate1, rate2, force)
        rate3 = rate1 + half * spin2
        spin3 = _acceleration(angle + half * rate2, rate3, force)
        rate4 = rate1 + _SECONDS * spin3
        spin4 = _acceleration(angle + _SECONDS * rate3, rate4, force)
        state[ANGLE] = angle + _SECONDS / 6 * (rate1 + 2 * rate2 + 2 * rate3 + rate4)
        rate = rate1 + _SECONDS / 6 * (spin1 + 2 * spin2 + 2 * spin3 + spin4)
        state[RATE] = min(max(rate, -TOP_RATE), TOP_RATE)
        fallen = bool(abs(state[ANGLE]) >= FALLEN)
        return -1.0 if fallen else 0.0, fallen


@inlined
def _acceleration(angle: float, rate: float, force: float) -> float:
    sin, cos, per_mass = math.sin(angle), math.cos(angle), 1 / (_POLE_MASS + _CART_MASS)
    arm = per_mass * _POLE_MASS * _LENGTH
    torque = _GRAVITY * sin - cos * (per_mass * force + arm * rate * rate * sin)
    return torque / (4 * _LENGTH / 3 - arm * cos * cos)
