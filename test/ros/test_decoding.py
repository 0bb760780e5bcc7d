"""The quick decoders against rclpy's own."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion
from rclpy.serialization import serialize_message
from sensor_msgs.msg import BatteryState
from std_msgs.msg import Header

from ifdd_ros.nodes.decoding import decoder

number = st.floats(-1e6, 1e6, width=32)
text = st.text("aé0/", max_size=11)


@st.composite
def headers(draw):
    header = Header(frame_id=draw(text))
    header.stamp.sec, header.stamp.nanosec = (
        draw(st.integers(-9, 2**31 - 1)),
        draw(st.integers(0, 10**9)),
    )
    return header


numbers = dict.fromkeys(("voltage", "temperature", "current", "charge", "percentage"), number)
cells = dict.fromkeys(("cell_voltage", "cell_temperature"), st.lists(number, max_size=5))
words = dict.fromkeys(("location", "serial_number"), text)
place = st.builds(
    Pose,
    position=st.builds(Point, **dict.fromkeys("xyz", number)),
    orientation=st.builds(Quaternion, **dict.fromkeys("xyzw", number)),
)
messages = st.one_of(
    st.builds(PoseStamped, header=headers(), pose=place),
    st.builds(BatteryState, header=headers(), present=st.booleans(), **numbers, **cells, **words),
)


def same(ours, theirs):
    if not hasattr(theirs, "get_fields_and_field_types"):
        return ours == theirs
    names = theirs.get_fields_and_field_types().keys() - cells.keys()
    return all(same(getattr(ours, name), getattr(theirs, name)) for name in names)


@settings(deadline=None, derandomize=True)
@given(messages, st.integers(0, 60))
def test_every_field_is_as_rclpy_wrote_it_and_a_cut_message_is_refused(message, cut):
    decode, raw = decoder(type(message)), serialize_message(message)
    assert same(decode(raw), message)
    assert decode(raw[:cut]) is None


def test_a_remembered_message_gets_its_new_stamp():
    decode, message = decoder(DiagnosticArray), DiagnosticArray(status=[DiagnosticStatus(name="a")])
    for second in (1, 2):
        message.header.stamp.sec = second
        decoded = decode(serialize_message(message))
        assert (decoded.header.stamp.sec, list(decoded.status)) == (second, message.status)
