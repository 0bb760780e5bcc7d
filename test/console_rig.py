"""A server, a simulator and a console as real processes, and a browser to look at them."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
import urllib.error
import urllib.request

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
PATIENCE = 240  # seconds: only against a hang, however busy the machine is
# Whatever sticks out sideways, save the map's own canvas.
OVERFLOWING = """[...document.querySelectorAll("#controls *:not(#map *, svg *)")]
  .filter((one) => one.getBoundingClientRect().right > innerWidth).map((one) => one.outerHTML)"""


def until(condition):
    end = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < end, "timed out"
        time.sleep(0.1)
    return value


def fetch(address, body=None, **headers):
    """The status and the body, with no proxy in between."""
    request = urllib.request.Request(address, body, headers)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(request, timeout=PATIENCE) as reply:
            return reply.status, reply.read()
    except urllib.error.HTTPError as refusal:
        return refusal.code, refusal.read()


def at(address, path):
    """Another path of the console, with the same key."""
    return address.replace("/?", f"/{path}?")


class Rig:
    """Commands on one mission file, which is simulated."""

    def __init__(self, folder, mission, *overrides):
        self.folder, self.config, self.processes = folder, folder / "site.yaml", []
        self.config.write_text(mission)
        self.options = ["--simulated", *(f"--set={override}" for override in overrides)]
        self.environment = os.environ | {"ROS_HOME": str(folder / "ros")}

    def _command(self, command, words):
        words = command, self.config, *words, *self.options
        return [sys.executable, "-m", "ifdd_ros", *map(str, words)]

    def fly(self, console, *words):
        """Starts the server, and once the console has heard it, the simulator."""
        self.server = self.start("serve", *words)
        while not json.loads(fetch(at(console.operator, "frame"))[1])["stamp"]:
            assert self.server.poll() is None  # no time limit: it may have to compile
            time.sleep(0.5)
        self.simulator = self.start("simulate")
        return console

    def start(self, command, *words):
        with (self.folder / f"{command}{len(self.processes)}.log").open("w") as log:
            options = {"stdout": subprocess.PIPE, "stderr": log, "env": self.environment}
            self.processes.append(subprocess.Popen(self._command(command, words), **options))
        return self.processes[-1]

    def console(self, *words):
        """With the addresses that it printed, as `operator` and `guest`."""
        process = self.start("console", "--port", 0, *words)
        process.operator, process.guest = (
            process.stdout.readline().decode().split()[-1] for _ in range(2)
        )
        return process

    def run(self, command, *words):
        words = self._command(command, [*words, "--seconds", PATIENCE])
        return subprocess.run(words, env=self.environment, capture_output=True, text=True)

    def json(self, command, *words):
        done = self.run(command, *words, "--json")
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
            process.communicate()
        for log in sorted(self.folder.glob("*.log")):
            print(log.name, log.read_text()[-3000:], file=sys.stderr)  # shown if a test failed


@contextlib.contextmanager
def paused(process):
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-gpu"], timeout=PATIENCE * 1000
        )


def opened(browser, address, width=1366, height=768):
    """A tab that shows the fleet. Its `trouble` lists script errors and requests to elsewhere."""
    tab = browser.new_page(viewport={"width": width, "height": height})
    tab.set_default_timeout(PATIENCE * 1000)
    tab.trouble, home = [], address.split("?")[0]
    tab.on("pageerror", lambda error: tab.trouble.append(error))
    tab.on("console", lambda said: "Content Security" in said.text and tab.trouble.append(said))
    tab.on("request", lambda sent: sent.url.startswith(home) or tab.trouble.append(sent.url))
    tab.goto(address)
    tab.wait_for_selector("body:not(.lost) .pin.post", state="attached")
    return tab


def tap(tab, selector, then=""):
    """Clicks in the same instant as it looks: on a busy computer the page may rightly go grey."""
    tab.wait_for_function(
        """([selector, then]) => {
          const one = document.querySelector(selector);
          if (!one?.checkVisibility() || one.matches(":disabled")) return false;
          byId("answer").textContent = "";
          one.click();
          if (then && !byId("confirm").open) throw Error("it did not ask");
          if (then) byId(then).click();
          return true;
        }""",
        arg=[selector, then],
        polling=100,
    )


def press(tab, selector, confirm=False):
    """The page's last word on an order, which is given again if it was too long on its way."""
    while True:
        tap(tab, selector, "yes" * confirm)
        said = tab.wait_for_function(
            "() => /^(Taken|Refused|No answer).*/.exec(byId('answer').textContent)?.[0]",
            polling=100,
        ).json_value()
        if "s old" not in said:
            return said


def shown_at(tab, kind, name):
    """Metres east and north of the pin on the screen."""
    return tab.locator(f".pin.{kind}", has_text=name).evaluate(
        """pin => {
          const { x, y } = pin.getBoundingClientRect(), map = byId("map").getBoundingClientRect();
          return siteMap.metres(siteMap.map.containerPointToLatLng([x - map.x, y - map.y]));
        }"""
    )
