"""The papers' figures and claims, run again."""
