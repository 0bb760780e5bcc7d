"""iFDD and iFDD⁺: Algorithms 2 and 3 of the 2013 paper."""

from typing import NamedTuple

import numpy as np

from ifdd_ros import jit
from ifdd_ros.errors import InputError
from ifdd_ros.jit import inlined, kernel
from ifdd_ros.learning.arrays import Ints, Records, State, Stored, ints
from ifdd_ros.learning.chance import below
from ifdd_ros.learning.features import candidates as cand
from ifdd_ros.learning.features import sets as trie
from ifdd_ros.learning.features import sieve
from ifdd_ros.learning.features.candidates import SETTLED, Candidates
from ifdd_ros.learning.features.sets import ID, KEY, LENGTH, MEMBERS, Sets
from ifdd_ros.learning.protocols import Encoder, Phi, Weights
from ifdd_ros.settings.learner import LearnerSettings

FIXED, IFDD, IFDD_PLUS = range(3)
_RELEVANCE = {"fixed": FIXED, "ifdd": IFDD, "ifdd_plus": IFDD_PLUS}
# With no ξ given, a candidate must stand this many standard errors clear of the noise, over enough
# visits that one rare large error cannot do it. iFDD's sum of |δ| has no such test; it waits.
_NOISE_UNITS = {IFDD_PLUS: 4.0, IFDD: 1000.0, FIXED: 0.0}
_LEAST_COUNT = 10.0
_HEAD_START, _HEAD_START_A_VISIT = 300, 4
# Bounds on the work of a step when every match is active.
MOST_PAIRS, MOST_MEMBERS, MOST_MATCHES = 128, 6, 512
# A state with this many conjunctions gets no more. Where failures are rare there is little noise,
# and every small error would otherwise found a crowd of features that say the same.
CROWDED = 48
_MEMBERS_UNCOMPILED = 30_000  # plain Python links so many before Numba has been loaded


class Growth(NamedTuple):
    relevance: int  # FIXED, IFDD or IFDD_PLUS
    threshold: float  # ξ
    relative: bool  # whether ξ counts in units of the TD error's noise
    sparsify: bool  # Algorithm 3; otherwise every feature that matches is active
    least_count: float  # visits before a candidate is judged


