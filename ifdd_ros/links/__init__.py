"""One file a flight stack, both directions."""
