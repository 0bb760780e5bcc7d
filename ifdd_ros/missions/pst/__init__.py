"""Persistent Search and Track, the 2013 paper's mission."""
