"""The demo's live picture: the fleet along its route, and the coverage as it rises."""

from bisect import bisect_right
from collections.abc import Mapping
from typing import Any

from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from ifdd_ros.settings.mission import MissionSettings

Status = Mapping[str, Any]

MAX_WIDTH = 100
_CHART_ROWS = 8
_WINDOW = 200  # steps, at the least, behind each point of the curve
_BLOCKS = " ▁▂▃▄▅▆▇█"
# Blue, orange and grey stay apart for colour-blind readers; the heights carry the meaning too.
GOOD, BAD, IDLE = "dodger_blue1", "dark_orange", "grey50"


def gauge(share: float) -> Text:
    bars = round(10 * share)
    return Text.assemble(("▮" * bars, BAD if bars <= 2 else ""), ("▯" * (10 - bars), IDLE))


def progress(share: float, width: int) -> Text:
    done = round(width * min(1.0, share))
    return Text.assemble(("━" * done, GOOD), ("─" * (width - done), IDLE))


def in_a_row(figures: Mapping[str, str]) -> Text:
    pairs = (Text.assemble((f"{name} ", IDLE), (text, "bold")) for name, text in figures.items())
    return Text("   ").join(pairs)


class View:
    def __init__(self, mission: MissionSettings, steps: int, rule_coverage: float) -> None:
        self._zones, self._fuel, self._rescue = (
            mission.zone_names,
            mission.fuel,
            bool(mission.edges),
        )
        self._steps, self._rule = steps, rule_coverage
        self._counts: list[int] = [0]
        self._covered: list[float] = [0.0]
        self._curve: list[float] = []

    def note(self, status: Status) -> None:
        """Add a point to the curve: the coverage of the last tenth of the flight so far."""
        steps = status["steps"]
        if steps > self._counts[-1]:
            start = max(0, bisect_right(self._counts, steps - max(_WINDOW, steps // 10)) - 1)
            self._counts.append(steps)
            self._covered.append(status["coverage"] * steps)
            covered = self._covered[-1] - self._covered[start]
            self._curve.append(covered / (steps - self._counts[start]))

    def render(self, status: Status, server: Mapping[str, str], size: tuple[int, int]) -> Panel:
        width = min(size[0], MAX_WIDTH)
        inner = max(40, width - 6)
        parts = [
            self._fleet(status, inner, max(2, size[1] - _CHART_ROWS - 12)),
            "",
            self._chart(inner),
            "",
            progress(status["steps"] / self._steps, inner),
            self._figures(status, server),
        ]
        aim = "save the most people" if self._rescue else "keep the target under watch"
        title = f"[bold]Greedy-GQ-iFDD⁺ learns to {aim}[/]"
        return Panel(Group(*parts), title=title, width=width, padding=(0, 2), border_style=IDLE)

    def _fleet(self, status: Status, width: int, most: int) -> RenderableType:
        fleet, last = status["aircraft"][:most], len(self._zones) - 1
        hidden = len(status["aircraft"]) - len(fleet)
        name_width = max(7, *(len(craft["name"]) for craft in fleet))
        cell = 8 if last < 5 else 3
        span = max(0, width - name_width - cell * (last + 1) - 27)
        recent = status["recent"][-span:] if span else []
        table = Table.grid(padding=(0, 1))
        marks = (n if cell > 3 else n.removeprefix("node")[: 1 + self._rescue] for n in self._zones)
        route = "".join(mark.center(cell) for mark in marks)
        table.add_row("", route, "fuel", "failed", "last steps" if span > 9 else "", style=IDLE)
        for index, craft in enumerate(fleet):
            history = Text()
            for _, zones in recent:
                zone = zones[index]
                height = _BLOCKS[1 + 7 * zone // last] if zone is not None else "·"
                history.append(height, GOOD if zone == last else IDLE if zone in (0, 1) else "")
            failed = [part[:3] for part in ("motor", "camera") if not craft[part]]
            table.add_row(
                Text(craft["name"].ljust(name_width), "bold"),
                self._route(craft, cell),
                self._gauge(craft["fuel"]),
                Text(" ".join(failed).ljust(7), BAD),
                history,
            )
        watch = Text.assemble(*(("━", GOOD) if seen else ("×", BAD) for seen, _ in recent))
        saved = (zone in status.get("saved", ()) for zone in range(last + 1))
        people = Text("".join(("✓" * flag).center(cell) for flag in saved), GOOD)
        table.add_row(
            Text("saved" if self._rescue else "watched", IDLE),
            Text(f"and {hidden} more aircraft", IDLE) if hidden else people,
            "",
            "",
            "" if self._rescue else watch,
        )
        return table

    def _route(self, craft: Status, cell: int) -> Text:
        route, healthy = Text(), craft["motor"] and craft["camera"]
        for name in self._zones:
            mark = ("▲" if craft["airborne"] else "■") if name == craft["zone"] else "·"
            route.append(mark.center(cell), IDLE if mark == "·" else GOOD if healthy else BAD)
        return route

    def _gauge(self, fuel: int) -> Text:
        return gauge(fuel / self._fuel) + f"{fuel:>3} "

    def _chart(self, width: int) -> RenderableType:
        columns, count = width - 16, len(self._curve)
        picks = (
            range(count)
            if count <= columns
            else [(column + 1) * count // columns - 1 for column in range(columns)]
        )
        now = f"{self._curve[-1]:.0%}" if self._curve else "…"
        measure = "people saved " if self._rescue else "coverage "
        lines = [Text.assemble((measure, IDLE), (now, "bold"), (", while exploring", IDLE))]
        rule_row = min(_CHART_ROWS - 1, int(self._rule * _CHART_ROWS))
        for row in reversed(range(_CHART_ROWS)):
            top = f"{(row + 1) / _CHART_ROWS:.0%}" if row % 2 else ""
            line, empty = Text(f"{top:>4} ┤", IDLE), "┄" if row == rule_row else " "
            for pick in picks:
                value = self._curve[pick]
                eighths = max(0, min(8, round((value * _CHART_ROWS - row) * 8)))
                colour = GOOD if value >= self._rule else IDLE
                line.append(_BLOCKS[eighths] if eighths else empty, colour if eighths else BAD)
            line.append(empty * (columns - len(picks)), BAD)
            line.append(f" rule {self._rule:.0%}" if row == rule_row else "", BAD)
            lines.append(line)
        return Group(*lines)

    def _figures(self, status: Status, server: Mapping[str, str]) -> Text:
        figures = {
            "step": f"{status['steps']:,}/{self._steps:,}",
            "crashes": str(status["crashes"]),
            "features": server.get("features", "…"),
            "tick p99": f"{float(server['tick_p99_ms']):.2f} ms"
            if "tick_p99_ms" in server
            else "…",
        }
        return in_a_row(figures)
