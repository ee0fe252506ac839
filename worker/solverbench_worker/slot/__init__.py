"""A slot runs one job at a time, through a supervisor, and has its solution validated."""
