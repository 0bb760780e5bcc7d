"""Where compiled code is kept."""

import hashlib
import os
import re
import sys
import tempfile
from pathlib import Path

_IMPORT = re.compile(r"^from (ifdd_(?!ros\.settings)\S+) import (\([^)]*|.*)", re.MULTILINE)


def folder_for(name: str, modules: set[str], signature: str) -> Path:
    """One for each version of the source and each signature.

    Numba neither notices edited callees nor locks an index that holds several signatures.
    """
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or home)
    return root / "ifdd_ros" / f"{name}-{_digest(_sources(modules))}-{_digest(signature)}"


def is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


def _sources(modules: set[str]) -> str:
    """Of these modules and all of ours that they import, where kernels and constants may be."""
    sources: dict[str, str] = {}
    while modules:
        name = modules.pop()
        path = getattr(sys.modules.get(name), "__file__", None)
        if path and name not in sources:
            sources[name] = Path(path).read_text("utf-8")
            for package, names in _IMPORT.findall(sources[name]):
                modules |= {package, *(f"{package}.{word}" for word in re.findall(r"\w+", names))}
    return repr(sorted(sources.items()))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
