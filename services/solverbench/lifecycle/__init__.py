"""A campaign from submission to its end, and whether its claim is confirmatory."""
