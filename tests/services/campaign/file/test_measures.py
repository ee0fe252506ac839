import pytest

from solverbench.campaign.file.load import load_campaign
from solverbench.errors import InputError
from support.campaigns import Project


def test_measures_change_nothing_of_a_plan_but_its_report(tmp_path):
    project = Project(tmp_path)
    before = load_campaign(project.save()).plan
    project.spec["report"] = {"measures": ["objective", "cpu_time", "nodes", "reported.gap"]}
    after = load_campaign(project.save()).plan
    assert after.hash == before.hash
    assert after.model_dump(exclude={"report", "source"}) == before.model_dump(exclude={"report", "source"})


@pytest.mark.parametrize(
    ("measures", "message"),
    [
        (["gap"], 'needs instances.best_known, which has no value for i0.*write "reported.gap"'),
        (["nodes", "nodes"], "listed twice"),
        (["igd"], "only where it is the metric"),
        (["ert"], "limits.evaluations"),
    ],
)
def test_a_measure_that_cannot_be_computed_is_refused_before_any_run(tmp_path, measures, message):
    project = Project(tmp_path)
    project.spec["report"] = {"measures": measures}
    with pytest.raises(InputError, match=f"report.measures: .*{message}"):
        load_campaign(project.save())
