"""A watch's trained policy, for use from Python and by `explain`."""

import contextlib
import threading
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ifdd_ros.errors import InputError
from ifdd_ros.explain import typed
from ifdd_ros.explain.watch_explainer import WatchExplainer, WatchExplanation
from ifdd_ros.explain.watch_words import WatchWords
from ifdd_ros.learning.arrays import State
from ifdd_ros.learning.protocols import NONE
from ifdd_ros.missions.watch import crew, packs, rules, sightings
from ifdd_ros.missions.watch import state as fields
from ifdd_ros.missions.watch.site import AMPLE, Site, stay
from ifdd_ros.policy.checkpoint import Checkpoint
from ifdd_ros.policy.watch_policy import STOPWATCH, WatchAgent, same_watch
from ifdd_ros.settings import Settings

PAD, ABSENT = "pad", "absent"
_PACKS = "packs"


class Booking(NamedTuple):
    post: str | None  # where it stays or is to go; None is home
    leave_seconds: float  # from now until it sets off for there


class WatchPolicy:
    """Greedy, guarded and deterministic. It compiles nothing, and threads may share it."""

    def __init__(self, trained: Checkpoint, settings: Settings | None = None) -> None:
        """`settings` may name the aircraft otherwise."""
        self.settings = settings = settings or trained.settings
        if not same_watch(trained.settings, settings):
            raise InputError("the policy is for another site or kit: train one for this file")
        self.stored, self._site = trained.policy, Site.of(settings)
        self.agent = WatchAgent(settings, self._site, self.stored, trained.world.get(STOPWATCH))
        self._words, self._acting = WatchWords(settings, self._site), threading.Lock()

    def act(self, rows: Sequence[Any], full_packs: int | None = None) -> tuple[Booking, ...]:
        """A booking an aircraft, for a row an aircraft: its place and its charge, from 0 to 1.

        A place is the name of a post, `pad` or `absent`. `full_packs` are the spare ones that lie
        ready, by default all; the others have just gone on charge.
        """
        state = self._state_of(rows, full_packs)
        with self._acting:
            self._choose(state)
        ones = map(fields.row, range(len(self._words.aircraft)))
        booked = ((int(state[one + fields.POST]), state[one + fields.LEAVE]) for one in ones)
        return tuple(
            Booking(None, 0.0)
            if post == fields.HOME
            else Booking(self._words.posts[post], float(leave))
            for post, leave in booked
        )

    def explain(
        self,
        rows: Sequence[Any],
        instead: Mapping[str, str] | None = None,
        full_packs: int | None = None,
    ) -> WatchExplanation:
        """`instead`, such as {"uav2": "east"}, is weighed in place of that aircraft's next best."""
        state = self._state_of(rows, full_packs)
        with self._acting:
            made, explainer = self._choose(state), WatchExplainer(self.agent, self._words)
            return explainer.explain(made, state, bool(self.stored), instead)

    def parse(self, words: Sequence[str]) -> tuple[list[tuple[str, float]], int | None]:
        """Rows and full packs, from `[NAME=]PLACE,PERCENT` for each aircraft and `packs=N`."""
        names, full_packs, texts = self._words.aircraft, None, []
        for word in words:
            name, _, text = word.partition("=")
            if name.lower() == _PACKS and text.isdecimal() and len(text) < 10:
                full_packs = int(text)
            else:
                texts.append(word)
        rows = []
        for name, text in zip(names, typed.by_aircraft(texts, names, "PLACE,PERCENT"), strict=True):
            place, _, percent = text.partition(",")
            with contextlib.suppress(ValueError):
                absent = place.lower() == ABSENT
                rows.append((place, 0.0 if absent else float(percent.removesuffix("%")) / 100))
                continue
            raise InputError(f"{name}: its charge in percent must follow the place: {place},60")
        return rows, full_packs

    def _choose(self, state: State) -> list[tuple[State, int]]:
        """Make every choice that is due, and give each with the state that it was made in."""
        learner, task, made = self.agent.learner, self.agent.task, []
        while state[fields.ASKED] != NONE:
            action = task.suggest(state)
            if self.stored:
                weights = learner.weights.theta
                action = int(learner.values.greedy(state, learner.next_phi, weights, learner.rng))
            made.append((state.copy(), action))
            sightings.carry_out(self._site, task.stopwatch, state, action, state.copy())
        return made

    def _state_of(self, rows: Sequence[Any], full_packs: int | None) -> State:
        site, names = self._site, self._words.aircraft
        if len(rows) != len(names):
            raise InputError(f"the state has {len(rows)} aircraft, and the mission {len(names)}")
        state, spares = rules.blank_state(site), site.ground.spares
        if full_packs is not None:
            if spares == AMPLE or not 0 <= full_packs <= spares:
                have = "ample packs, or docks" if spares == AMPLE else f"{spares} spare packs"
                raise InputError(f"{_PACKS}: {full_packs} cannot be full: the mission has {have}")
            state[fields.FULL] = full_packs
            for _ in range(spares - full_packs):
                packs.hand_in(site, state, site.ground.charge)
        for aircraft, (name, row) in enumerate(zip(names, rows, strict=True)):
            try:
                place, charge = str(row[0]), float(row[1])
            except (TypeError, ValueError, LookupError):
                raise InputError(f"{name}: its row must be a place and a charge") from None
            if not 0 <= charge <= 1:
                raise InputError(f"{name}: its charge, {charge:.0%}, is not from 0% to 100%")
            self._place(state, aircraft, place, charge)
        for aircraft in range(len(names)):
            one = fields.row(aircraft)
            if fields.is_on_post(state, one) and state[one + fields.UNTIL] <= 0:
                rules.turn_home(site, state, aircraft)
            elif fields.is_on_post(state, one):
                rules.arrive(site, state, aircraft)
        crew.start_swaps(site, state)
        rules.ask(site, state)
        return state

    def _place(self, state: State, aircraft: int, place: str, charge: float) -> None:
        site, one, posts = self._site, fields.row(aircraft), self._words.posts
        post = typed.pick(place, [*posts, PAD, ABSENT], "post, and not pad or absent")
        state[one + fields.CHARGE] = charge
        if post < len(posts):
            if not site.serves[aircraft] >> post & 1:
                raise InputError(f"{self._words.aircraft[aircraft]}: it cannot watch {posts[post]}")
            state[one + fields.PHASE], state[one + fields.POST] = fields.FLYING, post
            state[one + fields.UNTIL] = stay(site, aircraft, charge, site.drain[aircraft], post)
        elif post > len(posts):
            state[one + fields.PHASE] = fields.OUT
        elif site.ground.crews and charge < self.settings.aircraft[aircraft].sources().battery.full:
            rules.land(site, state, aircraft)
            state[one + fields.PHASE] = fields.WAITING
        if state[one + fields.PHASE] != fields.READY:
            state[one + fields.ASK] = fields.NEVER
