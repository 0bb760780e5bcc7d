"""The policy server with no ROS in it: clocks, storage, diagnostics and preflight."""
