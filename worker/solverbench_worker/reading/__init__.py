"""From an execution to a result: patterns, presets, trajectories and fronts."""
