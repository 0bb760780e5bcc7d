"""Representations: from a state to its active features."""
