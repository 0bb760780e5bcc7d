"""Tiles that can be cut in two along one state variable, for ATC and ARiFDD."""

from typing import NamedTuple

import numpy as np

from ifdd_ros.jit import inlined, kernel
from ifdd_ros.learning.arrays import Floats, Ints, State, Stored, ints

# A node of the forest. A leaf has BELOW at 0; otherwise its children are BELOW and BELOW + 1.
_TILE, _VARIABLE, _BELOW = range(3)
BYTES_A_TILE = 2 * (3 * 8 + 8) + 8


class Cuts(NamedTuple):
    """A binary tree for each first tile. The part below a cut keeps the tile's number."""

    roots: int
    nodes: Ints
    places: Floats  # where each node is cut
    leaves: Ints  # each tile's node
    used: Ints  # [tiles]

    @staticmethod
    def of(roots: int, tiles: int) -> "Cuts":
        nodes = ints(2 * tiles, 3)
        nodes[:roots, _TILE] = np.arange(roots)
        used = np.array([roots], np.int64)
        return Cuts(roots, nodes, np.zeros(2 * tiles), np.arange(tiles, dtype=np.int64), used)


@inlined
def tile_of(cuts: Cuts, root: int, state: State) -> int:
    nodes, node = cuts.nodes, root
    while nodes[node, _BELOW] != 0:
        node = nodes[node, _BELOW] + int(state[nodes[node, _VARIABLE]] >= cuts.places[node])
    return int(nodes[node, _TILE])


@inlined
def can_cut(cuts: Cuts) -> bool:
    return bool(cuts.used[0] < len(cuts.leaves))


@kernel
def cut(cuts: Cuts, tile: int, variable: int, place: float) -> int:
    """Give the number of the new tile, which is the part from `place` up."""
    nodes, node, new = cuts.nodes, cuts.leaves[tile], int(cuts.used[0])
    below = 2 * new - cuts.roots
    nodes[node, _VARIABLE], nodes[node, _BELOW], cuts.places[node] = variable, below, place
    nodes[below, _TILE], nodes[below + 1, _TILE] = tile, new
    cuts.leaves[tile], cuts.leaves[new] = below, below + 1
    cuts.used[0] += 1
    return new


def dump_cuts(cuts: Cuts) -> Stored:
    """The cuts in the order in which they were made."""
    inner = np.flatnonzero(cuts.nodes[: 2 * cuts.used[0], _BELOW])
    inner = inner[np.argsort(cuts.nodes[inner, _BELOW])]
    return {"cuts": cuts.nodes[inner, :_BELOW], "cut_places": cuts.places[inner]}


def restore_cuts(cuts: Cuts, stored: Stored, variables: int) -> None:
    for (tile, variable), place in zip(stored["cuts"], stored["cut_places"], strict=True):
        if not can_cut(cuts):
            raise ValueError("it has more tiles than learner.memory_mb holds")
        if not (0 <= tile < cuts.used[0] and 0 <= variable < variables):
            raise ValueError("its tiles are not tiles of this mission's states")
        cut(cuts, tile, variable, place)


def fill_from(stored: Stored, targets: Stored) -> None:
    """Copy in those of `targets` that were stored."""
    for name in targets.keys() & stored.keys():
        np.copyto(targets[name], stored[name].reshape(targets[name].shape))
