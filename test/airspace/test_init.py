"""`init`: one site, drawn in each tool, gives the same mission."""

import io
import json
import math
import random
import zipfile

import pytest
import shapely

from ifdd_ros import settings
from ifdd_ros.airspace import Airspace
from ifdd_ros.errors import InputError
from ifdd_ros.settings.geodesy import Datum

HOME = Datum(-35.363, 149.165)
FENCE = [(-100, -200), (900, -200), (900, 600), (-100, 600)]
MAST = [(300, -40), (380, -40), (380, 60), (300, 60)]
POSTS = [((700, 0), 60), ((100, 450), 80)]


def lat_lon(spot):
    return list(HOME.to_geodetic(*spot))


def lon_lat(spot, *height):
    return [*lat_lon(spot)[::-1], *height]


def item(command, spot, height, frame=3):
    params = [0, 0, 0, None, *lat_lon(spot), height]
    return {"type": "SimpleItem", "command": command, "frame": frame, "params": params}


def plan(items=None, **fence):
    items = items or [
        item(22, (0, 0), 20),
        {"type": "SimpleItem", "command": 178, "frame": 2, "params": [1, 5, -1, 0, 0, 0, 0]},
        item(16, *POSTS[0]),
        item(16, POSTS[1][0], 584 + POSTS[1][1], frame=0),
        item(16, (1, 1), 20),
        item(21, (0, 0), 0),
    ]
    shapes = [(True, FENCE), (False, MAST)]
    polygons = [{"inclusion": i, "polygon": [*map(lat_lon, ring)]} for i, ring in shapes]
    mission = {"version": 2, "plannedHomePosition": [*lat_lon((0, 0)), 584], "items": items}
    fences = {"version": 2, "polygons": polygons, "circles": []} | fence
    whole = {"fileType": "Plan", "version": 1, "mission": mission, "geoFence": fences}
    return json.dumps(whole, indent="\t")


def waypoints(rows):
    lines = (
        "\t".join(map(str, (n, 0, frame, command, first, 0, 0, 0, *lat_lon(spot), height, 1)))
        for n, (frame, command, first, spot, height) in enumerate(rows)
    )
    return "\r\n".join(["QGC WPL 110", *lines, ""])


MISSION = [(0, 16, 0, (0, 0), 584), *((3, 16, 0, *post) for post in POSTS), (3, 21, 0, (0, 0), 0)]
FENCES = [(0, code, 4, at, 0) for code, ring in ((5001, FENCE), (5002, MAST)) for at in ring]


def feature(kind, coordinates, **properties):
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def polygon(ring, *holes, **properties):
    rings = [[*map(lon_lat, [*corners, corners[0]])] for corners in (ring, *holes)]
    return feature("Polygon", rings, **properties)


def geojson(*features):
    return json.dumps({"type": "FeatureCollection", "features": features})


POINTS = [
    feature("Point", lon_lat((0, 0), 584), name="Home"),
    feature("Point", lon_lat(POSTS[0][0]), name="gate", height=60),
    feature("Point", lon_lat(POSTS[1][0], 664), name="north"),
]


def kml(fence="Geofence", mast="No-fly: mast"):
    def text(corners):
        return "\n".join(",".join(map(str, corner)) for corner in corners)

    def point(name, corner, mode):
        inside = f"<altitudeMode>{mode}</altitudeMode><coordinates>{text([corner])}</coordinates>"
        return f"<Placemark><name>{name}</name><Point>{inside}</Point></Placemark>"

    def area(name, ring):
        inside = f"<LinearRing><coordinates>{text(map(lon_lat, ring))}</coordinates></LinearRing>"
        inside = f"<Polygon><outerBoundaryIs>{inside}</outerBoundaryIs></Polygon>"
        return f"<Placemark><name>{name}</name>{inside}</Placemark>"

    return (
        '<?xml version="1.0"?><kml xmlns="http://www.opengis.net/kml/2.2"><Document><Folder>'
        + point("Launch pad", lon_lat((0, 0), 584), "absolute")
        + point("gate", lon_lat(*POSTS[0]), "relativeToGround")
        + point("north", lon_lat(POSTS[1][0], 664), "absolute")
        + f"{area(fence, FENCE)}{area(mast, MAST)}</Folder></Document></kml>"
    )


