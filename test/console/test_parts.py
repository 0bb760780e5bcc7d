"""What needs no fleet: the timeline's arithmetic, the words, and the files and options."""

import sqlite3
import ssl
import subprocess
import urllib.request

import pytest

from console_rig import Rig
from ifdd_ros.cli.main import main
from ifdd_ros.console import timeline, words
from ifdd_ros.console.access import Keys
from ifdd_ros.console.board import TEMPLATES
from ifdd_ros.console.tiles import open_tiles
from ifdd_ros.errors import InputError
from ifdd_ros.fleet.snapshot import Post, Snapshot, Task

PNG = b"\x89PNG and the rest"
SITE = """
mission: {name: watch}
posts: {gate: {position: [300, 0, 30]}}
aircraft: [{name: uav1, pad: [0, 0, 0], endurance_minutes: 25}]
"""


def moment(time, covered, name="gate"):
    post = Post(name, (0, 0, 0), 25, 1.0, None, None, covered, None)
    return Snapshot(time, "watch", "fly", None, (), (post,), (), (), ())


def past(history, now):
    (row,) = timeline.rows(history, {}, now)
    return [(bar.x, bar.width, bar.tone) for bar in row.past]


def test_the_past_is_to_scale_and_blank_where_nothing_was_heard():
    history = timeline.History()
    for time, covered, unbroken in (
        (0, True, False), (1800, False, True), (2160, False, True),
        (3240, True, False), (3960, True, True),
    ):  # fmt: skip
        history.add(moment(time, covered), unbroken)
    assert past(history, 3960) == [(0, 20, "good"), (40, 10, "good"), (20, 5, "bad")]


@pytest.mark.parametrize("filed", [True, False])
def test_a_late_console_shows_earlier_gaps_of_posts_that_stood_throughout(filed):
    history, first = timeline.History(), moment(3600, True)
    history.add(first, False)
    outlook = {"began": 720, "gaps": {"gate": [[720, 1080], [1800, 1801]]}}
    history.recall(first, outlook, ["gate"] * filed)
    assert past(history, 3600) == [(10, 40, "good"), (10, 5, "bad"), (25, 0.25, "bad")] * filed


def test_a_day_leaves_only_its_last_hour():
    history = timeline.History()
    for time in range(0, 86400, 60):
        history.add(moment(time, time % 120 == 0), True)
    assert len(history.spans["post", "gate"]) <= 62


@pytest.mark.parametrize(
    ("covered", "spans", "said"),
    [
        (True, [[0, 200, True], [200, 245, False], [245, 3700, True]], "gate in 1:40, for 45 s."),
        (True, [[0, 200, True], [200, 3700, False]], "gate in 1:40."),
        (False, [[0, 200, False], [200, 3700, True]], "No new gap is foreseen in the next hour."),
        (True, [], "No forecast yet."),
    ],
)
def test_the_next_gap(covered, spans, said):
    now, outlook = moment(100, covered), {"forecast": {"aircraft": {}, "posts": {"gate": spans}}}
    assert timeline.coming_gap(now, timeline.foreseen(now, outlook)).text.endswith(said)


def test_figures_never_flatter():
    assert [words.percent(share, 1) for share in (0.99999, 0.29, 1)] == ["99.9%", "29.0%", "100.0%"]
    assert words.percent(float("nan")) == words.percent(None) == "?"
    task = Task("stand_clear", "uav3", 3825, "")
    left = [words.countdown(task, now).text for now in (100, 3725, 3825, 4000)]
    assert left == ["1:02:05", "1:40", "now", "now"]


def test_a_server_that_commands_nothing_is_said_to():
    usual = {"simulated": False, "mode": "command", "active": True, "stopping": False}
    assert words.cautions(moment(0, True), usual) == []
    for change in {"mode": "shadow"}, {"active": False}:
        assert "commands nothing" in words.cautions(moment(0, True), usual | change)[0]


def test_names_stay_text():
    name, history = '"><script>', timeline.History()
    for time in 0, 100:
        history.add(snapshot := moment(time, True, name), True)
    panels = TEMPLATES.get_template("panels.html").module
    tasks = snapshot._replace(tasks=[Task("swap", name, 0, name)])
    rows = timeline.rows(history, {}, 100)
    for html in panels.posts(snapshot), panels.tasks(tasks), panels.rows(rows):
        assert "&#34;&gt;&lt;script&gt;" in html
        assert "<script" not in html


def test_keys_are_kept_for_their_owner_alone(tmp_path):
    keys = Keys.kept_in(file := tmp_path / "keys")
    assert file.stat().st_mode & 0o777 == 0o600
    file.write_bytes("\r\n".join(keys).encode("utf-8-sig"))
    assert Keys.kept_in(file) == keys != Keys.new()
    for text in "short words", keys.guest, f"{keys.guest} {keys.guest}":
        file.write_text(text)
        with pytest.raises(InputError, match="two different keys"):
            Keys.kept_in(file)
    file.chmod(0o640)
    with pytest.raises(InputError, match="chmod 600"):
        Keys.kept_in(file)


def test_mbtiles_count_their_rows_from_the_south(tmp_path):
    base = sqlite3.connect(file := tmp_path / "my map #1.mbtiles")
    base.execute("CREATE TABLE tiles (zoom_level, tile_column, tile_row, tile_data)")
    base.execute("INSERT INTO tiles VALUES (11, 327, 1256, ?)", [PNG])  # the format's own example
    base.commit()
    assert open_tiles(file).read(11, 327, 791) == PNG
    assert open_tiles(file).read(11, 327, 1256) == b""
    base.execute("UPDATE tiles SET tile_data = x'1f8b'")  # as vector tiles begin
    base.commit()
    base.close()
    (tmp_path / "text").write_text("no database" * 99)
    for path in file, tmp_path, tmp_path / "text", tmp_path / "missing":
        with pytest.raises(InputError, match="--tiles"):
            open_tiles(path)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("order hom", "home"),
        ("order take-out", "name an aircraft"),
        ("order home uav1", "take-out brings one aircraft home"),
        ("order hold --radius 5", "--radius: goes only with the order post"),
        ("order post gate", "give --position"),
        ("order post gate --height nan", "is not a number"),
        ("console --tiles .", "--tiles"),
        ("console --certificate site.yaml", "must hold a PEM certificate"),
    ],
)
def test_bad_options_get_one_line(line, cause, tmp_path, monkeypatch, capsys):
    pytest.importorskip("rclpy")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "site.yaml").write_text(SITE)
    command, *rest = line.split()
    assert main([command, "site.yaml", *rest]) == 2
    (said,) = capsys.readouterr().err.splitlines()
    assert cause in said


@pytest.mark.usefixtures("private_domain")
def test_https_a_taken_port_and_no_server(tmp_path):
    pem = tmp_path / "console.pem"
    make = (
        "openssl req -x509 -nodes -newkey ed25519 -subj /CN=c -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run([*make.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    with Rig(tmp_path, SITE) as rig:
        address = rig.console("--certificate", pem).operator
        trust = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=pem))
        with urllib.request.build_opener(urllib.request.ProxyHandler({}), trust).open(address) as r:
            assert "default-src 'none'" in r.headers["Content-Security-Policy"]
        port = urllib.parse.urlsplit(address).port
        assert rig.start("console", "--port", port).wait() == 2
        assert rig.start("order", "home", "--seconds", 1).wait() == 2
        assert f"port {port}" in (tmp_path / "console1.log").read_text()
        assert "no policy server answers" in (tmp_path / "order2.log").read_text()


def test_an_order_that_came_before_the_clock_has_a_time_to_show():
    assert words.clock(None) == "at the start"
