"""ARiFDD, reconstructed from the 2011 slides: iFDD whose initial features can be cut in two."""

import dataclasses
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ifdd_ros.jit import inlined, kernel
from ifdd_ros.learning.arrays import Floats, Ints, State, Stored, copy_first, ints
from ifdd_ros.learning.features import cuts as tree
from ifdd_ros.learning.features import sets as trie
from ifdd_ros.learning.features.cuts import Cuts
from ifdd_ros.learning.features.ifdd import Conjunctions
from ifdd_ros.learning.features.indicators import Variable
from ifdd_ros.learning.features.sets import LENGTH, MEMBERS, Sets
from ifdd_ros.learning.protocols import NONE, Encoder, Phi, Weights
from ifdd_ros.settings.learner import LearnerSettings

SPARE_TILES = 256  # numbered with the initial features, and counted as features from the start
_NOISE_UNITS = 2000.0  # the threshold if none is given, in units of the TD error's noise
_MEAN, _SQUARES = range(2)
_LEAST_VARIANCE = 1e-9  # any less is rounding: the variable has had one value


class Tiles(NamedTuple):
    """An encoder whose features are the parts of another's."""

    size: int
    most_active: int
    uncut: Encoder
    cuts: Cuts

    def encode(self, state: State, out: Ints) -> int:
        count = self.uncut.encode(state, out)
        for i in range(count):
            out[i] = tree.tile_of(self.cuts, out[i], state)
        return count


class AdaptiveResolution(NamedTuple):
    capacity: int
    most_active: int
    ifdd: Conjunctions
    tiles: Tiles
    threshold: float
    relative: bool  # whether the threshold counts in units of the TD error's noise
    spans: Floats  # of each variable, so that variances compare
    errors: Floats  # Σ|δ| of each tile
    moments: Floats  # weighted by |δ|: by tile, variable, then _MEAN or _SQUARES about it
    active: Ints  # scratch

    @staticmethod
    def of(
        encoder: Encoder, variables: Sequence[Variable], settings: LearnerSettings, weights: int
    ) -> "AdaptiveResolution":
        """`weights` is the bytes that a feature's weights take."""
        size, given = encoder.size + SPARE_TILES, settings.split_threshold
        tiles = Tiles(size, encoder.most_active, encoder, Cuts.of(encoder.size, size))
        own_mb = size * (weights + 16 * len(variables) + 8 + tree.BYTES_A_TILE) / 2**20
        rest = max(settings.memory_mb - own_mb, 0.0)
        inner = dataclasses.replace(settings, features="ifdd", memory_mb=rest)
        ifdd = Conjunctions.of(tiles, inner, weights)
        return AdaptiveResolution(
            capacity=ifdd.capacity,
            most_active=ifdd.most_active,
            ifdd=ifdd,
            tiles=tiles,
            threshold=_NOISE_UNITS if given is None else float(given),
            relative=given is None,
            spans=np.array([v.high - v.low for v in variables], np.float64),
            errors=np.zeros(size),
            moments=np.zeros((size, len(variables), 2)),
            active=ints(encoder.most_active + 1),
        )

    def activate(self, state: State, phi: Phi) -> None:
        self.ifdd.activate(state, phi)

    def discover(
        self, state: State, phi: Phi, delta: float, noise: float, weights: Weights, rng: Ints
    ) -> bool:
        grew = self.ifdd.discover(state, phi, delta, noise, weights, rng)
        if delta == 0 or not tree.can_cut(self.tiles.cuts):
            return grew
        threshold = self.threshold * noise if self.relative else self.threshold
        for i in range(self.tiles.encode(state, self.active)):
            tile = self.active[i]
            _accumulate(self, tile, state, abs(delta))
            if self.errors[tile] > threshold:
                grew |= split(self, tile, weights)
        return grew

    def feature_count(self) -> int:
        return self.ifdd.feature_count()

    def candidate_count(self) -> int:
        return self.ifdd.candidate_count()

    def is_full(self) -> bool:
        return self.ifdd.is_full()

    def dump(self, learning: bool) -> Stored:
        evidence = {"errors": self.errors, "moments": self.moments}
        stored = self.ifdd.dump(learning) | tree.dump_cuts(self.tiles.cuts)
        return stored | evidence if learning else stored

    def restore(self, stored: Stored) -> None:
        self.ifdd.restore(stored)
        tree.restore_cuts(self.tiles.cuts, stored, len(self.spans))
        tree.fill_from(stored, {"errors": self.errors, "moments": self.moments})


@inlined
def _accumulate(self: AdaptiveResolution, tile: int, state: State, error: float) -> None:
    """West's running weighted mean and sum of squares."""
    moments = self.moments
    self.errors[tile] += error
    for i in range(len(state)):
        off = state[i] - moments[tile, i, _MEAN]
        moments[tile, i, _MEAN] += off * (error / self.errors[tile])
        moments[tile, i, _SQUARES] += error * off * (state[i] - moments[tile, i, _MEAN])


@kernel
def split(self: AdaptiveResolution, tile: int, weights: Weights) -> bool:
    """Cut at the mean, along the variable of least variance. Either way the evidence is spent."""
    variable, least, place = NONE, math.inf, 0.0
    for i in range(len(self.spans)):
        variance = self.moments[tile, i, _SQUARES] / self.errors[tile] / self.spans[i] ** 2
        if _LEAST_VARIANCE < variance < least:
            variable, least, place = i, variance, self.moments[tile, i, _MEAN]
        self.moments[tile, i, _MEAN] = self.moments[tile, i, _SQUARES] = 0.0
    self.errors[tile] = 0.0
    sets = self.ifdd.sets
    if variable == NONE or not (tree.can_cut(self.tiles.cuts) and trie.has_room(sets)):
        return False
    child = tree.cut(self.tiles.cuts, tile, variable, place)
    _inherit(weights, tile, child)
    for feature in range(self.tiles.size, trie.set_count(sets)):
        if trie.contains(sets, feature, tile) and trie.has_room(sets):
            _inherit(weights, feature, _copy_with(sets, feature, tile, child))
    return True


@inlined
def _copy_with(sets: Sets, feature: int, parent: int, child: int) -> int:
    """The same conjunction with `child` in place of `parent`."""
    rows, new = sets.rows, trie.set_count(sets)
    rows[new, LENGTH] = rows[feature, LENGTH]
    for i in range(MEMBERS, MEMBERS + rows[feature, LENGTH]):
        rows[new, i] = child if rows[feature, i] == parent else rows[feature, i]
    trie.link(sets, new + 1)
    return new


@inlined
def _inherit(weights: Weights, parent: int, child: int) -> None:
    columns = weights.theta.shape[1]
    copy_first(columns, weights.theta[parent], weights.theta[child])
    copy_first(columns, weights.omega[parent], weights.omega[child])
    weights.visits[child] = weights.visits[parent]
