"""Quality indicators of fronts, and the references that they are measured against."""