def kmz(text):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("doc.kml", text)
    return data.getvalue()


SAME_SITE = {
    "plan": [plan()],
    "plan with a BOM": [plan().encode("utf-8-sig")],
    "waypoints and a fence file": [waypoints(MISSION), waypoints(FENCES)],
    "waypoints with decimal commas": [waypoints(MISSION + FENCES).replace(".", ",")],
    "waypoints from a spreadsheet": [waypoints(MISSION + FENCES).replace("\t", ",")],
    "waypoints in UTF-16": [waypoints(MISSION + FENCES).encode("utf-16")],
    "KML": [kml()],
    "KML with no names to go by": [kml("Untitled Polygon", "Untitled Polygon")],
    "KMZ": [kmz(kml())],
    "GeoJSON": [geojson(*POINTS, polygon(FENCE, role="fence"), polygon(MAST, name="keep_out 1"))],
    "GeoJSON with a hole": [geojson(*POINTS, polygon(FENCE, MAST))],
}


@pytest.fixture
def init(cli, tmp_path):
    """Gives what the command said, and the airspace of the file that it wrote."""

    def run(*contents, options=(), code=0):
        paths = [tmp_path / f"drawn{index}" for index in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        (out := tmp_path / "site.yaml").unlink(missing_ok=True)
        said = cli("init", *paths, "--out", out, *options, code=code)
        if isinstance(said, str):
            assert not out.exists()
            return said
        return said, None if said["problem"] else Airspace.of(settings.load(out))

    return run


def same(outline, corners):
    return shapely.Polygon(outline).hausdorff_distance(shapely.Polygon(corners)) < 0.01


@pytest.mark.parametrize("kind", SAME_SITE)
def test_each_tool_gives_the_same_site(init, kind):
    said, air = init(*SAME_SITE[kind])
    for (centre, _), (spot, height) in zip(air.places.values(), POSTS, strict=True):
        assert centre == pytest.approx((*spot, height), abs=0.01)
    assert air.datum.to_site(HOME.latitude, HOME.longitude) == pytest.approx((0, 0), abs=0.01)
    assert [round(math.hypot(*pad)) for pad in air.pads] == [0, 10, 10]
    (mast,) = air.fence.keep_out
    assert same(air.fence.outline, FENCE) and same(mast, MAST) and air.fence.ceiling == 120
    assert any("endurance_minutes" in entry for entry in said["to_do"])


@pytest.mark.parametrize(
    ("kind", "named"),
    [
        ("plan", "a QGroundControl plan"),
        ("waypoints in UTF-16", "a Mission Planner waypoint file"),
        ("KML", "KML"),
        ("KMZ", "KMZ"),
        ("GeoJSON", "GeoJSON"),
    ],
)
def test_as_a_mission_file_each_is_named_and_pointed_to_init(tmp_path, kind, named):
    content = SAME_SITE[kind][0]
    (path := tmp_path / "site").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    with pytest.raises(InputError, match=f"this is {named}, not a mission file.*ifdd-ros init"):
        settings.load(path)


def test_a_mission_file_in_json_is_still_one(tmp_path):
    (path := tmp_path / "site.json").write_text(json.dumps(settings.load().to_dict()))
    assert settings.load(path) == settings.load()


def test_circles_err_on_the_safe_side_and_fences_are_intersected(init):
    circles = [
        {"inclusion": inside, "circle": {"center": lat_lon(at), "radius": radius}}
        for inside, at, radius in ((True, (0, 0), 800), (False, (100, 200), 50))
    ]
    fence = init(plan(circles=circles))[1].fence
    outline = shapely.Polygon(fence.outline)
    assert max(math.hypot(*corner) for corner in fence.outline) == pytest.approx(800, abs=0.01)
    assert shapely.Polygon(FENCE).buffer(0.01).contains(outline)
    edge = shapely.Polygon(fence.keep_out[1]).exterior
    assert edge.distance(shapely.Point(100, 200)) == pytest.approx(50, abs=0.01)


def test_a_survey_becomes_a_post_in_its_middle(init):
    survey = {
        "type": "ComplexItem",
        "polygon": [lat_lon(at) for at in ((500, 100), (700, 100), (700, 300), (500, 300))],
        "TransectStyleComplexItem": {"CameraCalc": {"DistanceToSurface": 654, "DistanceMode": 2}},
    }
    assert init(plan([survey]))[1].places["area1"].centre == pytest.approx((600, 200, 70), abs=0.01)


def test_of_too_many_waypoints_loiters_come_first_and_it_says_so(init):
    items = [*(item(16, (20 * k + 100, 300), 50) for k in range(20)), item(17, (700, 0), 60)]
    said, air = init(plan(items))
    assert list(air.places)[:2] == ["wp21", "wp1"] and len(air.places) == 16
    assert any("only the first of 21" in entry for entry in said["to_do"])


@pytest.mark.parametrize(
    ("spot", "why"), [((2000, 0), "outside the fence"), ((340, 10), "inside keep_out")]
)
def test_a_post_that_cannot_be_flown_to_is_left_out_and_named(init, spot, why):
    said, air = init(plan([item(16, spot, 50), item(16, *POSTS[0])]))
    assert list(air.places) == ["wp2"]
    assert any(why in entry and "wp1" in entry for entry in said["to_do"])
    assert why in init(plan([item(16, spot, 50)]))[0]["problem"]


def test_a_height_above_the_sea_is_never_flown_as_one_above_the_pads(init):
    said, air = init(geojson(feature("Point", lon_lat((0, 0)), name="pad"), POINTS[2]))
    assert air.places["north"].centre[2] == 50
    assert any("above sea level" in entry for entry in said["to_do"])
    pin = feature("Point", lon_lat((500, 0), 590), name="pin")
    assert init(geojson(POINTS[0], pin))[1].places["pin"].centre[2] == 56


def test_with_no_home_the_pads_are_called_a_guess(init):
    drawn = geojson(POINTS[1], polygon(FENCE))
    assert any("GUESS" in entry for entry in init(drawn)[0]["to_do"])
    said, air = init(drawn, options=["--home", *lat_lon((0, 0)), "--aircraft", 5])
    assert not any("GUESS" in entry for entry in said["to_do"])
    assert len(air.pads) == 5 and air.places["gate"].centre[0] == pytest.approx(700, abs=0.01)


def test_the_row_of_pads_turns_to_fit_the_fence(init):
    narrow = polygon([(-50, -8), (900, -8), (900, 600), (-50, 600)], name="fence")
    assert min(pad[1] for pad in init(geojson(*POINTS[:2], narrow))[1].pads) > -1


def test_names_stay_text_and_properties_carry_over(init, tmp_path):
    names = ["null", "a: b\n#x {", "Cha\u0302teau d'eau", "gate", "Gate", "", "007"]
    points = [feature("Point", lon_lat((200, 50 * k)), name=n) for k, n in enumerate(names)]
    points[0]["properties"] |= {"radius": 40, "worth": "2", "via": "Château d'eau"}
    pads = [feature("Point", lon_lat((0, 12 * k)), name=f"pad{k}") for k in range(2)]
    said, air = init(geojson(*points, *pads, polygon(FENCE, name="fence", ceiling=90)))
    assert list(air.places) == ["null", "a b x", "Château d eau", "gate", "Gate2", "post", "007"]
    post = settings.load(tmp_path / "site.yaml").posts["null"]
    assert (post.radius, post.worth, post.via) == (40, 2, "Château d eau")
    assert (said["aircraft"], air.fence.ceiling) == (2, 90)


def test_a_post_may_be_called_fence(init):
    post = feature("Point", lon_lat((200, 0)), name="fence", radius=40)
    round_ = feature("Point", lon_lat((0, 0)), role="fence", radius=500)
    said, air = init(geojson(POINTS[0], post, round_))
    assert air.places["fence"].radius == 40 and len(air.fence.outline) == 24
    assert any("the point 'Home' was taken for a pad" in entry for entry in said["to_do"])


def test_a_detailed_outline_is_straightened_to_the_safe_side(init):
    def wavy(x, radius):
        angles = [math.tau * k / 1500 for k in range(1500)]
        radii = [radius + 3 * math.sin(9 * angle) for angle in angles]
        return [(x + r * math.cos(a), r * math.sin(a)) for r, a in zip(radii, angles, strict=True)]

    drawn = geojson(*POINTS, polygon(wavy(0, 900)), polygon(wavy(340, 80)))
    fence = init(drawn)[1].fence
    assert shapely.Polygon(wavy(0, 900.01)).contains(shapely.Polygon(fence.outline))
    assert shapely.Polygon(fence.keep_out[0]).contains(shapely.Polygon(wavy(340, 79.99)))


def test_the_far_side_of_the_earth_does_not_land_on_the_site(init):
    far = [[-30.835 + x / 1e5, 35.363 + y / 1e5] for x, y in [*MAST, MAST[0]]]
    abroad = feature("Polygon", [far], name="no fly"), feature("Point", far[0], name="far")
    air = init(geojson(*POINTS, *abroad))[1]
    assert (list(air.places), air.fence.keep_out) == (["gate", "north"], ())


BOMB = '<!DOCTYPE kml [<!ENTITY a "aaaa">]><kml>&a;</kml>'
DAMAGED = {
    "is empty": "",
    "not a QGroundControl plan, a waypoint": "mission: {name: watch}",
    "damaged or cut short: Unterminated|damaged or cut short: Expecting": plan()[:900],
    "its version, 7": plan().replace('"version": 2', '"version": 7'),
    r"mission.items.0.: 'frame' is missing": plan().replace('"frame"', '"fame"'),
    "inclusion: is neither": plan().replace("false", '"false"'),
    "frame 1 is not": plan([item(16, (500, 0), 50, frame=1)]),
    "line 3: has 9 fields": waypoints(MISSION[:2]).rsplit("\t", 3)[0],
    "a polygon of 4 corners starts here": waypoints(MISSION + FENCES[:-1]),
    "no element found": kml()[:-10].rpartition("<")[0],
    "has a DOCTYPE": BOMB,
    "nested deeper than 64": "<kml>" + "<Folder>" * 10**5,
    "nested too deeply": '{"type": "FeatureCollection", "features": ' + "[" * 10**6,
    "larger than the limit of 8 MB": "<kml>" + " " * 2**23,
    "its KML is larger": kmz("<kml>" + " " * 2**24),
    "not a zip file": kmz(kml())[:-30],
    "save it in WGS 84": geojson(feature("Point", [696000, 6084000])),
    "are they swapped": geojson(feature("Point", lat_lon((0, 0)))),
    "nan is not a number": geojson(feature("Point", [math.nan, 0])),
    "self-intersection": geojson(*POINTS, polygon([MAST[k] for k in (0, 2, 1, 3)], name="NFZ")),
    "give it a radius": geojson(*POINTS, feature("Point", lon_lat((300, 0)), name="no-fly")),
    "limit of 5,000 points": geojson(feature("MultiPoint", [lon_lat((0, 0))] * 5001)),
    "holds no waypoint": geojson(POINTS[0]),
}


@pytest.mark.parametrize("cause", DAMAGED)
def test_a_damaged_file_is_refused_with_the_cause(init, cause):
    with pytest.raises(InputError, match=cause):
        raise InputError(init(DAMAGED[cause], code=2))


@pytest.mark.parametrize("kind", ["plan", "waypoints with decimal commas", "KML", "KMZ", "GeoJSON"])
def test_no_damage_crashes_it(init, kind):
    rng, whole = random.Random(kind), SAME_SITE[kind][0]
    whole = whole.encode() if isinstance(whole, str) else whole
    for _ in range(40):
        start = rng.randrange(len(whole))
        patch = rng.choice([b"", b"null", b"[]", b"0", b"1e999", b'"', rng.randbytes(2)])
        init(whole[:start] + patch + whole[start + rng.choice([1, 4, 30]) :], code=None)


def test_it_never_overwrites(cli, tmp_path):
    (drawn := tmp_path / "drawn.plan").write_text(plan())
    (out := tmp_path / "site.yaml").write_text("mine")
    assert "never overwritten" in cli("init", drawn, "--out", out, code=2)
    assert out.read_text() == "mine"
