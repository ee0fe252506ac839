"""Read sets on this machine: making one from what the tracer saw, and checking that one still holds."""
