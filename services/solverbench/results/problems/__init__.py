"""The fronts and points of runs on function problems."""
