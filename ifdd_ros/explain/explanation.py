"""An explanation, and its form on a terminal."""

import dataclasses
import math
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

_SHOWN = 8
_WIDTH = 100


@dataclass(frozen=True)
class Share:
    words: str
    value: float
    feature: int | None = None  # its number, if it is one feature
    parts: tuple["Share", ...] = ()  # which add up to it: the features about the same aircraft


@dataclass(frozen=True)
class Option:
    command: int
    words: str
    ruled_out: str | None  # why, if it is
    change: float | None  # in the value, if only this aircraft's command were this one


@dataclass(frozen=True)
class Aircraft:
    name: str
    situation: str
    command: int
    words: str
    others: tuple[Option, ...]


@dataclass(frozen=True)
class Explanation:
    """`shares` add up to `value`, and `difference` to `margin`, exactly and in any order.

    A rule weighs nothing, and has no value. Where there is no other choice, there is no margin.
    """

    commands: tuple[int, ...]
    summary: str
    aircraft: tuple[Aircraft, ...]
    value: float | None = None
    shares: tuple[Share, ...] = ()
    next_best: tuple[int, ...] | None = None
    next_best_words: str | None = None
    margin: float | None = None
    difference: tuple[Share, ...] = ()
    note: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def __str__(self) -> str:
        return self.text()

    def text(self, in_full: bool = False, other: str = "Next best") -> str:
        """`in_full` lists every share and feature; `other` introduces the other commands."""
        blocks = ["\n".join(self._fleet())]
        if self.margin is not None:
            verdict = "worse" if self.margin >= 0 else "better"
            heading = f"{other}: {self.next_best_words}. That is {abs(self.margin):,.2f} {verdict}."
            why = "What these commands bring, beside those:"
            lines = added_up(self.difference, in_full, "margin")
            blocks.append("\n".join([textwrap.fill(heading, _WIDTH), why, *lines]))
        if self.value is not None:
            heading = "The value of these commands (the reward to come, the nearest counting most):"
            blocks.append("\n".join([heading, *added_up(self.shares, in_full, "value")]))
        return "\n\n".join([*blocks, *([textwrap.fill(self.note, _WIDTH)] if self.note else [])])

    def _fleet(self) -> Iterator[str]:
        for one in self.aircraft:
            yield f"{one.name} ({one.situation}): {one.words.upper()}"
            for option in one.others:
                if option.ruled_out:
                    yield f"    {option.words} is ruled out: {option.ruled_out}"
                elif option.change is not None:
                    size, verdict = abs(option.change), "better" if option.change > 0 else "worse"
                    outcome = f"{size:,.2f} {verdict}" if round(size, 2) else "just as good"
                    yield f"    {option.words} would be {outcome}"


def added_up(shares: Sequence[Share], in_full: bool, total: str) -> Iterator[str]:
    whole = round(100 * round(sum(share.value for share in shares), 2))
    if len(rest := shares[_SHOWN:]) > 1 and not in_full:
        lump = Share(f"{len(rest)} smaller shares", sum(share.value for share in rest))
        shares = [*shares[:_SHOWN], lump]
    yield from _lines(shares, whole, in_full, 10)
    yield f"{f'= {whole / 100:,.2f}':>10}  the {total}"


def _lines(shares: Sequence[Share], whole: int, in_full: bool, margin: int) -> Iterator[str]:
    """In hundredths that add up to `whole`: those nearest to the next hundredth are rounded up."""
    cents = [math.floor(100 * share.value) for share in shares]
    by_remainder = sorted(range(len(shares)), key=lambda i: cents[i] - 100 * shares[i].value)
    for i in by_remainder[: whole - sum(cents)]:
        cents[i] += 1
    for share, amount in zip(shares, cents, strict=True):
        lead = f"{amount / 100:>+{margin},.2f}  "
        indents = {"initial_indent": lead, "subsequent_indent": " " * len(lead)}
        yield textwrap.fill(share.words, _WIDTH, **indents)  # type: ignore[arg-type]
        if in_full and len(share.parts) > 1:
            yield from _lines(share.parts, amount, False, margin + 10)
