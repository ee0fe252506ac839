"""Function problems, and the harness that counts and records what an algorithm evaluates.

`catalogue` is for the node, and imports no NumPy. The rest runs in a cell.
"""
