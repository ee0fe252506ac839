"""Starting workers as Slurm jobs when cells wait for them, and letting them go."""
