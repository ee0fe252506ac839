"""Run, race and compare optimisation algorithms from one campaign file."""

__version__ = "0.2.0"
