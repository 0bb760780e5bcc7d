"""Rescue: a medic and a relay on a graph."""
