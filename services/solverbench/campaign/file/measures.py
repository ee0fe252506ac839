"""Whether a campaign says enough to compute its `report.measures`."""

from solverbench.campaign.plan import Plan
from solverbench.errors import InputError
from solverbench_analysis.errors import InputError as AnalysisInputError
from solverbench_analysis.metrics.catalogue import REPORTED
from solverbench_analysis.metrics.measures import measure_protocol, resolve_measure
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.wording import comma_list


def check_measures(plan: Plan, declared: Metric) -> None:
    """A name that is not built in may be anything that a solver reports, which only its runs can tell."""
    names = plan.report.measures
    for name in names:
        if not name.strip():
            raise InputError("report.measures: a name is empty")
        if names.count(name) > 1:
            raise InputError(f'report.measures: "{name}" is listed twice')
        try:
            metric = resolve_measure(measure_protocol(name, plan.protocol()), declared)
        except AnalysisInputError as error:
            raise InputError(f"report.measures: {error}") from None
        tested = (one for one in plan.instances if one.phase == "test")
        lacking = sorted(one.name for one in tested if one.best_known is None)
        if metric.needs_best_known and lacking:
            raise InputError(
                f'report.measures: "{name}" needs instances.best_known, which has no value for '
                f'{comma_list(lacking, 5)}; for a value that the solvers report, write "{REPORTED}{name}"'
            )
