"""Aircraft on real topics, whose every reading is set by the test."""

import json

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import BatteryState
from std_msgs.msg import String

from fleet_rig import CENTRES


def pose(where):
    message = PoseStamped()
    at = message.pose.position
    at.x, at.y, at.z = map(float, CENTRES.get(where, where))
    return message


def battery(percentage, present=True, voltage=16.0):
    return BatteryState(percentage=float(percentage), present=present, voltage=voltage)


def health(motor=0, camera=0):
    levels = {"motor": motor, "camera": camera}
    statuses = [DiagnosticStatus(name=part, level=bytes([level])) for part, level in levels.items()]
    return DiagnosticArray(status=statuses)


class RosFleet:
    """Publishes `messages`, best effort, at 20 Hz while the test's node spins; None is silence."""

    def __init__(self, ros, places, prefix=""):
        self.ros, self.messages, self._publishers, self._prefix = ros, {}, {}, prefix
        self._commands, self._goals = {}, {}
        for name, where in places.items():
            self.messages |= {
                f"{name}/pose": pose(where),
                f"{name}/battery": battery(0.9),
                f"{name}/health": health(),
            }
            self._commands[name] = ros.listen(String, f"{prefix}/{name}/command", latched=True)
            self._goals[name] = ros.listen(PoseStamped, f"{prefix}/{name}/goal")
        self._decisions = ros.listen(String, f"{prefix}/policy_server/decisions", latched=True)
        self._diagnostics = ros.listen(DiagnosticArray, "/diagnostics")
        ros.node.create_timer(0.05, self._publish)

    def _publish(self):
        for topic, message in self.messages.items():
            if message is not None:
                if topic not in self._publishers:
                    name = topic if topic.startswith("/") else f"{self._prefix}/{topic}"
                    create = self.ros.node.create_publisher
                    self._publishers[topic] = create(type(message), name, qos_profile_sensor_data)
                self._publishers[topic].publish(message)

    @property
    def decisions(self):
        return [json.loads(message.data) for message in self._decisions]

    def decision(self, condition=lambda _: True):
        """Wait for a decision, made from now on, that meets `condition`."""
        seen = len(self._decisions)
        return self.ros.until(lambda: next(filter(condition, self.decisions[seen:]), None))

    def order(self, name):
        """The latest command and goal."""
        commands, goals = self._commands[name], self._goals[name]
        at = goals[-1].pose.position if goals else None
        return commands[-1].data if commands else None, at and (at.x, at.y, at.z)

    def await_order(self, name, command, where):
        self.ros.until(lambda: self.order(name) == (command, CENTRES.get(where, where)))

    def goal_count(self, name):
        return len(self._goals[name])

    def status(self, name, containing=""):
        """Wait for a status of the server's, published from now on, with these words."""
        seen = len(self._diagnostics)

        def found():
            statuses = (status for array in self._diagnostics[seen:] for status in array.status)
            wanted = (s for s in statuses if s.name == f"policy_server: {name}")
            return next((s for s in wanted if containing in s.message), None)

        return self.ros.until(found)

    def values(self, name):
        return {entry.key: entry.value for entry in self.status(name).values}
