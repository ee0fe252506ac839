"""The report's figures, as functions from plain tables to Matplotlib figures."""

from solverbench_analysis.figures.anytime import convergence, time_to_target
from solverbench_analysis.figures.canvas import Plot
from solverbench_analysis.figures.distributions import box_plot, ecdf, transformed
from solverbench_analysis.figures.histograms import histogram
from solverbench_analysis.figures.instance_grids import dominance, trellis
from solverbench_analysis.figures.line_styles import LineStyle, palette
from solverbench_analysis.figures.profiles import cactus, data_profile, performance_profile
from solverbench_analysis.figures.race import race_eliminations
from solverbench_analysis.figures.ranking import bayesian_simplex, critical_difference, pairwise_matrix
from solverbench_analysis.figures.single_runs import boxes_over_time, cost_against_time, run_profiles
from solverbench_analysis.figures.tradeoffs import (
    quality_against_time,
    run_time_bars,
    scaling,
    scaling_by_class,
    scatter,
)

__all__ = [
    "LineStyle",
    "Plot",
    "bayesian_simplex",
    "box_plot",
    "boxes_over_time",
    "cactus",
    "convergence",
    "cost_against_time",
    "critical_difference",
    "data_profile",
    "dominance",
    "ecdf",
    "histogram",
    "pairwise_matrix",
    "palette",
    "performance_profile",
    "quality_against_time",
    "race_eliminations",
    "run_profiles",
    "run_time_bars",
    "scaling",
    "scaling_by_class",
    "scatter",
    "time_to_target",
    "transformed",
    "trellis",
]
