import dataclasses

import pytest

from solverbench_worker.errors import SetupError
from solverbench_worker.records.job import Reading


@pytest.fixture
def inheriting(monkeypatch):
    def make(program, value):
        monkeypatch.setenv("SEAT", value)
        return dataclasses.replace(program, inherit_env=("SEAT",))

    return make


@pytest.mark.parametrize("value", ["hunter2-key", "hunter2\nhunter2-second", 'hunter2 "é"', "83920174"])
def test_a_value_is_in_no_stored_byte_and_no_detail(bench, inheriting, value):
    script = 'echo "using $SEAT"; echo "no seat for $SEAT" >&2; exit 3'
    execution, result = bench.run(inheriting(bench.shell(script, "{word}"), value), params={"word": value})
    assert value[:7] not in repr(execution) + result.detail
    assert "no seat for ***" in execution.stderr_text


def test_a_value_is_masked_inside_a_url(bench, inheriting):
    script = "echo 'cannot reach /seat?key=hunter2%2B%2F%3D' >&2; exit 3"
    execution, result = bench.run(
        inheriting(bench.command("sh", "s.sh", files={"s.sh": script}), "hunter2+/=")
    )
    assert "key=***" in result.detail and "hunter2" not in repr(execution)


def test_a_function_s_error_and_solution_are_masked(bench, inheriting):
    source = """
        import os
        def solve(report):
            report(1, {"by": os.environ["SEAT"]})
            raise ValueError("x" * 278 + os.environ["SEAT"])
    """
    execution, result = bench.run(inheriting(bench.python(source), "hunter2-is-a-long-key"))
    assert "hunter2" not in repr(execution) + result.detail


def test_a_failed_import_is_masked(bench, inheriting):
    with pytest.raises(SetupError, match=r"ValueError: \*{11}$"):
        bench.run(inheriting(bench.python("import os\nraise ValueError(os.environ['SEAT'])"), "hunter2-key"))


@pytest.mark.parametrize("value", ["1", "0.25", "1000", "12345678"])
def test_a_value_that_is_the_result_stays_the_result(bench, inheriting, value):
    _, result = bench.run(inheriting(bench.shell("echo $SEAT"), value))
    assert result.objective == float(value)


def test_only_the_line_that_gives_the_result_is_spared(bench, inheriting):
    program = inheriting(bench.shell('echo "key $SEAT"; echo "cost $SEAT"; echo "key $SEAT"'), "12345678")
    execution, result = bench.run(program, reading=Reading("minimize", {"objective": r"cost (\d+)"}))
    assert result.objective == 12345678
    assert execution.stdout_text == "key ********\ncost 12345678\nkey ********\n"


def test_the_validator_sees_the_solution_as_it_was_and_its_words_are_masked(bench, inheriting):
    job = bench.job(inheriting(bench.shell('echo $SEAT > "$1"; echo 1', "{solution}"), "hunter2-key"))
    execution, result = bench.run(job.program)
    assert execution.solution == b"***********\n"
    accepts = bench.shell("grep -q hunter2 $1", "{solution}")
    assert bench.slot.validate(accepts, job, execution, result).status == "ok"
    rejects = bench.shell("cat $1 >&2; exit 1", "{solution}")
    assert bench.slot.validate(rejects, job, execution, result).detail.endswith("***********")
