"""What is compared: the catalogue of metrics and their formulas."""

from solverbench_analysis.metrics.catalogue import BUILTIN

__all__ = ["BUILTIN"]
