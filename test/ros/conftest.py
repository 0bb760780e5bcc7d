"""Real rclpy on localhost, in a ROS domain of each test's own, with nodes as real processes."""

import os
import signal
import subprocess
import sys
import time

import pytest

from ifdd_ros import settings
from ifdd_ros.explain.explainer import Explainer
from ifdd_ros.policy.online import OnlineLearner

PATIENCE = 180  # a cold compile or a slow discovery on a busy machine; tests never wait it out


class Process:
    """An `ifdd-ros` command, with its output in files so that it never blocks."""

    def __init__(self, words, stem, **options):
        self._out, self._err = stem.with_suffix(".out"), stem.with_suffix(".err")
        with self._out.open("w") as out, self._err.open("w") as err:
            command = [sys.executable, "-m", "ifdd_ros", *map(str, words)]
            self.popen = subprocess.Popen(command, stdout=out, stderr=err, **options)

    @property
    def stdout(self):
        return self._out.read_text()

    @property
    def stderr(self):
        return self._err.read_text()

    @property
    def running(self):
        return self.popen.poll() is None

    def stop(self, number=signal.SIGTERM):
        self.popen.send_signal(number)
        return self.popen.wait(PATIENCE)


class Ros:
    """The test's own node."""

    def __init__(self):
        import rclpy
        from rclpy.executors import SingleThreadedExecutor

        self._context = rclpy.Context()
        self._context.init(args=[], domain_id=int(os.environ["ROS_DOMAIN_ID"]))
        self.node = rclpy.create_node("test", context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)

    def listen(self, kind, topic, latched=False):
        """A list that grows as messages come."""
        from rclpy.qos import DurabilityPolicy, QoSProfile

        durability = DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE
        heard = []
        qos = QoSProfile(depth=1000, durability=durability)
        self.node.create_subscription(kind, topic, heard.append, qos)
        return heard

    def until(self, condition, seconds=PATIENCE):
        """Spin until `condition()` is true, and give its value."""
        end = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < end, "timed out"
            self._executor.spin_once(timeout_sec=0.02)
        return value

    def spin(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() >= end, seconds + PATIENCE)

    def call(self, service, kind=None, request=None):
        """Call a service; by default, a Trigger."""
        from std_srvs.srv import Trigger

        client = self.node.create_client(kind or Trigger, service)
        self.until(client.service_is_ready)
        self._await_reply_channel(service.split("/")[1])
        future = client.call_async(request or Trigger.Request())
        self.until(future.done)
        self.node.destroy_client(client)
        return future.result()

    def _await_reply_channel(self, node):
        """Fast DDS drops a reply if the server has not yet discovered the client.

        Clients are announced in order, so an answer to a later one shows that it has.
        """
        from rcl_interfaces.srv import ListParameters

        probe = self.node.create_client(ListParameters, f"/{node}/list_parameters")
        self.until(probe.service_is_ready)
        asked = {}  # one question a second, since asking changes nothing

        def answered():
            if (second := int(time.monotonic())) not in asked:
                asked[second] = probe.call_async(ListParameters.Request())
            return any(future.done() for future in asked.values())

        self.until(answered)
        self.node.destroy_client(probe)

    def close(self):
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()


@pytest.fixture(scope="session", autouse=True)
def compiled_learner():
    """Fill the cache once, so that no two nodes compile side by side."""
    pilot = OnlineLearner(settings.load(), None)
    Explainer(pilot.agent).compile()
    pilot.close()


@pytest.fixture
def ros(private_domain):
    peer = Ros()
    yield peer
    peer.close()


@pytest.fixture
def start(private_domain, tmp_path):
    """start("serve", path, ...) runs an `ifdd-ros` command until the test ends."""
    processes = []

    def start(*words, **options):
        processes.append(Process(words, tmp_path / f"{words[0]}{len(processes)}", **options))
        return processes[-1]

    yield start
    for process in processes:
        if process.running:
            process.popen.terminate()
    for process in processes:
        try:
            process.popen.wait(10)
        except subprocess.TimeoutExpired:
            process.stop(signal.SIGKILL)
        print(process.stderr)  # shown if the test failed
