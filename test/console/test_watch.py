"""One watch, seen and ordered from a browser. Each test leaves it fit for any other."""

import json
import re

import pytest
from playwright.sync_api import expect

from console_rig import OVERFLOWING, Rig, at, fetch, opened, paused, press, shown_at, tap, until

SITE = """
mission: {name: watch, hours: 100, hours_between_failures: 1000000}
control: {launch: confirm, learning: "off", stale_seconds: 30}
simulation:
  speed: 6
  script: [{aircraft: uav2, kind: dropout, minute: 0.2, minutes: 0.7}]
posts:
  gate: {position: [300, 0, 15]}
fence: {polygon: [[-100, -200], [500, -200], [500, 250], [-100, 250]], ceiling: 90}
keep_out: [[[120, -30], [170, -30], [170, 60], [120, 60]]]
ground: {packs: 6, turnaround_minutes: 0.3}
aircraft:
  - &quad {name: uav1, pad: [0, -15, 0], endurance_minutes: 55, cruise_speed: 15,
           battery: {full: 0.98}}
  - {<<: *quad, name: uav2, pad: [0, 15, 0]}
"""
HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def rig(browser, tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("watch"), SITE) as rig:
        rig.page = rig.fly(rig.console())
        yield rig


@pytest.fixture(scope="module")
def tab(rig, browser):
    yield (tab := opened(browser, rig.page.operator))
    assert tab.trouble == []


def test_a_sortie_from_the_crews_word_to_its_next_pack(rig, tab):
    task, verdict = tab.locator("#tasks li", has_text="uav1"), tab.locator("h1")
    expect(task).to_contain_text(re.compile(r"confirm uav1's launch for gate\s*now"))
    expect(verdict).to_have_text("gate NOT covered")
    expect(tab.locator(".pin.post .bad")).to_have_text("gate NOT covered")
    tap(tab, "#tasks [data-order=launch][data-name=uav1]", "no")
    assert tab.text_content("#question").startswith("Launch uav1?")
    assert tab.text_content("#answer") == ""
    said = press(tab, "#tasks [data-order=launch][data-name=uav1]", confirm=True)
    assert said == "Taken: uav1 launches when it is due: stand clear"

    # Its route bends round the keep-out area, which lies across the straight line.
    route = "siteMap.now.aircraft[0].route"
    bend = tab.wait_for_function(f"() => {route}.find(([e, n]) => e > 90 && e < 200)").json_value()
    assert not -30 <= bend[1] <= 60
    tab.wait_for_selector('.route[d*="L"]', state="attached")

    expect(verdict).to_have_text("gate covered")
    expect(tab.locator(".pin.post .good")).to_have_text("gate covered")
    expect(tab.locator(".pin.aircraft", has_text="uav1")).to_have_text(
        re.compile(r"9[0-6]% on post")
    )
    assert shown_at(tab, "aircraft", "uav1") == pytest.approx([300, 0], abs=27)
    expect(tab.locator("#coverage")).to_have_text(re.compile(r"^[1-9]\d?\.\d%$"))
    expect(tab.locator("#decisions")).to_contain_text(re.compile("uav1 leaves .*gate"))
    expect(tab.locator("#row-post-gate .past .bad")).not_to_have_count(0)
    expect(tab.locator("#row-post-gate .past .good")).not_to_have_count(0)
    expect(tab.locator("#row-aircraft-uav1 .next .good").first).to_contain_text("on gate")
    tap(tab, "#aircraft-uav1 summary")
    expect(tab.locator("#aircraft-uav1")).to_contain_text(
        re.compile(r"Why: .*gate[^$]*turn home in")
    )

    # With no relief, the gap is foreseen while the post is still covered.
    expect(tab.locator("#coming")).to_contain_text("No new gap")
    tap(tab, "#aircraft-uav2 summary")
    assert press(tab, "[data-order=take_out][data-name=uav2]").startswith("Taken: uav2 goes")
    expect(tab.locator("#aircraft-uav2 summary")).to_contain_text("taken out")
    expect(tab.locator("#coming")).to_contain_text(re.compile(r"Next gap: gate in [345]\d:\d\d"))
    expect(tab.locator("#row-post-gate .next .bad")).not_to_have_count(0)
    said = rig.run("status").stdout
    assert re.match(r"Simulation. gate covered at T\+.* Coverage so far .* Next gap: gate in", said)
    assert re.search(r"uav1 +\d\d% +on gate", said)
    assert press(tab, "[data-order=let_back][data-name=uav2]", True).startswith("Taken: uav2 rej")
    expect(tab.locator("#coming")).to_contain_text("No new gap")

    assert press(tab, "[data-order=hold]").startswith("Taken: everyone holds")
    expect(tab.locator("#summary")).to_contain_text("Ordered to hold")
    assert press(tab, "[data-order=home]").startswith("Taken: everyone goes")
    expect(task).to_contain_text(re.compile(r"uav1 lands: keep its pad clear.*\d:\d\d"))
    expect(verdict).to_have_text("gate NOT covered")
    expect(tab.locator("#post-gate")).to_contain_text(re.compile(r"NOT covered for \d+:\d\d"))
    expect(task).to_contain_text("swap uav1's pack")
    expect(tab.locator("#fleet header")).to_contain_text("2 on the ground")
    assert press(tab, "#resume", confirm=True) == "Taken: the mission goes on"
    expect(tab.locator("#answers li").first).to_contain_text(
        re.compile("taken[^$]*resume[^$]*console")
    )


