"""The parts of rclpy that the server uses and that rclpy does not promise to keep."""

import time

import pytest

pytest.importorskip("rclpy")

from rclpy.lifecycle import LifecycleNode
from rclpy.serialization import serialize_message
from std_msgs.msg import String

from ifdd_ros.nodes import runtime
from ifdd_ros.nodes.inputs import PollingNode


@pytest.fixture
def node(ros):
    node = PollingNode("polling", context=ros.node.context)
    yield node
    node.destroy_node()


def test_a_subscriptions_handle_gives_raw_bytes_and_their_arrival_or_none(ros, node):
    handle = node.create_subscription(String, "topic", print, 1, raw=True).handle
    assert handle.take_message(String, True) is None, "nodes/inputs.py polls with take_message"
    publisher, before = ros.node.create_publisher(String, "topic", 1), time.time_ns()
    ros.until(publisher.get_subscription_count)
    ros.node.create_timer(0.05, lambda: publisher.publish(String(data="abc")))
    raw, info = ros.until(lambda: handle.take_message(String, True))
    assert raw == serialize_message(String(data="abc"))
    assert before <= info["received_timestamp"] <= time.time_ns()


def test_the_executor_takes_nothing_from_a_subscription_that_the_node_hides(ros, node):
    heard = {"hidden": [], "shown": []}
    hidden, _ = (node.create_subscription(String, "topic", got.append, 9) for got in heard.values())
    node.polled = {hidden}
    executor = runtime.make_executor(node.context)
    executor.add_node(node)
    publisher = ros.node.create_publisher(String, "topic", 9)
    ros.until(lambda: publisher.get_subscription_count() == 2)
    ros.node.create_timer(0.05, lambda: publisher.publish(String()))
    ros.until(lambda: executor.spin_once(timeout_sec=0.01) or len(heard["shown"]) > 2)
    executor.shutdown()
    assert not heard["hidden"], "nodes/inputs.py hides what it polls, by Node.subscriptions"
    assert hidden.handle.take_message(String, True)


def test_a_lifecycle_nodes_change_state_service_has_a_callback_to_wrap(ros):
    node = LifecycleNode("managed", context=ros.node.context)
    service = node._service_change_state  # nodes/policy_server.py wraps its callback
    assert service.srv_name.endswith("change_state") and callable(service.callback)
    node.destroy_node()
