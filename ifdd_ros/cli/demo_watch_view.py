"""The live picture of a watch: what each aircraft does, and each post's cover over time."""

from collections.abc import Mapping

from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from ifdd_ros.cli.demo_view import BAD, GOOD, IDLE, MAX_WIDTH, Status, gauge, in_a_row, progress

_JOBS = {"swap": "swap", "wait": "waits for a pack", "repair": "repair", "fetch": "is fetched"}
_DOINGS = {"climb": "climbs for", "transit": "flies to", "on_post": "on post at"}
_DOING_WIDTH = 26
_MARKS = {"on_post": ("█", GOOD), "aloft": ("▄", ""), "down": ("·", IDLE)}


class WatchView:
    def __init__(self, seconds: float, docks: bool, address: str) -> None:
        self._seconds, self._address = seconds, address
        self._jobs = _JOBS | ({"swap": "charges"} if docks else {})
        self._past: dict[int, list[str]] = {}  # what each aircraft did, by hundredths of the watch

    def note(self, status: Status) -> None:
        self._past[int(100 * status["seconds"] / self._seconds)] = [
            "on_post" if one.get("phase") == "on_post" else "aloft" if one["airborne"] else "down"
            for one in status["aircraft"]
        ]

    def render(self, status: Status, server: Mapping[str, str], size: tuple[int, int]) -> Panel:
        width, shares = min(size[0], MAX_WIDTH), status["coverage_by_post"]
        fleet = status["aircraft"][: max(2, size[1] - len(shares) - 10)]
        names = max(map(len, [*shares, *(one["name"] for one in fleet)]))
        span = max(1, width - names - _DOING_WIDTH - 24)
        columns = range(round(span * min(1.0, status["seconds"] / self._seconds)))
        table = Table.grid(padding=(0, 1))
        for index, one in enumerate(fleet):
            marks = (_MARKS[self._at(100 * (c + 0.5) / span)[index]] for c in columns)
            charge = gauge(one["charge"]) + f" {one['charge']:>4.0%}"
            table.add_row(
                Text(one["name"], "bold"), self._doing(one), charge, Text.assemble(*marks)
            )
        table.add_row()
        for post, share in shares.items():
            state = Text("covered", GOOD) if status["covered"][post] else Text("not covered", BAD)
            gaps = [gap for gap in status["gaps"] if gap[0] == post]
            edges = ((c * self._seconds / span, (c + 1) * self._seconds / span) for c in columns)
            cover = (
                ("×", BAD) if any(a < gap[2] and gap[1] < b for gap in gaps) else ("━", GOOD)
                for a, b in edges
            )
            table.add_row(Text(post, "bold"), state, f"{share:>15.1%}", Text.assemble(*cover))
        bar = progress(status["seconds"] / self._seconds, max(1, width - 6))
        parts: list[RenderableType] = [
            table,
            "",
            bar,
            self._figures(status),
            Text(self._address, IDLE),
        ]
        title = "[bold]A watch over ROS 2[/]"
        return Panel(Group(*parts), title=title, width=width, padding=(0, 2), border_style=IDLE)

    def _at(self, hundredth: float) -> list[str]:
        return self._past[min(self._past, key=lambda seen: abs(seen - hundredth))]

    def _doing(self, one: Status) -> Text:
        phase = one.get("phase", "")
        doing = self._jobs.get(one["job"]) or phase.replace("_", " ")
        if phase in _DOINGS and one["goal"]:
            doing = f"{_DOINGS[phase]} {one['goal']}"
        failed = "".join(f", {part} failed" for part in ("motor", "camera") if not one[part])
        return Text((doing + failed)[:_DOING_WIDTH].ljust(_DOING_WIDTH), BAD if failed else "")

    def _figures(self, status: Status) -> Text:
        closest, minutes = status["closest_approach_metres"], int(status["seconds"] // 60)
        return in_a_row(
            {
                "time": f"{minutes // 60}:{minutes % 60:02}",
                "coverage": f"{status['coverage']:.1%}",
                "longest gap": f"{status['longest_gap_seconds']:.0f} s",
                "sorties": str(status["sorties"]),
                "closest": "…" if closest is None else f"{closest:.1f} m",
            }
        )
