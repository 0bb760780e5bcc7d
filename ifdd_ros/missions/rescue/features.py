"""Rescue's default initial features: where each UAV stands, and who can still be reached.

People who are saved and people who are out of reach look alike here, since neither can add to the
return. What is learned about one way of getting somewhere then serves all the others.
"""

from typing import NamedTuple

from ifdd_ros.learning.arrays import Ints, State
from ifdd_ros.missions.rescue import rules as rescue
from ifdd_ros.missions.rescue.rules import MEDIC, MEDIC_FUEL, PERCHED, RELAY, RescueRules

_PEOPLE, _MEDIC = 2, 3  # places in a row


class Reachable(NamedTuple):
    """A row of features a node: the relay airborne, or perched; people; the medic, by its fuel."""

    size: int
    most_active: int
    rules: RescueRules

    @staticmethod
    def of(rules: RescueRules) -> "Reachable":
        sites = int((rules.flag_of >= 0).sum())
        return Reachable(len(rules.hops) * (_MEDIC + rules.fuel + 1), 2 + sites, rules)

    def encode(self, state: State, out: Ints) -> int:
        row, count = _MEDIC + self.rules.fuel + 1, 2
        out[0] = max(state[MEDIC], 0) * row + _MEDIC + state[MEDIC_FUEL]
        out[1] = max(state[RELAY], 0) * row + state[PERCHED]
        for node in range(len(self.rules.hops)):
            out[count] = node * row + _PEOPLE
            count += int(rescue.can_save(self.rules, state, node))
        return count

    def meaning(self, feature: int) -> dict[int, int]:
        """The value that a feature asks of each entry of the state that it is about."""
        node, place = divmod(int(feature), _MEDIC + self.rules.fuel + 1)
        if place < _PEOPLE:
            return {RELAY: node, PERCHED: place}
        if place == _PEOPLE:
            return {int(self.rules.flag_of[node]): 0} if self.rules.flag_of[node] >= 0 else {}
        return {MEDIC: node, MEDIC_FUEL: place - _MEDIC}
