"""The policies that the server leaves in a recording's folder."""

import re
from pathlib import Path

from ifdd_ros.fleet.policies import POLICY_FILE
from ifdd_ros.logs.log import Log
from ifdd_ros.logs.reading import METADATA

_START = "start.npz"
_NAME = re.compile(re.escape(POLICY_FILE).replace(re.escape("{step}"), "([0-9]{1,18})"))


def start_file(log: Log) -> Path | None:
    """The checkpoint that the server started from, unless it started from nothing."""
    return named_policy(log, _START)


def policy_file(log: Log, step: float = float("inf")) -> Path | None:
    """The policy that was flying at `step`; by default, at the end."""
    named = ((_NAME.fullmatch(path.name), path) for path in _beside(log))
    since = {int(match[1]): path for match, path in named if match and int(match[1]) <= step}
    return since[max(since)] if since else start_file(log)


def named_policy(log: Log, name: str) -> Path | None:
    return next((path for path in _beside(log) if path.name == name), None)


def is_recorded(path: Path) -> bool:
    path = path.resolve()
    named = path.name == _START or _NAME.fullmatch(path.name)
    return bool(named) and path.is_file() and any(path.parent.glob("*.mcap"))


def _beside(log: Log) -> list[Path]:
    """Nothing for a file that has left its bag, since its neighbours are then strangers."""
    path = log.path.resolve()
    folder = path if path.is_dir() else path.parent
    in_bag = path.name.startswith(folder.name) or (folder / METADATA).is_file()
    return [one for one in folder.glob("*.npz") if one.is_file()] if in_bag else []
