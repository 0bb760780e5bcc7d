"""The last hour as it was heard, and the next as the server foresees it."""

import collections
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from ifdd_ros.console import words
from ifdd_ros.fleet.snapshot import Snapshot
from ifdd_ros.vehicle.phase import Phase

HOUR = 3600.0
_MOST_SPANS = 400  # in a row, for a fleet that changes faster than the eye
_STEP_SECONDS = 5  # under a pixel; the picture is sent again only when it has moved by this
_LEAST_WIDTH = 0.25  # percent, so that the shortest gap still shows
Key = tuple[str, str]  # post or aircraft, and its name


class Span(NamedTuple):
    start: float
    end: float
    tone: str
    text: str
    label: str = ""


class Bar(NamedTuple):
    x: float  # percent of the two hours
    width: float
    tone: str
    title: str
    label: str


class Row(NamedTuple):
    kind: str
    name: str
    past: list[Bar]
    next: list[Bar]


def _flight(start: float, end: float, phase: str, post: str | None) -> Span:
    label = post if phase == Phase.ON_POST and post else ""
    return Span(start, end, *words.phase(phase, post), label)


def _states(snapshot: Snapshot) -> Iterator[tuple[Key, Span]]:
    now = snapshot.time
    for post in snapshot.posts:
        if post.covered is not None:
            yield ("post", post.name), Span(now, now, *words.cover(post))
    for one in snapshot.aircraft:
        yield ("aircraft", one.name), _flight(now, now, one.phase, one.post)


class History:
    def __init__(self) -> None:
        self.spans: dict[Key, collections.deque[Span]] = {}
        self.recalled = False
        self._time = 0.0

    def add(self, snapshot: Snapshot, unbroken: bool) -> None:
        """Unless it follows the last snapshot `unbroken`, the time between them stays blank."""
        before = self.spans if snapshot.time >= self._time else {}
        self._time, self.spans = snapshot.time, {}
        for key, span in _states(snapshot):
            spans = self.spans[key] = before.get(key) or collections.deque(maxlen=_MOST_SPANS)
            if spans and unbroken:
                spans[-1] = spans[-1]._replace(end=span.end)
            if not (spans and unbroken and spans[-1][2:] == span[2:]):
                spans.append(span)
            while spans[0].end < span.end - HOUR:
                spans.popleft()

    def recall(self, snapshot: Snapshot, outlook: Mapping[str, Any], posts: Container[str]) -> None:
        """Fills in the time before the first snapshot, for `posts` that have stood throughout."""
        self.recalled = True
        for post in snapshot.posts:
            if outlook["began"] is None or post.name not in posts or not post.worth:
                continue
            spans = self.spans["post", post.name]
            heard, gaps = spans[0].start, outlook["gaps"].get(post.name, [])
            earlier = [*((*gap, False) for gap in gaps), (outlook["began"], heard, True)]
            for start, end, covered in reversed(earlier):
                if start < heard:
                    said = words.cover(post._replace(covered=covered))
                    spans.appendleft(Span(start, min(end, heard), *said))


def foreseen(snapshot: Snapshot, outlook: Mapping[str, Any] | None) -> dict[Key, list[Span]]:
    if not (forecast := outlook and outlook["forecast"]):
        return {}
    spans = {
        ("aircraft", name): [_flight(*span) for span in listed]
        for name, listed in forecast["aircraft"].items()
    }
    for post in snapshot.posts:
        spans["post", post.name] = [
            Span(start, end, *words.cover(post._replace(covered=bool(covered))))
            for start, end, covered in forecast["posts"].get(post.name, ())
        ]
    return spans


def coming_gap(snapshot: Snapshot, ahead: Mapping[Key, list[Span]]) -> words.Said:
    """The first that has yet to open, at any target."""
    now, targets = snapshot.time, [post for post in snapshot.posts if post.worth]
    if not all(ahead.get(("post", post.name)) for post in targets) or not ahead:
        return words.Said("idle", "No forecast yet." * (snapshot.mission == "watch"))
    gaps = [
        (span, post.name)
        for post in targets
        for span in ahead["post", post.name]
        if span.tone == "bad" and span.end > now and (post.covered or span.start > now)
    ]
    if not gaps:
        return words.Said("idle", "No new gap is foreseen in the next hour.")
    span, name = min(gaps)
    text = f"Next gap: {name} in {words.span(span.start - now)}"
    if span.end < ahead["post", name][-1].end:
        text += f", for {words.duration(span.end - span.start)}"
    return words.Said("bad", f"{text}.")


def rows(history: History, ahead: Mapping[Key, list[Span]], now: float) -> list[Row]:
    now = now // _STEP_SECONDS * _STEP_SECONDS
    return [
        Row(*key, _bars(spans, now, -HOUR), _bars(ahead.get(key, ()), now, 0.0))
        for key, spans in history.spans.items()
    ]


def _bars(spans: Iterable[Span], now: float, since: float) -> list[Bar]:
    """Those in the hour from `now + since`. Gaps come last, to be drawn on top."""
    bars = []
    for span in spans:
        start, end = max(span.start - now, since), min(span.end - now, since + HOUR)
        if end > start:
            x, width = 50 + 50 * start / HOUR, 50 * (end - start) / HOUR
            width = max(width, _LEAST_WIDTH * (span.tone == "bad"))
            title = f"{span.text}, from {words.clock(max(span.start, now + since))}"
            bars.append(Bar(round(x, 2), round(width, 2), span.tone, title, span.label))
    return sorted(bars, key=lambda bar: bar.tone == "bad")
