"""One HTML page about a mission that was flown, or about a policy."""
