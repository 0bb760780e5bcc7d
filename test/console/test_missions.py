"""PST and Rescue on the same map, and a server and a console that come and go."""

import re
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from PIL import Image
from playwright.sync_api import expect

from console_rig import Rig, press, shown_at

pytestmark = pytest.mark.usefixtures("private_domain")
CONFIG = Path(__file__).parents[2] / "config"
PLAIN = "control.policy=rule", "control.learning=off", "control.stale_seconds=60"
# At zoom 15, by the usual formula of web maps, the tile that holds base.
PST, TILE = """
mission: {name: pst, uavs: 2, motor_failure: 0, camera_failure: 0}
simulation: {speed: 40}
zones:
  base: {position: [0, 0, 0], radius: 10, latitude: 47.397742, longitude: 8.545594}
  refuel: {position: [50, 0, 0], radius: 10}
  relay: {position: [400, 0, 40], radius: 25}
  target: {position: [800, 100, 40], radius: 25}
aircraft: [{name: uav1}, {name: uav2}]
""", "15/17161/11472"  # fmt: skip


@pytest.fixture(autouse=True)
def uncompiled(monkeypatch):
    """Only the rule flies here."""
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")


def test_pst_over_her_own_tiles_through_restarts(tmp_path, browser):
    (tile := tmp_path / f"tiles/{TILE}.png").parent.mkdir(parents=True)
    Image.new("RGB", (256, 256), "olive").save(tile)
    with Rig(tmp_path, PST, *PLAIN) as rig:
        options = "--keys", tmp_path / "keys", "--tiles", tmp_path / "tiles"
        console, tab = rig.console(*options), browser.new_page()
        tab.goto(console.operator)
        lost = tab.locator("#lost")
        expect(lost).to_contain_text("Waiting: no policy server answers")
        rig.fly(console)
        expect(tab.locator(".pin.post")).to_have_count(4)
        assert shown_at(tab, "post", "target") == pytest.approx([800, 100], abs=4)
        expect(tab.locator(".leaflet-tile-loaded")).to_have_attribute("src", re.compile(TILE))
        expect(tab.locator("h1")).to_have_text("target covered")
        expect(tab.locator("#decisions")).to_contain_text(re.compile(r"uav1 to \w+.*: by the"))
        assert tab.is_hidden("#add-post")
        assert press(tab, "[data-order=home]").startswith("Taken")

        rig.server.kill()
        expect(lost).to_contain_text("The server has been silent")
        rig.start("serve")
        expect(lost).to_be_empty()
        expect(tab.locator("#summary")).to_contain_text("Ordered home")
        assert press(tab, "#resume", confirm=True).startswith("Taken")

        port = "--port", urlsplit(console.operator).port
        for more, says in (options, "^$"), ((), "Open the whole address"):
            console.terminate()
            assert console.wait() == 0
            expect(lost).to_contain_text("No connection to the console")
            console = rig.console(*port, *more)
            expect(lost).to_have_text(re.compile(says))
        tab.close()


def test_rescue_with_an_aircraft_that_must_be_placed(tmp_path, open_tab):
    site = (CONFIG / "rescue.yaml").read_text().replace("relay}", "relay, shared_frame: false}")
    with Rig(tmp_path, site, *PLAIN) as rig:
        tab = open_tab(rig.fly(rig.console()).operator)
        expect(tab.locator(".pin.post")).to_have_count(10)
        expect(tab.locator(".edge")).to_have_count(13)
        expect(tab.locator("h1")).to_contain_text("Relay")
        expect(tab.locator("#tasks")).to_contain_text("put relay on its own pad")
        said = press(tab, "#tasks [data-order=found_at_base]", confirm=True)
        assert said == "Taken: relay now counts from its pad"
        expect(tab.locator("#aircraft-medic summary")).to_contain_text("node")
        assert tab.locator(".pin.post .bad").count() == 0
