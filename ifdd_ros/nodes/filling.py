"""Publishing plain objects as ROS messages."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile

from ifdd_ros.errors import InputError
from ifdd_ros.nodes.runtime import message_type


def fill(message: Any, fields: SimpleNamespace) -> Any:
    """Set the message's fields. rclpy corrupts an int in a float field, so those are cast."""
    for name, value in vars(fields).items():
        kind = type(value)
        if kind is SimpleNamespace:
            fill(getattr(message, name), value)
        elif kind is list and (not value or type(value[0]) is SimpleNamespace):
            items = getattr(message, name)
            del items[len(value) :]
            while len(items) < len(value):
                sequence = message.get_fields_and_field_types()[name]  # sequence<package/Type>
                items.append(message_type(sequence[len("sequence<") : -1])())
            for item, its_fields in zip(items, value, strict=True):
                fill(item, its_fields)
        elif kind is int and type(getattr(message, name)) is float:
            setattr(message, name, float(value))
        else:
            setattr(message, name, value)
    return message


def versioned(topic: str, kind: Any) -> str:
    """PX4 ends a topic's name with the version of its message, from version 1 on."""
    version = getattr(kind, "MESSAGE_VERSION", 0)
    return f"{topic}_v{version}" if version and not topic.endswith(f"_v{version}") else topic


def publisher(
    node: Node, topic: str, type_name: str, qos: QoSProfile
) -> Callable[[SimpleNamespace], None]:
    kind = message_type(type_name)
    try:
        publish = node.create_publisher(kind, versioned(topic, kind), qos).publish
    except Exception as error:  # rclpy has a class for each way to spell a name wrong
        raise InputError(f"topic {topic}: {error}") from None
    message = kind()
    return lambda fields: publish(fill(message, fields))