def test_the_site_is_drawn_to_scale_with_its_links(tab):
    expect(tab.locator(".fence")).to_have_count(1)
    fence, area = (tab.locator(name).bounding_box() for name in (".fence", ".keep-out"))
    metres = 600 / fence["width"]
    assert fence["height"] * metres == pytest.approx(450, abs=8)
    assert (area["x"] - fence["x"]) * metres == pytest.approx(220, abs=8)
    assert (area["y"] - fence["y"]) * metres == pytest.approx(190, abs=8)
    assert tab.locator(".pin.pad").count() == 2
    assert re.fullmatch(r"North is up · grid \d+ m · ceiling 90 m", tab.inner_text("#scale"))
    expect(tab.locator("#link-uav1")).to_have_text(re.compile(r"uav1(\d+\.\d){4}"))
    expect(tab.locator("#links dd").first).to_have_text(re.compile(r"\d+\.\d ms"))
    tap(tab, "#fit-pads")
    assert re.search(r"grid \d\d? m", tab.inner_text("#scale"))
    tap(tab, "#fit-site")


def test_an_alarm_stays_until_it_is_acknowledged_in_any_browser(rig, tab, open_tab):
    alarm = tab.locator("#alarms li.over", has_text=re.compile("uav2: .*stale")).first
    name = "#" + alarm.get_attribute("id")
    guest = open_tab(rig.page.guest)
    expect(guest.locator(name)).to_contain_text("now over")
    assert press(tab, f"{name} button") == "Taken: acknowledged"
    expect(guest.locator(name)).to_have_count(0)


def test_a_dragged_post_stays_until_it_is_confirmed(rig, tab):
    def posts():
        frame = json.loads(fetch(at(rig.page.operator, "frame"))[1])
        return {post["name"]: post["at"] for post in frame["layers"]["posts"]}

    def drag(east, north):
        tab.locator(".pin.post i").first.hover()
        frame = tab.locator("#map").bounding_box()
        to = tab.evaluate(
            "at => siteMap.map.latLngToContainerPoint(siteMap.place(at))", [east, north]
        )
        tab.mouse.down()
        tab.mouse.move(frame["x"] + to["x"], frame["y"] + to["y"], steps=3)
        tab.mouse.up()

    drag(450, 200)
    outcome = tab.locator("#outcome")
    expect(outcome).to_contain_text("Coverage goes from")
    now, after = map(float, re.findall(r"([\d.]+)%", outcome.inner_text()))
    assert 90 < after <= now <= 100
    assert posts() == {"gate": [300, 0, 15]}
    assert press(tab, "#editor .solid") == "Taken: gate is changed"
    assert posts()["gate"] == pytest.approx([450, 200, 15], abs=6)
    until(lambda: shown_at(tab, "post", "gate") == pytest.approx([450, 200], abs=6))

    tap(tab, "[data-edit=gate]")
    tab.fill("[name=east]", "600")
    tab.dispatch_event("[name=east]", "change")
    expect(outcome).to_contain_text(re.compile("cannot be flown: .*fence"))
    assert re.match("Refused: .*fence", press(tab, "#editor .solid"))
    tap(tab, "[name=cancel]")
    assert rig.json("order", "post", "gate", "--position", 300, 0, 15)["accepted"]

    tap(tab, "#add-post")
    for name, value in {"east": "50", "north": "150", "name": HOSTILE}.items():
        tab.fill(f"#editor [name={name}]", value)
    assert HOSTILE in press(tab, "#editor .solid")
    expect(tab.locator("#answers li").first).to_contain_text(f"refused post {HOSTILE}")
    assert tab.locator("img").count() == 0
    tab.fill("#editor [name=name]", "back door")
    assert press(tab, "#editor .solid") == "Taken: back door is added"
    expect(tab.locator("[id='row-post-back door']")).to_be_attached()
    tap(tab, "[data-edit='back door']")
    assert press(tab, "[name=remove]", confirm=True) == "Taken: back door is removed"
    expect(tab.locator(".pin.post")).to_have_count(1)


def test_a_guest_on_a_phone_only_looks(rig, open_tab):
    guest = open_tab(rig.page.guest, 390, 844)
    expect(guest.locator("#summary .guest")).to_be_visible()
    assert guest.locator(":is([data-order], [data-edit], #add-post, #phones):visible").count() == 0
    assert guest.evaluate(OVERFLOWING) == []
    guest.evaluate("order({ order: 'home' })")
    assert guest.inner_text("#answer") == "Refused: A guest can only look."
    assert rig.page.operator.split("=")[1] not in guest.content()
    light = guest.evaluate("getComputedStyle(document.body).backgroundColor")
    guest.emulate_media(color_scheme="dark")
    assert guest.evaluate("getComputedStyle(document.body).backgroundColor") != light


