"""Recording missions, and reading them back from any flight log with no ROS installed."""
