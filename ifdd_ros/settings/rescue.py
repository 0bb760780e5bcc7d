"""Rescue's part of the `mission` section: a graph, and the people who wait on it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ifdd_ros.errors import InputError
from ifdd_ros.settings.schema import limits

MAX_NODES, MAX_DEGREE, MAX_SITES = 32, 8, 16
STATUS_TOPIC, STATUS_TYPE = "rescue/status", "std_msgs/msg/String"
Edges = Sequence[tuple[int, int]]


@dataclass(frozen=True)
class People:
    """Those who wait at one node."""

    node: int = field(metadata=limits(1, MAX_NODES - 1))
    count: int = field(metadata=limits(1, 10**6))
    chance: float = field(default=1.0, metadata=limits(1e-6, 1))  # that one attempt succeeds


DEFAULTS: dict[str, Any] = {
    "uavs": 2,
    "crash_cost": 23,
    "edges": (
        (0, 1), (0, 2), (1, 3), (1, 4), (2, 4), (2, 5), (3, 6),
        (4, 6), (4, 7), (5, 7), (6, 8), (7, 9), (8, 9),
    ),
    "people": [
        {"node": node, "count": count, "chance": chance}
        for node, count, chance in (
            (2, 1, 1.0), (3, 2, 0.9), (4, 1, 0.8), (5, 2, 0.5),
            (6, 2, 0.7), (7, 3, 0.6), (8, 5, 0.4), (9, 3, 0.9),
        )
    ],
}  # fmt: skip


def neighbours(edges: Edges) -> list[list[int]]:
    """Each node's, in rising order."""
    nodes = range(max(map(max, edges)) + 1)
    return [sorted(a + b - node for a, b in edges if node in (a, b)) for node in nodes]


def hops(around: Sequence[Sequence[int]], start: int) -> dict[int, int]:
    """The fewest edges from `start` to each node that it can reach, nearest first."""
    found, queue = {start: 0}, [start]
    for node in queue:
        for other in around[node]:
            if other not in found:
                found[other] = found[node] + 1
                queue.append(other)
    return found


def check_rescue(uavs: int, fuel: int, edges: Edges, people: Sequence[People]) -> None:
    if uavs != 2:
        raise InputError(f"uavs: rescue is flown by a medic and a relay, so 2 and not {uavs}")
    from_base = _check_graph(edges)
    nodes = [site.node for site in people]
    if not 0 < len(nodes) <= MAX_SITES:
        raise InputError(f"people: lists {len(nodes)} nodes, and must list 1 to {MAX_SITES}")
    for index, node in enumerate(nodes):
        if node not in from_base:
            raise InputError(f"people[{index}].node: {node} is not in mission.edges")
        if nodes.index(node) != index:
            raise InputError(f"people[{index}].node: {node} is given twice")
    if fuel < (round_trip := 2 * min(from_base[node] for node in nodes)):
        raise InputError(
            f"fuel: nobody is in reach: the shortest round trip burns {round_trip} fuel, and a "
            f"UAV holds {fuel}"
        )


def _check_graph(edges: Edges) -> dict[int, int]:
    if not edges:
        raise InputError("edges: missing; give pairs of nodes, such as [[0, 1], [1, 2]]")
    seen: set[frozenset[int]] = set()
    for index, (a, b) in enumerate(edges):
        if a == b or {a, b} in seen:
            cause = "leads nowhere" if a == b else "is given twice; edges go both ways"
            raise InputError(f"edges[{index}]: [{a}, {b}] {cause}")
        seen.add(frozenset((a, b)))
    around = neighbours(edges)
    from_base = hops(around, 0)
    for node, others in enumerate(around):
        if not others:
            raise InputError(f"edges: node {node} has none; number the nodes from 0, the base")
        if node not in from_base:
            raise InputError(f"edges: node {node} cannot be reached from the base, node 0")
        if len(others) > MAX_DEGREE:
            raise InputError(f"edges: node {node} has {len(others)}; the limit is {MAX_DEGREE}")
    return from_base
