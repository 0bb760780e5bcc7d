"""The site's metres, against an independent library."""

import math
import random

import pytest

from ifdd_ros.settings.geodesy import Datum


def test_it_agrees_with_pymap3d_everywhere():
    pymap3d, rng = pytest.importorskip("pymap3d"), random.Random(0)
    for longitude in (179.99, -179.99, *(rng.uniform(-180, 180) for _ in range(200))):
        origin = rng.uniform(-84, 84), longitude
        datum, spot = Datum(*origin), (rng.uniform(-2e4, 2e4), rng.uniform(-2e4, 2e4))
        degrees = datum.to_geodetic(*spot)
        theirs = pymap3d.geodetic2enu(*degrees, 0, *origin, 0)[:2]
        assert math.dist(datum.to_site(*degrees), theirs) < 1e-6
        assert math.dist(spot, theirs) < 1e-3
