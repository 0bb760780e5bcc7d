"""The report in headless Chromium, on a desktop and on a phone."""

import copy
import dataclasses
import io
import itertools
import shutil

import numpy as np
import pytest

import recordings
from ifdd_ros import settings
from ifdd_ros.cli.main import main
from ifdd_ros.experiments.train import train
from ifdd_ros.policy import checkpoint
from ifdd_ros.reports import page, steps

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
pytestmark = pytest.mark.skipif(
    not CHROMIUM, reason="no Chromium on PATH: apt-get install chromium"
)

PATIENCE = 600_000  # Milliseconds: only against a hang, however busy the machine is.
SCHEMES = {"light": "light", "dark": "dark", "forced dark": "null", "print": "dark"}
HOSTILE = "<script>alert(1)</script>$\\x$"
# Each piece of text that shows, with its box and that of the plot or card that must hold it.
BOXES = """() => {
  document.querySelectorAll("details").forEach(one => one.open = true);
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), found = [];
  for (let node; node = walker.nextNode();) {
    const parent = node.parentElement, range = document.createRange();
    if (!node.data.trim() || parent.closest("style, title")) continue;
    range.selectNode(node);
    const frame = parent.closest("svg, section, .tile, body").getBoundingClientRect();
    for (const box of range.getClientRects()) {
      const slack = 0.15 * Math.min(box.width, box.height);  // a line's box is taller than its ink
      if (box.width) found.push({
        text: node.data, size: box.height,
        box: [box.left + slack, box.top + slack, box.right - slack, box.bottom - slack],
        frame: [frame.left, frame.top, frame.right, frame.bottom]});
    }
  }
  return found;
}"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-gpu"], timeout=PATIENCE
        )


def opened(browser, path, width, **options):
    size, trouble = {"width": width, "height": 700}, []
    tab = browser.new_page(viewport=size, offline=True, **options)
    tab.set_default_timeout(PATIENCE)
    tab.on("console", lambda message: trouble.append(message.text))
    tab.on("pageerror", trouble.append)
    tab.on("dialog", trouble.append)
    tab.on("request", lambda r: r.url.startswith(("file:", "data:")) or trouble.append(r.url))
    tab.goto(path.as_uri())
    assert not trouble
    return tab


@pytest.fixture(scope="module")
def pages(tmp_path_factory, bad_day, watch):
    folder = tmp_path_factory.mktemp("pages")
    large = "mission.uavs=32", "mission.relays=3", "mission.cameras=8", "mission.episode_steps=300"
    for name, overrides in (("rescue", ["mission.name=rescue"]), ("large", large)):
        site = settings.load(None, [*overrides, f"learner.keep_best={name == 'rescue'}"])
        checkpoint.save(train(site, 3000 if name == "rescue" else 300), folder / name)
    for source in (bad_day.bag, watch.bag, watch.policy, folder / "rescue", folder / "large"):
        episodes = ["--episodes=2"] * source.is_file()
        assert main(["report", str(source), f"--out={folder / source.name}.html", *episodes]) == 0
    return folder


@pytest.mark.parametrize("width", [1200, 360])
@pytest.mark.parametrize("name", ["bag", "watch", "watch.npz", "rescue", "large"])
def test_nothing_overlaps_or_spills_and_every_axis_has_its_unit(browser, pages, name, width):
    tab = opened(browser, pages / f"{name}.html", width)
    texts = tab.evaluate(BOXES)
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    boxes, frames = (np.array([one[key] for one in texts]) for key in ("box", "frame"))
    spills = ((boxes[:, :2] < frames[:, :2]) | (boxes[:, 2:] > frames[:, 2:])).any(1)
    assert [texts[i]["text"] for i in np.flatnonzero(spills)] == []
    reaches = (boxes[:, None, :2] < boxes[None, :, 2:]).all(2)
    pairs = np.argwhere(np.triu(reaches & reaches.T, 1))
    assert [(texts[a]["text"], texts[b]["text"]) for a, b in pairs] == []
    assert len(texts) > 50 and min(one["size"] for one in texts) >= 9
    for plot in tab.locator("figure svg").all():
        labels = [t for t in plot.locator("text").all_text_contents() if t == "step" or "(" in t]
        assert len(labels) == 2
    tab.close()


@pytest.mark.parametrize("name", ["bag", "watch"])
def test_the_verdict_and_the_longest_gap_are_on_a_phones_first_screen(browser, pages, name):
    tab = opened(browser, pages / f"{name}.html", 360)
    for words in ("by the clock", "The longest gap was"):
        box = tab.locator("header").get_by_text(words).bounding_box()
        assert box["y"] + box["height"] < 560
    tab.close()


@pytest.mark.parametrize(
    ("name", "look"),
    [
        ("bag", "dark"),
        ("bag", "forced dark"),
        ("bag", "print"),
        ("watch", "dark"),
        ("watch", "light"),
    ],
)
def test_all_text_stands_out_and_every_key_has_its_colour(browser, pages, name, look):
    from PIL import Image

    tab = opened(browser, pages / f"{name}.html", 800, color_scheme=SCHEMES[look])
    if look == "forced dark":
        session = tab.context.new_cdp_session(tab)
        session.send("Emulation.setAutoDarkModeOverride", {"enabled": True})
    elif look == "print":
        tab.emulate_media(media="print")
        assert all(part.is_visible() for part in tab.locator(".folded").all())
        key = tab.locator(".keys i").first
        assert key.evaluate("key => getComputedStyle(key).printColorAdjust") == "exact"
    else:
        assert tab.locator("details:not([open]) + .folded:visible").count() == 0
    texts = tab.evaluate(BOXES)
    image = np.array(Image.open(io.BytesIO(tab.screenshot(full_page=True))).convert("L"), int)
    assert look == "forced dark" or (np.median(image) < 60) == (look == "dark")
    boxes = (
        (one["text"], *map(round, one["box"])) for one in texts if one["text"].strip().isalnum()
    )
    assert [text for text, x, y, X, Y in boxes if np.ptp(image[y:Y, x - 1 : X + 1]) < 80] == []
    tab.close()


def test_the_colours_stay_apart_for_colour_blind_readers(browser, pages):
    from PIL import Image

    tab = opened(browser, pages / "bag.html", 1200)
    swatches = [one.bounding_box() for one in tab.locator(".keys").last.locator("i").all()]
    session, top = tab.context.new_cdp_session(tab), swatches[0]["y"]
    clip = {"x": 0, "y": top, "width": 1200, "height": 13}
    for kind in ("protanopia", "deuteranopia", "tritanopia"):
        session.send("Emulation.setEmulatedVisionDeficiency", {"type": kind})
        image = Image.open(io.BytesIO(tab.screenshot(clip=clip, full_page=True))).convert("RGB")
        seen = [np.array(image.getpixel((box["x"] + 6, 6))) for box in swatches]
        for together in (seen[:4], seen[4:6]):  # the zones; covered and not
            assert min(np.linalg.norm(a - b) for a, b in itertools.combinations(together, 2)) > 60
    tab.close()


def test_names_stay_text(browser, bad_day, trained, tmp_path):
    records = [one | {"why": HOSTILE, "cut": HOSTILE, "flown": None} for one in bad_day.records[:9]]
    records[3]["reasons"] = [HOSTILE] * 4
    bag = recordings.write(tmp_path / "<script>", bad_day.settings, records)
    assert main(["report", str(bag), "--out", str(tmp_path / "log.html")]) == 0

    # A mission file refuses such a name, so it is put in behind its back.
    loaded = checkpoint.load(trained)
    fleet = copy.deepcopy(loaded.settings.aircraft)
    site = dataclasses.replace(loaded.settings, aircraft=fleet)
    object.__setattr__(fleet[0], "name", "<script>$\\x$")
    content = steps.of_policy(loaded, site, 1, 0, range(5)) | {"name": "<script>", "commands": {}}
    (tmp_path / "policy.html").write_text(page.render(content), "utf-8")

    for name, where, text in (("log", "td", HOSTILE), ("policy", "svg text", "<script>$\\x$")):
        tab = opened(browser, tmp_path / f"{name}.html", 1200)
        assert tab.locator("script").count() == 0 and tab.inner_text("h1") == "<script>"
        assert text in tab.locator(where).all_text_contents()
        tab.close()
