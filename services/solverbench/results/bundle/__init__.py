"""A campaign and its results as one archive, and what can be done with one."""