class Conjunctions(NamedTuple):
    capacity: int
    most_active: int
    growth: Growth
    encoder: Encoder
    sets: Sets
    candidates: Candidates
    initial: Ints  # scratch: the active initial features, or the keys of the active features
    bits: sieve.Sieve

    @staticmethod
    def of(encoder: Encoder, settings: LearnerSettings, weight_bytes: int) -> "Conjunctions":
        """Of the memory budget, half is for features and their weights, and half for candidates."""
        relevance, active = _RELEVANCE[settings.features], encoder.most_active
        if settings.xi is None:
            growth = Growth(
                relevance, _NOISE_UNITS[relevance], True, settings.sparsify, _LEAST_COUNT
            )
        else:
            growth = Growth(relevance, float(settings.xi), False, settings.sparsify, 0.0)
        if settings.sparsify and active > trie.BITS:
            raise InputError(
                f"learner.sparsify: works with up to {trie.BITS} active initial features, and "
                f"this mission has {active}"
            )
        longest = active if settings.sparsify else MOST_MEMBERS
        half = int(settings.memory_mb * 2**19) if relevance != FIXED else 0
        affordable = half // (weight_bytes + Sets.bytes_a_feature(longest))
        possible = (encoder.size + 1) ** longest  # small problems need no large, sparse tables
        capacity = encoder.size + min(affordable, possible)
        matches = min(2**active, capacity * longest) if settings.sparsify else MOST_MATCHES
        sets = Sets.of(encoder.size, active, capacity, longest, matches)
        candidates = Candidates.within(half, possible, least=max(active * active // 2, MOST_PAIRS))
        most_active = active if settings.sparsify else len(sets.matches)
        bits = sieve.Sieve.of(encoder.size, active, capacity if settings.sparsify else 0)
        return Conjunctions(
            capacity, most_active, growth, encoder, sets, candidates, ints(active + 1), bits
        )

    def activate(self, state: State, phi: Phi) -> None:
        count = self.encoder.encode(state, self.initial)
        if sieve.holds_all(self.bits, self.sets):
            phi.length[0] = sieve.cover(self.bits, self.sets, self.initial, count, phi.ids)
            return
        found = trie.match(self.sets, self.initial, count)
        if self.growth.sparsify:
            phi.length[0] = _cover(self.sets.matches, found, phi.ids)
            return
        for i in range(found):
            phi.ids[i] = self.sets.matches[i]["rank"] & ID
        phi.length[0] = found

    def discover(
        self, state: State, phi: Phi, delta: float, noise: float, weights: Weights, rng: Ints
    ) -> bool:
        growth, sets, count = self.growth, self.sets, phi.length[0]
        if growth.relevance == FIXED or not trie.has_room(sets):
            return False
        threshold, visit = growth.threshold, 1.0
        if growth.relative and noise > 0:
            # Some states are noisier than the mean, so a large error also counts as more visits.
            threshold, visit = threshold * noise, (1 + (delta / noise) ** 2) / 2
        before = trie.set_count(sets)
        if growth.sparsify:
            cand.make_room(self.candidates, count * (count - 1) // 2)
            _consider_pairs(self, phi, delta, visit, threshold, weights)
            return trie.set_count(sets) > before
        # With every match active, pairs of conjunctions would be too many. A conjunction grows by
        # one initial feature at a time instead, and a step looks at a bounded share of those.
        singles = 0
        while singles < count and sets.rows[phi.ids[singles], LENGTH] == 1:
            singles += 1
        if count - singles >= CROWDED:
            return False
        stride = max(1, (count * singles + MOST_PAIRS - 1) // MOST_PAIRS)
        cand.make_room(self.candidates, MOST_PAIRS)
        for pair in range(below(rng, stride), count * singles, stride):
            i, j = divmod(pair, singles)
            longer, single = phi.ids[i], phi.ids[j]
            extends = sets.rows[longer, LENGTH] < sets.rows.shape[1] - MEMBERS
            if i > j and extends and not trie.contains(sets, longer, single):
                key = sets.rows[longer, KEY] ^ sets.rows[single, KEY]
                seen = _relevant(self, key, delta, visit, threshold)
                if seen > 0:
                    _add(self, longer, single, seen, weights)
        return trie.set_count(sets) > before

    def feature_count(self) -> int:
        return trie.set_count(self.sets)

    def candidate_count(self) -> int:
        return int(self.candidates.tally[cand.USED])

    def is_full(self) -> bool:
        if self.growth.relevance == FIXED:
            return False
        return bool(self.candidates.tally[cand.RESTARTS]) or not trie.has_room(self.sets)

    def dump(self, learning: bool) -> Stored:
        rows = self.sets.rows[self.encoder.size : self.feature_count()]
        stored: Stored = {"sizes": rows[:, LENGTH], "members": rows[:, MEMBERS:]}
        if learning:
            entries = self.candidates.entries[: self.candidate_count()]
            stored["candidate_keys"] = entries["key"]
            stored["candidate_evidence"] = entries.view(np.float64).reshape(-1, 3)[:, 1:]
            stored["candidate_restarts"] = self.candidates.tally[cand.RESTARTS :][:1]
        return stored

    def restore(self, stored: Stored) -> None:
        sizes, members, first = stored["sizes"], stored["members"], self.encoder.size
        if first + len(sizes) > self.capacity:
            raise ValueError("it has more features than learner.memory_mb holds")
        used = np.arange(members.shape[1]) < sizes[:, None]
        distinct = np.diff(np.sort(np.where(used, members, -1 - np.arange(used.shape[1])))) != 0
        in_range = (members >= 0) & (members < first)
        if not (distinct.all() and in_range.all() and (used.sum(1) == sizes).all()):
            raise ValueError("its features are not sets of this mission's initial features")
        if (sizes < 2).any():
            raise ValueError("it has a conjunction of fewer than two features")
        rows = self.sets.rows[first : first + len(sizes)]
        rows[:, LENGTH], rows[:, MEMBERS:] = sizes, members
        keys, table = stored.get("candidate_keys", ints(0)), self.candidates
        evidence = np.broadcast_to(stored.get("candidate_evidence", 0.0), (len(keys), 2))
        kept = min(len(keys), len(table.entries))  # under a smaller budget, the oldest stay
        entries = table.entries[:kept]
        entries["key"], (entries["psi"], entries["count"]) = keys[:kept], evidence[:kept].T
        table.tally[cand.USED] = kept  # the next `make_room` indexes them
        table.tally[cand.RESTARTS :][:1] = stored.get("candidate_restarts", 0)
        quick = sizes.sum() < _MEMBERS_UNCOMPILED and not jit.is_loaded()
        link = trie.link if quick else jit.compiled(trie.link, self.sets, first)
        link(self.sets, first + len(sizes))


@inlined
def _cover(matches: Records, left: int, out: Ints) -> int:
    """Algorithm 3: take the largest match, newest among equals, drop what overlaps it, repeat."""
    count = taken = 0
    while True:
        best = kept = best_places = 0
        for i in range(left):
            rank, places = matches[i]["rank"], matches[i]["places"]
            matches[kept]["rank"], matches[kept]["places"] = rank, places
            free = int(places & taken == 0)
            kept += free
            best_places += (places - best_places) * int(rank * free > best)
            best = max(best, rank * free)
        if kept == 0:
            return count
        out[count] = best & ID
        count, left, taken = count + 1, kept, best_places


@kernel
def _consider_pairs(
    self: Conjunctions, phi: Phi, delta: float, visit: float, threshold: float, weights: Weights
) -> None:
    keys, count = self.initial, phi.length[0]
    for i in range(count):
        keys[i] = self.sets.rows[phi.ids[i], KEY]
    cand.fetch_pairs(self.candidates, keys, count)
    for i in range(count):
        for j in range(i + 1, count):
            seen = _relevant(self, keys[i] ^ keys[j], delta, visit, threshold)
            if seen > 0:
                _add(self, phi.ids[i], phi.ids[j], seen, weights)


@inlined
def _relevant(self: Conjunctions, key: int, delta: float, visit: float, threshold: float) -> float:
    """Lines 2 to 6 of Algorithm 2: the candidate's visits if it has now passed ξ, else 0."""
    entry = self.candidates.entries[cand.entry_of(self.candidates, key)]
    if entry["count"] == SETTLED:
        return 0.0
    plus = self.growth.relevance == IFDD_PLUS
    psi = entry["psi"] = entry["psi"] + (delta if plus else abs(delta))
    count = entry["count"] = entry["count"] + visit
    relevant = psi * psi > threshold * threshold * (count if plus else 1.0)
    if not relevant or count < self.growth.least_count:
        return 0.0
    entry["count"] = SETTLED
    return float(count)


@kernel
def _add(self: Conjunctions, g: int, h: int, count: float, weights: Weights) -> None:
    """Line 7, for two features with no member in common."""
    sets, theta = self.sets, weights.theta
    if not trie.has_room(sets) or trie.is_known(sets, sets.rows[g, KEY] ^ sets.rows[h, KEY]):
        return
    new = trie.add_union(sets, g, h)
    if self.growth.sparsify:
        for column in range(theta.shape[1]):
            theta[new, column] = theta[g, column] + theta[h, column]
    else:
        # It only corrects its parents, so it starts with the small steps of a feature that is
        # well known. Large ones would add more noise than it removes.
        weights.visits[new] = _HEAD_START + _HEAD_START_A_VISIT * count
