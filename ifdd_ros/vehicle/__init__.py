"""One aircraft: its readings, its estimate, its flight phase and its guidance."""
