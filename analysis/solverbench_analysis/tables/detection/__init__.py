"""Proposes what a layout leaves unsaid. `readings` tries each proposal, and uses one only if it alone fits."""
