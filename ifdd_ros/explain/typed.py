"""A fleet's state as it is typed on the command line."""

import re
from collections.abc import Sequence

from ifdd_ros.errors import InputError
from ifdd_ros.settings.schema import nearest

_ABSENT = "absent"


def pick(word: str, choices: Sequence[str], what: str) -> int:
    """Which of `choices` a word is, in any case unless that would be ambiguous."""
    matches = [choice for choice in choices if choice.lower() == word.lower()]
    if word not in choices and len(matches) != 1:
        raise InputError(f"{word!r} is no {what}; {nearest(word, choices)}")
    return list(choices).index(word if word in choices else matches[0])


def aircraft(
    words: Sequence[str], names: Sequence[str], zones: Sequence[str], flags: Sequence[str]
) -> list[list[int]]:
    """From `[NAME=]ZONE,FUEL[,FLAG]...` for each aircraft: its zone, its fuel, and each flag."""
    texts = zip(names, by_aircraft(words, names, "ZONE,FUEL"), strict=True)
    return [_row(name, text.split(","), zones, flags) for name, text in texts]


def by_aircraft(words: Sequence[str], names: Sequence[str], form: str) -> list[str]:
    """What follows `[NAME=]` in each word, in the order of `names`."""
    if len(words) != len(names):
        raise InputError(
            f"the state has {len(words)} aircraft, and the mission {len(names)}: give {form} "
            f"for each of {', '.join(names)}"
        )
    if len({"=" in word for word in words}) > 1:
        raise InputError("the state names some aircraft only: name them all, or none")
    texts: dict[int, str] = {}
    for place, word in enumerate(words):
        name, _, text = word.rpartition("=")
        uav = pick(name, names, "aircraft of this fleet") if name else place
        if uav in texts:
            raise InputError(f"the state has {names[uav]} twice")
        texts[uav] = text
    return [texts[uav] for uav in range(len(names))]


def _row(name: str, parts: list[str], zones: Sequence[str], flags: Sequence[str]) -> list[int]:
    zone = pick(parts[0], [_ABSENT, *zones], "zone") - 1
    if zone < 0:
        return [zone, 0, *[0] * len(flags)]
    if len(parts) < 2 or not re.fullmatch("[0-9]{1,9}", parts[1]):
        raise InputError(f"{name}: its fuel, a whole number, must follow the zone: {zones[zone]},3")
    raised = {pick(part, flags, "flag") for part in parts[2:]}
    return [zone, int(parts[1]), *(flag in raised for flag in range(len(flags)))]
