"""Writing a run to a bag, from a child process."""
