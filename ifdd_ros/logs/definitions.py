"""Moved."""

from ifdd_ros.recording.definitions import type_name_of as type_name_of
