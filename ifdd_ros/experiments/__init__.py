"""Offline work: training, scoring and comparing policies."""
