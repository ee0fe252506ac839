"""A claim is supported by how the algorithms did, and by nothing else."""

import tempfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import solverbench
from solverbench_analysis import analyze, read_study
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.tables import TableOptions
from support.campaigns import Project

# Answers instance + handicap, unless `trouble` ends it first. $made counts this algorithm's runs.
SOLVER = """#!/bin/sh
read value < "$1"
echo >> "$CALLS"
made=$(wc -l < "$CALLS")
{trouble}
echo $((value + {handicap})) | tee "$2"
echo {name} >> "$2"
"""
SYMPTOMS = ("exit 1", "exit 0", "kill -SEGV $$", "exec no-such-interpreter", "exec sleep 30")
VALIDATOR_BUGS = ("{}[0]", "None + 1", "__import__('os').abort()")
SEEDED = settings(derandomize=True, max_examples=4, deadline=None, suppress_health_check=list(HealthCheck))


def campaign(folder, instances, order, trouble="", handicap=0):
    project = Project(folder, test=instances)
    for name, its_trouble, its_handicap in (("a", "", 0), ("b", trouble, handicap)):
        script = SOLVER.format(trouble=its_trouble, handicap=its_handicap, name=name)
        project.write(f"{name}.sh", script, executable=True)
        env = {"CALLS": str(project.write(f"log/{name}", ""))}
        project.spec["algorithms"][name] = {
            "command": f"./{name}.sh {{instance}} {{solution}}",
            "env": env,
            "ignore": [env["CALLS"]],
        }
    project.spec["seed"] = order
    return project


def is_supported(project):
    """Whether the campaign ends in a supported claim. It may stop instead."""
    try:
        results = solverbench.run(project.save(), slots=1, store=project.folder / "store")
    except solverbench.SolverbenchError as error:
        assert not isinstance(error, solverbench.InputError) and "no algorithm" in str(error)
        return False
    return results.analysis.verdict.supported


@settings(SEEDED, max_examples=8)
@given(st.sampled_from(SYMPTOMS), st.sampled_from([0, 0, 1, 2, 7]), st.booleans(), st.integers(0, 99))
def test_a_set_up_that_is_broken_or_breaks_supports_no_claim(symptom, good_runs, stop_early, order):
    with tempfile.TemporaryDirectory() as folder:
        project = campaign(folder, 8, order, trouble=f'[ "$made" -le {good_runs} ] || {symptom}')
        project.spec |= {"stop_early": stop_early, "limits": {"time": 0.3 if "sleep" in symptom else 60}}
        assert not is_supported(project)


@SEEDED
@given(st.sampled_from(VALIDATOR_BUGS), st.integers(0, 99))
def test_a_bug_that_only_one_algorithms_solutions_reach_supports_no_claim(bug, order):
    with tempfile.TemporaryDirectory() as folder:
        project = campaign(folder, 8, order)
        project.write("judge.py", f"def check(solution):\n    return 'a' in solution or {bug}\n")
        project.spec["validator"] = {"python": "judge:check"}
        assert not is_supported(project)


@pytest.mark.parametrize(("known", "supported"), [("a", False), ("a\\|105", True)])
def test_a_rival_whose_every_solution_is_rejected_supports_no_claim(tmp_path, known, supported):
    project = campaign(tmp_path, 8, 0, handicap=5)
    project.spec["validator"] = {"command": ["grep", "-qx", known, "{solution}"]}
    assert is_supported(project) is supported


@pytest.mark.parametrize("harm", ['echo 0 > "$other"', 'rm "$other"'])
def test_a_solver_cannot_alter_the_other_instances(tmp_path, harm):
    others = f'for other in {tmp_path}/test/*; do [ "${{other##*/}}" = "${{1##*/}}" ] || {harm}; done'
    project = campaign(tmp_path, 2, 0, trouble=others)
    before = {file: file.read_text() for file in (tmp_path / "test").iterdir()}
    with pytest.raises(solverbench.SolverbenchError, match="or another instance"):
        solverbench.run(project.save(), slots=1, store=tmp_path / "store")
    assert len(before) == 2 and all(file.read_text() == text for file, text in before.items())


@SEEDED
@given(st.sets(st.integers(1, 8), min_size=1, max_size=7), st.sampled_from(SYMPTOMS[:3]), st.integers(0, 99))
def test_a_true_winner_is_supported_against_a_rival_that_truly_crashes(crashing, symptom, order):
    hard = "|".join(str(100 * number) for number in sorted(crashing))
    with tempfile.TemporaryDirectory() as folder:
        project = campaign(folder, 8, order, trouble=f"case $value in {hard}) {symptom};; esac", handicap=5)
        assert is_supported(project)


@pytest.mark.parametrize(("variants", "supported"), [([1], False), ([0, 1], True)])
def test_no_view_of_a_campaign_supports_a_claim_against_an_algorithm_with_no_sound_run(
    tmp_path, variants, supported
):
    project = campaign(tmp_path, 8, 0, trouble='[ "$3" = 0 ] || exit 1', handicap=5)
    project.spec["algorithms"]["b"]["command"] += " {x}"
    project.spec["algorithms"]["b"]["grid"] = {"x": variants}
    project.spec["stop_early"] = False
    project.run("--slots", 1)
    project.invoke("export", "--out", "bundle.zip")
    project.invoke("report", "bundle.zip", "--out", "bundled", "--no-figures")
    study = read_study(tmp_path / "out/runs.csv", TableOptions(direction="minimize"), Protocol(control="a"))
    verdicts = [project.report(out)["verdict"] for out in ("out", "bundled")]
    for verdict in (*verdicts, vars(analyze(study).verdict)):
        assert verdict["supported"] is supported and ("no sound run" in verdict["text"]) != supported
