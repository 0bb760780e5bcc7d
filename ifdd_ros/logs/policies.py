"""The policies that the server leaves in a recording's folder."""

import re
from pathlib import Path

from ifdd_ros.fleet.commentary import POLICY_FILE
from ifdd_ros.logs.log import Log

_NAME = re.compile(re.escape(POLICY_FILE).replace(re.escape("{step}"), "([0-9]{1,18})"))


def start_file(log: Log) -> Path | None:
    """The checkpoint that the server started from, unless it started from nothing."""
    path = _folder(log) / "start.npz"
    return path if path.is_file() else None


def policy_file(log: Log, step: float = float("inf")) -> Path | None:
    """The policy that was flying at `step`; by default, at the end."""
    named = ((_NAME.fullmatch(path.name), path) for path in _folder(log).iterdir())
    since = {int(match[1]): path for match, path in named if match and int(match[1]) <= step}
    return since[max(since)] if since else start_file(log)


def _folder(log: Log) -> Path:
    return log.path if log.path.is_dir() else log.path.parent
