"""The points of the grids that `ifdd-ros reproduce --search` chooses, in the order of `grid_of`."""

CHOSEN: dict[str, str] = {}
