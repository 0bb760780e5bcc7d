"""The coverage that no schedule beats: a linear program over sorties, with no failures."""

import math

import numpy as np

from ifdd_ros.missions.watch.site import AMPLE, Site, stay
from ifdd_ros.missions.watch.state import HOME


def ceiling(site: Site, seconds: float, spread: float) -> float:
    """It shares out the time of aircraft, packs, chargers and crews, and ignores all timing.

    Its unknowns are the sorties of each aircraft to each post, then the share of each post's time.
    """
    from scipy.optimize import linprog

    ground, (count, posts) = site.ground, (len(site.drain), len(site.worth))
    out, back = site.legs[:, HOME, :HOME], site.legs[:, :HOME, HOME]
    # A sortie's length goes as the inverse of its drain, so the mean is a little longer.
    drain = site.drain * (spread / math.atanh(spread) if spread else 1.0)
    stays = np.array(
        [
            [stay(site, i, 1 - drain[i] * out[i, p], drain[i], p) for p in range(posts)]
            for i in range(count)
        ]
    )
    able = (site.serves[:, None] >> np.arange(posts) & 1 == 1) & (stays > 0)
    flight = out + stays + back
    charging = flight * (drain / (1 - site.reserve))[:, None] * ground.charge
    turnaround = np.broadcast_to(site.turnaround[:, None], flight.shape)
    down = turnaround if ground.crews else np.maximum(turnaround, charging)
    rows, bounds, eye = [], [], np.eye(posts)

    def limit(sorties: object, bound: float, shares: object = 0.0) -> None:
        parts = np.broadcast_to(sorties, flight.shape), np.broadcast_to(shares, posts)  # type: ignore[call-overload]
        rows.append(np.concatenate([part.ravel() for part in parts]))
        bounds.append(bound)

    for post in range(posts):
        limit(-stays * eye[post], 0.0, seconds * eye[post])
        for relay in np.flatnonzero(site.needs[post] >> np.arange(posts) & 1):
            limit(0.0, 0.0, eye[post] - eye[relay])
    # The last sortie's way home, and all that follows it, may fall after the watch.
    for i in range(count):
        limit((flight + down) * np.eye(count)[i, :, None], seconds + (back + down)[i].max())
    if ground.crews:
        limit(turnaround, ground.crews * seconds + site.turnaround.sum())
    if ground.spares != AMPLE:
        packs = ground.spares + count
        limit(charging, ground.chargers * seconds + packs * ground.charge)
        limit(flight + charging, packs * (seconds + back.max() + ground.charge))
    first = np.where(able, out, seconds).min(axis=0)
    most = np.concatenate([np.where(able, np.inf, 0.0).ravel(), np.maximum(1 - first / seconds, 0)])
    worth = np.concatenate([np.zeros(flight.size), site.worth])
    return float(-linprog(-worth, rows, bounds, bounds=np.c_[np.zeros(len(most)), most]).fun)
