"""What the crew reads on a phone, with the largest fleet and with launches by hand."""

import re

import pytest
import segno
import yaml
from playwright.sync_api import expect

from console_rig import OVERFLOWING, Rig, press

pytestmark = pytest.mark.usefixtures("private_domain")
PLAIN = "control.learning=off", "control.stale_seconds=30"


def site(aircraft, launch, **more):
    fleet = [
        {"name": f"uav{i + 1}", "pad": [i % 8 * 14, i // 8 * 14, 0], "endurance_minutes": 25}
        for i in range(aircraft)
    ]
    mission = {"name": "watch", "hours": 100, "hours_between_failures": 1_000_000}
    content = {"mission": mission, "posts": {"gate": {"position": [400, 0, 30]}}}
    return yaml.safe_dump(content | {"aircraft": fleet, "control": {"launch": launch}} | more)


def test_thirty_two_aircraft_fit_a_phone_and_the_next_to_leave_is_counted_down(tmp_path, open_tab):
    with Rig(tmp_path, site(32, "auto", simulation={"speed": 2}), *PLAIN) as rig:
        phone = open_tab(rig.fly(rig.console()).operator, 390, 844)
        task = phone.locator("#tasks li", has_text="stand clear").last
        expect(task).to_contain_text(re.compile(r"uav\d+ leaves for gate: stand clear\s*\d+:\d\d"))
        for each in ("#fleet details", ".pin.pad", "[id^=row-aircraft]", "[id^=link-uav]"):
            expect(phone.locator(each)).to_have_count(32)
        assert phone.evaluate(OVERFLOWING) == []


def test_a_crew_that_launches_by_hand_is_told_when_and_clears_its_alarms(tmp_path, open_tab):
    script = [{"aircraft": f"uav{n}", "kind": "nan", "minute": 0.3, "minutes": 99} for n in (3, 4)]
    with Rig(tmp_path, site(4, "crew", simulation={"speed": 6, "script": script}), *PLAIN) as rig:
        console = rig.fly(rig.console("--host", "127.0.0.2"))
        phone = open_tab(console.operator, 390, 844)
        codes = phone.locator("#phones img").evaluate_all("all => all.map(code => code.src)")
        addresses = console.operator, console.guest
        assert codes == [segno.make_qr(one).svg_data_uri(light="white") for one in addresses]
        expect(phone.locator("#tasks")).to_contain_text(re.compile(r"launch uav2 for gate\s*\d+:"))
        for name in ("uav3", "uav4"):
            expect(phone.locator("#alarms li", has_text=name).first).to_be_visible()
        assert press(phone, "[data-name=all]", confirm=True) == "Taken: acknowledged"
        expect(phone.locator("#alarms li.seen", has_text="uav4").first).to_be_visible()
