"""From scores to tests and a verdict."""

from solverbench_analysis.analysis.pipeline import analyze, compare

__all__ = ["analyze", "compare"]
