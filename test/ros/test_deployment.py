"""The systemd unit and the SROS 2 commands, run as the docs print them."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

ROOT = Path(__file__).parents[2]


def block(page, kind, word):
    blocks = re.findall(rf"```{kind}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    return next(one for one in blocks if word in one)


def values(text):
    return dict(re.findall(r"^(\w+)=(.*)$", text.replace("\\\n", ""), re.M))


@pytest.fixture(scope="module")
def compiled_learner():
    """No onboard node needs it."""


def test_the_unit_runs_the_python_that_has_our_extras_with_a_bare_path(ros, tmp_path):
    from std_msgs.msg import String

    unit = values(block("onboard.md", "ini", "ExecStart").replace("/home/uav", str(tmp_path)))
    (tmp_path / "venv").symlink_to(sys.prefix)
    (tmp_path / "ws/install").mkdir(parents=True)
    (tmp_path / "ws/install/setup.bash").write_text(f"export PYTHONPATH={':'.join(sys.path)}")
    Path(unit["WorkingDirectory"]).mkdir()
    shutil.copy(ROOT / "config/docks.yaml", Path(unit["WorkingDirectory"], "site.yaml"))
    kept = {name: value for name, value in os.environ.items() if re.match("ROS|AMENT|LD_", name)}
    reports = ros.listen(String, "/uav1/flight")
    node = psutil.Popen(
        shlex.split(unit["ExecStart"]),
        cwd=unit["WorkingDirectory"],
        env=kept | {"PATH": "/usr/bin:/bin"},
    )
    try:
        ros.until(lambda: reports or node.poll())
        assert node.cmdline()[0] == str(tmp_path / "venv/bin/python")
    finally:
        node.terminate()
    assert node.wait(60) == 0


@pytest.mark.skipif(not shutil.which("ros2"), reason="needs ros2 security")
def test_the_keystore_is_for_the_domain_that_the_unit_uses(tmp_path):
    subprocess.run(
        ["bash", "-ec", block("security.md", "bash", "create")], cwd=tmp_path, check=True
    )
    shell = values(block("security.md", "ini", "ROS_"))
    enclave = tmp_path / f"keystore/enclaves{shell['ROS_SECURITY_ENCLAVE_OVERRIDE']}"
    for signed in ("governance.p7s", "permissions.p7s"):
        domains = re.findall(r"<id>(\d+)</id>", (enclave / signed).read_text())
        assert set(domains) == {shell["ROS_DOMAIN_ID"]}
