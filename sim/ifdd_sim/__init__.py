"""The domains' chance and physics. No ROS."""