def test_no_stranger_gets_in(rig, open_tab):
    address, home = rig.page.operator, b'{"order": "home"}'
    bare = address.split("?")[0]
    assert bare.startswith("http://127.0.0.1:")
    for path in ("", "frame", "static/page.js", "tiles/1/1/1", "order", "preview", "other"):
        for query in ("", "?key=", "?key=guess", "?key=%ff", address[len(bare) : -1]):
            assert fetch(bare + path + query)[0] == fetch(bare + path + query, home)[0] == 403
    for origin in ("http://127.0.0.1:1", "null", bare.replace("http", "https")[:-1]):
        assert fetch(at(address, "order"), home, Origin=origin)[0] == 403
    assert fetch(at(address, "static/..%2Fapp.py"))[0] == 404
    for body, code in (b"[]", 400), (b"\xff", 400), (b"[" * 4000, 400), (b" " * 5000, 413):
        assert fetch(at(address, "order"), body)[0] == code

    # Not even with the key can another page send an order, load a script or frame the console.
    other = open_tab(rig.page.guest)
    other.goto(bare.replace("127.0.0.1", "localhost") + "?key=guess")
    other.route("**/elsewhere", lambda route: route.fulfill(body="", content_type="text/html"))
    other.goto(other.url.replace("?key=guess", "elsewhere"))
    send = "to => fetch(to, { method: 'POST', mode: 'no-cors', body: '{\"order\": \"save\"}' })"
    other.evaluate(f"to => ({send})(to).catch(() => {{}})", at(address, "order"))
    with pytest.raises(Exception, match="add_script_tag"):
        other.add_script_tag(url=at(address, "static/page.js"))
    other.set_content(f'<iframe src="{address}"></iframe>')
    assert other.frames[1].locator("#map").count() == 0
    other.trouble.clear()
    assert "save" not in json.loads(fetch(at(address, "frame"))[1])["panels"]["answers"]


def test_an_order_on_an_old_picture_is_refused_and_recorded(rig):
    stamp = until(lambda: json.loads(fetch(at(rig.page.operator, "frame"))[1])["stamp"])
    for old, why in ({"seen": -1}, "s old"), ({"server": "another"}, "earlier server"):
        order = json.dumps(stamp | old | {"order": "rollback", "by": "nobody"}).encode()
        answer = json.loads(fetch(at(rig.page.operator, "order"), order)[1])
        assert answer["accepted"] is False
        assert why in answer["text"]
    until(lambda: "rollback (console at 127.0.0.1), refused" in recorded_events(rig))


def recorded_events(rig):
    from ifdd_ros.logs import reading

    (log,) = reading.find_logs(next(rig.folder.rglob("*.mcap")))
    events = (one for one in reading.messages(log) if one[1].name.endswith("/events"))
    return " ".join(channel.decode(payload).data for _, channel, payload in events)


def test_order_exits_1_when_it_is_refused(rig):
    done = rig.run("order", "take-out", "uav9")
    assert done.returncode == 1
    assert done.stdout.startswith("Refused by the simulation: uav9: no such aircraft")


def test_each_way_of_losing_touch_greys_the_page_until_it_is_back(rig, tab):
    def says(text):
        expect(tab.locator("#lost")).to_contain_text(text)
        assert tab.title() == "NOT LIVE"
        assert tab.is_disabled("[data-order=home]")
        assert tab.is_hidden("h1")
        assert tab.evaluate("getComputedStyle(byId('controls')).filter") == "grayscale(1)"

    def is_back():
        expect(tab.locator("[data-order=home]")).to_be_enabled()

    tab.evaluate("() => void confirmed('Launch?', 'Launch')")
    with paused(rig.server):
        says("The server has been silent")
        assert tab.is_hidden("#confirm")
        tab.evaluate("order({ order: 'acknowledge', name: '0' })")
        assert tab.inner_text("#answer").startswith("No answer: the server did not say")
    is_back()
    with paused(rig.page):
        says("No connection to the console")
        assert rig.json("status")["aircraft"][0]["ages"]["position"] < 30  # the fleet flies on
    is_back()
    tab.context.set_offline(True)
    says("No connection to the console")
    tab.evaluate("order({ order: 'home' })")
    assert tab.inner_text("#answer").startswith("No answer: the connection was lost")
    tab.context.set_offline(False)
    is_back()
    tap(tab, "#sound")
    tab.evaluate("window.calls = 0; navigator.vibrate = () => calls++; 0")
    with paused(rig.simulator):
        expect(tab.locator("#alarms li:not(.over)", has_text="/clock is paused")).to_be_visible()
        tab.wait_for_function("() => calls")
