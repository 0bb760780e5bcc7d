"""The papers' mathematics, written once and compiled where Numba is present."""
