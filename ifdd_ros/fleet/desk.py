"""The operator's orders. Services, the console and `order` all come through here, in turn."""

from collections import deque
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from ifdd_ros.errors import InputError
from ifdd_ros.fleet.launch import CONFIRM_SECONDS
from ifdd_ros.fleet.member import Member
from ifdd_ros.fleet.snapshot import Answer
from ifdd_ros.fleet.view import Standing
from ifdd_ros.settings.schema import canonical, nearest
from ifdd_ros.vehicle.frame import Kind
from ifdd_ros.vehicle.phase import FLYING
from ifdd_ros.vehicle.reasons import Code

if TYPE_CHECKING:
    from ifdd_ros.fleet.core import Fleet

_ANSWERS, _REMEMBERED = 20, 1000
_STANDING: dict[str, tuple[Standing, str]] = {
    "home": ("home", "everyone goes to a pad and stays there, until resume"),
    "hold": ("hold", "everyone holds, for as long as fuel allows"),
    "resume": ("fly", "the mission goes on"),
}
_FOR_AIRCRAFT = "take_out", "let_back", "launch"
_UNPLACED = Code.UNPLACED, Code.HEIGHT, Code.LEAPT


class Desk:
    """An order is answered at once, and acts on the next tick."""

    def __init__(self, fleet: "Fleet") -> None:
        self.standing: Standing = "fly"
        self.answers: deque[Answer] = deque(maxlen=_ANSWERS)
        self.others: dict[str, Callable[[], str]] = {}  # orders that are the server's to carry out
        self._fleet = fleet
        self._done: dict[str, Answer] = {}  # by id, so that one that is sent again is done once

    def take(
        self,
        order: str,
        name: str | None,
        post: Mapping[str, Any],
        by: str = "",
        id: str = "",
        objection: str = "",
    ) -> Answer:
        """With an `objection`, it is only recorded as refused."""
        if id in self._done:
            return self._done[id]
        order, fleet = canonical(order)[:70], self._fleet
        try:
            accepted, text = not objection, objection or self._carry_out(order, name, post)
        except InputError as error:
            accepted, text = False, str(error)
        answer = Answer(id, order, name and name[:70], by, fleet.now, accepted, text)
        self.answers.append(answer)
        if id:
            self._done[id] = answer
            if len(self._done) > _REMEMBERED:
                del self._done[next(iter(self._done))]
        said = " ".join(
            filter(None, ("the operator ordered", order, answer.name, by and f"({by})"))
        )
        fleet.say(not accepted, f"{said}: {text}" if accepted else f"{said}, refused: {text}")
        return answer

    def services(self) -> list[tuple[str, str | None]]:
        """Each order that needs no more than a name, with that name."""
        named = [
            (order, member.view.name)
            for member in self._fleet.members
            for order in (*_FOR_AIRCRAFT, *member.estimator.locator.frame.placings)
        ]
        return [*((order, None) for order in (*_STANDING, *self.others)), *named]

    def choices(self, member: Member) -> tuple[str, ...]:
        """The orders that would change anything for an aircraft now."""
        locator = member.estimator.locator
        problem, pack = locator.problem, member.estimator.gauge.problem
        held = member.availability.held or member.launcher.failure or pack
        orders = ["launch"] if self._launch_due(member) is not None else []
        if held or any(channel.distrusted for channel in member.estimator.channels):
            orders.append("let_back")
        if not member.availability.taken_out:
            orders.append("take_out")
        mends = (Code.HEIGHT,) if locator.frame.kind is Kind.TOLD else _UNPLACED
        return *orders, *(locator.frame.placings if problem and problem.code in mends else ())

    def _carry_out(self, order: str, name: str | None, post: Mapping[str, Any]) -> str:
        fleet = self._fleet
        if order in _STANDING or order in self.others:
            if name:
                raise InputError(f"{order} is for the whole fleet, and takes no name")
            if order in self.others:
                return self.others[order]()
            self.standing, meaning = _STANDING[order]
            if self.standing != "fly":
                for member in fleet.members:
                    member.launcher.withdraw()
            return meaning
        if order == "acknowledge":
            if not fleet.alarms.acknowledge(name or "all"):
                raise InputError("there is no such alarm")
            return "acknowledged"
        if order == "launch":
            return self._launch(name)
        placings = fleet.members[0].estimator.locator.frame.placings
        known = *_STANDING, *self.others, *_FOR_AIRCRAFT, *placings, "post", "remove_post"
        if order not in known:
            raise InputError(f"there is no such order; {nearest(order, known)}")
        if not name:
            raise InputError(f"{order} needs a name")
        if order == "post":
            added = name not in fleet.site.places
            fleet.change_site(fleet.site.with_post(name, post))
            return f"{name} is {'added' if added else 'changed'}"
        if order == "remove_post":
            fleet.change_site(fleet.site.without_post(name))
            return f"{name} is removed"
        member = self._named(name)
        if order == "take_out":
            member.availability.taken_out = True
            member.launcher.withdraw()
            return f"{name} goes to a pad and stays there, until let_back"
        return self._let_back(member) if order == "let_back" else self._place(member, order)

    def _named(self, name: str) -> Member:
        members = {member.view.name: member for member in self._fleet.members}
        if name not in members:
            raise InputError(f"{name[:70]}: no such aircraft; {nearest(name, members)}")
        return members[name]

    def _launch_due(self, member: Member) -> float | None:
        """When it is to leave, if the operator's word is all that it needs."""
        fleet, launcher = self._fleet, member.launcher
        if not launcher.awaits_word(fleet.now) or member.view.estimate.airborne:
            return None
        booked = fleet.mission.outlook(member.index, member.view, fleet.now).leave_at
        due = min(launcher.wanted_since, float("inf") if booked is None else booked)
        return due if due < fleet.now + 0.8 * CONFIRM_SECONDS else None

    def _launch(self, name: str | None) -> str:
        members = [self._named(name)] if name else self._fleet.members
        waiting = [(due, m.index) for m in members if (due := self._launch_due(m)) is not None]
        if waiting:
            member = self._fleet.members[min(waiting)[1]]
            member.launcher.confirm(self._fleet.now)
            return f"{member.view.name} launches when it is due: stand clear"
        if not name:
            raise InputError("no launch waits for your word")
        view, launcher = members[0].view, members[0].launcher
        if launcher.by != "confirm":
            raise InputError(f"control.launch is {launcher.by}, so {name} waits for no word")
        if view.out or view.estimate.airborne:
            raise InputError(f"{name} cannot launch: {view.out or 'it is in the air'}")
        if not launcher.awaits_word(self._fleet.now):
            return f"{name}'s launch is confirmed already"
        raise InputError(f"{name} is not due to leave in the next few minutes")

    def _let_back(self, member: Member) -> str:
        name, problem = member.view.name, member.estimator.locator.problem
        if problem and problem.code is Code.UNPLACED:
            raise InputError(f"{name}: {problem}")
        # Her word is for the reason that she was shown, and another may lie behind that.
        availability, pack = member.availability, member.estimator.gauge.problem
        shown = availability.held or member.view.out
        late = shown is not None and shown.code is Code.DELAYED
        availability.let_back()
        member.estimator.vouch(late and not member.view.estimate.airborne, pack in (None, shown))
        member.launcher.forgive()
        if left := availability.held or (pack != shown and pack):
            return f"{name} is still out: {left}"
        return f"{name} rejoins as soon as it is ready"

    def _place(self, member: Member, order: str) -> str:
        """This says where it is, and no more: one that is taken out stays out."""
        locator, estimate, name = member.estimator.locator, member.view.estimate, member.view.name
        pad, reading = locator.frame.pads[order.removeprefix("found_at_")], locator.track.reading
        report, mode = estimate.report, estimate.mode
        if report or (mode and mode.armed is False):
            flying = bool(report and report.phase in FLYING)
        elif estimate.known or reading is None:
            flying = estimate.airborne
        else:  # a frame that has restarted reads about zero on the ground
            low = min(abs(reading[2]), abs(locator.origin.place(reading)[2] - pad[2]))
            only_height = locator.problem is not None and locator.problem.code is Code.HEIGHT
            flying = low > locator.frame.tolerance and estimate.airborne and not only_height
        if flying:
            raise InputError(f"{name} is in the air")
        if not locator.place(pad, self._fleet.now):
            by_fix = locator.frame.kind not in (Kind.OWN, Kind.SHARED) and estimate.known
            raise InputError(
                f"{name}'s own readings put it somewhere else"
                if by_fix
                else f"{name} must be switched on, stand still and report its position"
            )
        grounded = member.availability.grounded
        if grounded and grounded.code is Code.OFF_PAD:
            member.availability.grounded = None
        return f"{name} now counts from its pad" + (
            ", and is still out" * bool(member.availability.held)
        )
