"""Moved."""

from ifdd_ros.recording.recorder import Recorder as Recorder
