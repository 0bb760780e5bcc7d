"""Readings to commands, with no ROS: time is an argument."""
