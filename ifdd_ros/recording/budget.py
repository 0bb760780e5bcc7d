"""How much more may be recorded in a folder."""

import contextlib
import shutil
from pathlib import Path

ESSENTIAL_SHARE = 0.1  # The last tenth of the budget is for decisions and diagnostics alone.
SPARE_DISK_BYTES = 100_000_000  # Left free, so that checkpoints can still be saved.


def size_of(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with contextlib.suppress(OSError):  # Such as a checkpoint's draft, renamed meanwhile.
            total += path.stat().st_size if path.is_file() else 0
    return total


def room_in(folder: Path, budget: int, used: int) -> tuple[int, str]:
    """The bytes that are left, and what to say when they run out."""
    existing = next(one for one in (folder, *folder.absolute().parents) if one.exists())
    free = shutil.disk_usage(existing).free - SPARE_DISK_BYTES
    if free < budget - used:
        return free, f"the disk is nearly full: make room for {folder}"
    return budget - used, (
        f"the budget of {budget / 1e6:g} MB for {folder} is used up: move old recordings away,"
        " or raise control.recording_budget_mb"
    )


def essential_room(budget: int) -> float:
    return ESSENTIAL_SHARE * min(budget, 10 * SPARE_DISK_BYTES)


def shortage(folder: Path, budget_mb: float) -> str:
    """Why a new recording there would not be whole from its start, if it would not."""
    budget = int(budget_mb * 1e6)
    room, cause = room_in(folder, budget, size_of(folder))
    return cause if room <= essential_room(budget) else ""
