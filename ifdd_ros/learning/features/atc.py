"""Adaptive tile coding, reconstructed after Whiteson, Taylor and Stone (2007)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ifdd_ros.jit import inlined, kernel
from ifdd_ros.learning.arrays import Floats, Ints, State, Stored, ints
from ifdd_ros.learning.features import cuts as tree
from ifdd_ros.learning.features.cuts import Cuts
from ifdd_ros.learning.features.indicators import Variable
from ifdd_ros.learning.protocols import Phi, Weights

_LOW, _HIGH = range(2)
_HALF_RATE = 0.1  # the step size of the shadow halves
_LEARNING = "boxes", "halves", "whole", "gaps", "widest", "least_error", "stalled"


class AdaptiveTiles(NamedTuple):
    """One tiling of boxes. When learning stalls, the box whose halves differ most is cut."""

    capacity: int
    most_active: int
    patience: float  # updates without a new least |δ| before a cut
    cuts: Cuts
    discrete: Ints  # for each variable: whether it takes whole values only
    boxes: Floats  # by tile, variable, then _LOW or _HIGH
    halves: Floats  # shadow weights by tile, column, variable, then side
    whole: Floats  # by tile and column: θ before the present update
    gaps: Floats  # by tile and variable: how much the halves differ, over all columns
    widest: Floats  # each tile's largest gap
    least_error: Floats  # each tile's least |δ|
    stalled: Ints  # [updates since any tile's fell]

    @staticmethod
    def of(
        variables: Sequence[Variable], patience: float, columns: int, budget: int, weight_bytes: int
    ) -> "AdaptiveTiles":
        size = len(variables)
        own_bytes = 8 * (3 * size + 2 * columns * size + columns + 2) + tree.BYTES_A_TILE
        tiles = max(budget // (weight_bytes + own_bytes), 1)
        boxes, least_error = np.zeros((tiles, size, 2)), np.zeros(tiles)
        boxes[0], least_error[0] = [(v.low, v.high) for v in variables], math.inf
        return AdaptiveTiles(
            capacity=tiles,
            most_active=1,
            patience=float(patience),
            cuts=Cuts.of(1, tiles),
            discrete=np.array([(v.low, v.high) == (0, v.bins) for v in variables], np.int64),
            boxes=boxes,
            halves=np.zeros((tiles, columns, size, 2)),
            whole=np.zeros((tiles, columns)),
            gaps=np.zeros((tiles, size)),
            widest=np.zeros(tiles),
            least_error=least_error,
            stalled=ints(1),
        )

    def activate(self, state: State, phi: Phi) -> None:
        phi.ids[0], phi.length[0] = tree.tile_of(self.cuts, 0, state), 1

    def discover(
        self, state: State, phi: Phi, delta: float, noise: float, weights: Weights, rng: Ints
    ) -> bool:
        if not tree.can_cut(self.cuts):
            return False
        tile, column = phi.ids[0], phi.column[0]
        _train_halves(self, state, tile, column, self.whole[tile, column] + delta)
        self.whole[tile, column] = weights.theta[tile, column]
        self.stalled[0] = 0 if abs(delta) < self.least_error[tile] else self.stalled[0] + 1
        self.least_error[tile] = min(self.least_error[tile], abs(delta))
        if self.stalled[0] <= self.patience:
            return False
        self.stalled[0] = 0
        return _cut_best(self, weights.theta)

    def feature_count(self) -> int:
        return int(self.cuts.used[0])

    def candidate_count(self) -> int:
        return 0

    def is_full(self) -> bool:
        return not tree.can_cut(self.cuts)

    def dump(self, learning: bool) -> Stored:
        names, count = _LEARNING if learning else _LEARNING[:1], self.feature_count()
        return tree.dump_cuts(self.cuts) | {n: getattr(self, n)[:count] for n in names}

    def restore(self, stored: Stored) -> None:
        tree.restore_cuts(self.cuts, stored, len(self.discrete))
        count = self.feature_count()
        tree.fill_from(stored, {name: getattr(self, name)[:count] for name in _LEARNING})


@inlined
def _middle(tiles: AdaptiveTiles, tile: int, variable: int) -> float:
    middle = (tiles.boxes[tile, variable, _LOW] + tiles.boxes[tile, variable, _HIGH]) / 2
    return float(math.floor(middle) if tiles.discrete[variable] else middle)


@inlined
def _train_halves(
    tiles: AdaptiveTiles, state: State, tile: int, column: int, target: float
) -> None:
    halves, widest = tiles.halves, 0.0
    for variable in range(len(state)):
        middle = _middle(tiles, tile, variable)
        if middle > tiles.boxes[tile, variable, _LOW]:  # a single value has no halves
            side = int(state[variable] >= middle)
            own = halves[tile, column, variable, side]
            other = halves[tile, column, variable, 1 - side]
            moved = halves[tile, column, variable, side] = own + _HALF_RATE * (target - own)
            tiles.gaps[tile, variable] += abs(moved - other) - abs(own - other)
            widest = max(widest, tiles.gaps[tile, variable])
    tiles.widest[tile] = widest


@kernel
def _cut_best(tiles: AdaptiveTiles, theta: Floats) -> bool:
    tile = _largest(tiles.widest, tiles.feature_count())
    if not tiles.widest[tile] > 0:
        return False
    size = len(tiles.discrete)
    variable = _largest(tiles.gaps[tile], size)
    middle, boxes = _middle(tiles, tile, variable), tiles.boxes
    new = tree.cut(tiles.cuts, tile, variable, middle)
    for i in range(size):
        boxes[new, i, _LOW], boxes[new, i, _HIGH] = boxes[tile, i, _LOW], boxes[tile, i, _HIGH]
    boxes[tile, variable, _HIGH] = boxes[new, variable, _LOW] = middle
    for child, side in ((new, 1), (tile, 0)):
        for column in range(theta.shape[1]):
            weight = tiles.halves[tile, column, variable, side]
            theta[child, column] = tiles.whole[child, column] = weight
            for i in range(size):
                tiles.halves[child, column, i, 0] = tiles.halves[child, column, i, 1] = weight
        for i in range(size):
            tiles.gaps[child, i] = 0.0
        tiles.widest[child], tiles.least_error[child] = 0.0, math.inf
    return True


@inlined
def _largest(values: Floats, count: int) -> int:
    best = 0
    for i in range(1, count):
        best = i if values[i] > values[best] else best
    return best
