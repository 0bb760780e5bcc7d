"""`init` on other projects' files, against plainer readers. They are kept outside the project."""

import json
import re
from pathlib import Path

import pytest
import shapely
import yaml

FOLDER = Path(__file__).resolve().parents[3] / "shared" / "logs" / "sites"
PLACES = 16, 17, 18, 19, 31, 82  # MAV_CMD
CLOSE = 2e-8  # degrees


def files(*patterns):
    found = sorted(path for pattern in patterns for path in FOLDER.glob(pattern))
    return pytest.mark.parametrize("path", found, ids=[path.name for path in found])


@pytest.fixture
def init(cli, tmp_path):
    """The mission file as a dict, or the line that refuses it."""

    def run(path):
        said = cli("init", path, "--out", tmp_path / "site.yaml", code=None)
        if isinstance(said, str):
            return said
        assert said["problem"] is None
        return yaml.safe_load((tmp_path / "site.yaml").read_text())

    return run


def at(place):
    return pytest.approx((place["latitude"], place["longitude"]), abs=CLOSE)


def outline(area):
    return shapely.Polygon([(one["latitude"], one["longitude"]) for one in area["polygon"]])


def check_items(site, home, items):
    """`items` are (command, frame, latitude, longitude, height)."""
    if any(home[:2]):
        assert home[:2] == at(site["aircraft"][0]["pad"])
    for name, post in site["posts"].items():
        if name.startswith("wp"):
            there = [item for item in items if item[0] in PLACES and item[2:4] == at(post)]
            heights = [up - home[2] if frame == 0 else up for _, frame, _, _, up in there]
            assert pytest.approx(post["height"], abs=0.01) in [
                up if up > 0 else 50 for up in heights
            ]


@files("ardupilot/*.txt", "ardupilot/*.waypoints")
def test_waypoints_are_those_that_pymavlink_reads(init, path):
    site, loader = init(path), pytest.importorskip("pymavlink.mavwp").MAVWPLoader()
    if not path.read_text().startswith("QGC WPL"):
        assert "not a QGroundControl plan" in site
        return
    loader.load(str(path))
    first, *_ = items = [(w.command, w.frame, w.x, w.y, w.z) for w in loader.wpoints]
    if isinstance(site, str):
        places = [item for item in items[1:] if item[0] in PLACES and item[2]]
        assert "no waypoint" in site if not places else abs(places[0][2] - first[2]) > 1
    elif corners := [item[2:4] for item in items if item[0] == 5001]:
        assert outline(site["fence"]).equals_exact(shapely.Polygon(corners), CLOSE)
        kept_out = shapely.union_all([*map(outline, site["keep_out"])]).buffer(CLOSE)
        assert all(kept_out.covers(shapely.Point(i[2:4])) for i in items if i[0] in (5002, 5004))
    else:
        check_items(site, first[2:], items)


@files("*/*.plan")
def test_plans(init, path):
    site, plan = init(path), json.loads(path.read_text())
    if re.search("without_mission|wrong_(mission|overall)", path.name):
        assert re.search("is missing|its version", site)
        return
    home, items = plan["mission"]["plannedHomePosition"], plan["mission"]["items"]
    simple = [
        (item["command"], item["frame"], *item.get("coordinate", item["params"][4:]))
        for item in items
        if "command" in item
    ]
    if isinstance(site, str):
        assert len(simple) == len(items) and not any(i[0] in PLACES and i[2] for i in simple)
        return
    check_items(site, tuple(home), simple)
    for index, item in enumerate(items, 1):
        if "polygon" in item:
            post = site["posts"][f"area{index}"]
            middle = shapely.Point(post["latitude"], post["longitude"])
            assert shapely.Polygon(item["polygon"]).contains(middle)
    for fence in plan["geoFence"].get("polygons", ()):
        assert outline(site["fence"]).equals_exact(shapely.Polygon(fence["polygon"]), CLOSE)


def check_shapes(site, shape):
    """Each post is on the drawing, and with an area in it, inside that."""
    for post in site["posts"].values():
        assert shape.distance(shapely.Point(post["longitude"], post["latitude"])) < CLOSE


@files("geojsonhint/*.geojson")
def test_geojson_is_what_shapely_reads(init, path):
    site, shape = init(path), shapely.from_geojson(path.read_text(), on_invalid="ignore")
    if isinstance(site, str):
        assert path.name.startswith("bad") or re.search("issue82|nullgeometry", path.name)
    elif shape is not None:
        check_shapes(site, shape)
    else:  # a slip that leaves the meaning clear, such as a ring that is not closed
        assert path.name.startswith("bad")


@files("togeojson/*.kml")
def test_kml(init, path):
    site, text = init(path), path.read_text()
    drawn = re.findall(r"<(Point|LineString|LinearRing)\b.*?<coordinates>(.*?)<", text, re.S)
    if isinstance(site, str):
        assert not drawn or re.search("bad|extra_coordinates|null_geometry", path.name)
        return
    shapes = []
    for kind, words in drawn:
        corners = [word.split(",")[:2] for word in re.sub(r",\s+", ",", words).split()]
        corners = [tuple(map(float, corner)) for corner in corners]
        closed = kind == "LinearRing" or (len(corners) > 3 and corners[0] == corners[-1])
        shapes.append((shapely.Polygon if closed else shapely.MultiPoint)(corners))
    check_shapes(site, shapely.GeometryCollection(shapes))
