import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from solverbench.cli.main import main

TABLE = "instance,ils,sa,paper\n" + "".join(f"i{n},{100 + n},{101 + 2 * n},{99 + n}\n" for n in range(10))


@pytest.fixture
def table(tmp_path):
    (tmp_path / "results.csv").write_text(TABLE)
    return str(tmp_path / "results.csv")


def analyze(*arguments):
    return CliRunner().invoke(main, ["analyze", *arguments], catch_exceptions=False)


def test_json_goes_to_stdout_and_the_reading_to_stderr(table):
    result = analyze(table, "--minimize", "--control", "ILS", "--quoted", "paper", "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["direction"], report["n_instances"]) == (0, "minimize", 10)
    assert report["average_ranks"] == {"ils": 1, "sa": 2}
    [pair] = report["pairs"]
    assert (pair["a"], pair["wins"], pair["p_value"]) == ("ils", 10, pytest.approx(2 / 2**10))
    assert report["verdict"]["supported"] is True
    assert (
        "Layout: --algorithm @header --instance instance" in result.stderr
        and "lower is better" in result.stderr
    )


@pytest.mark.parametrize(
    "options", [["--maximize"], ["--minimize", "--alpha", "0.001"], ["--minimize", "--alternative", "worse"]]
)
def test_the_protocol_decides_the_verdict_and_any_verdict_is_a_success(table, options):
    result = analyze(table, "--only", "ils,sa", "--control", "ils", "--json", *options)
    assert (result.exit_code, json.loads(result.stdout)["verdict"]["supported"]) == (0, False)


def test_the_summary_uses_display_names(table):
    assert "Annealing" in analyze(table, "--minimise", "--name", "sa=Annealing", "--order", "sa,ils").stdout


def test_json_alone_draws_and_writes_nothing(table, tmp_path):
    code = (
        "import sys; from solverbench.cli.main import main; main(standalone_mode=False); "
        "sys.exit('matplotlib' in sys.modules)"
    )
    command = [sys.executable, "-c", code, "analyze", table, "--minimize", "--json"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0
    assert [path.name for path in tmp_path.iterdir()] == ["results.csv"]


def test_the_report_is_written_and_its_runs_give_the_same_result(table, tmp_path):
    out = tmp_path / "out"
    printed = json.loads(analyze(table, "--minimize", "--only", "ils,sa", "--json", "--out", str(out)).stdout)
    assert json.loads((out / "report.json").read_text()) == printed
    assert (out / "report.html").is_file()
    assert json.loads(analyze(str(out), "--minimize", "--json").stdout)["pairs"] == printed["pairs"]


@pytest.mark.parametrize("name", ["runs.csv", "tables/scores.csv"])
def test_the_report_never_replaces_its_own_input(tmp_path, name):
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(TABLE)
    for given in (path, path.parent):
        assert analyze(str(given), "--minimize", "--out", str(tmp_path)).exit_code == 2
    assert path.read_text() == TABLE


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "add --minimize or --maximize"),
        (["--minimize", "--maximize"], "exclude each other"),
        (["--minimize", "--control", "tabu"], '--control: there is no algorithm "tabu"; choose from ils, sa'),
        (["--minimize", "--control", "ils", "--quoted", "ils"], '--control: "ils" is quoted'),
        (["--minimize", "--metric", "zemel"], "--best-known:"),
        (["--minimize", "--sheet", "mean"], "--sheet is for workbooks"),
        (["--minimize", "--name", "sa"], "is not ALGORITHM=TEXT"),
        (["--cutoff", "nan"], "not a finite number"),
        (["--cutoff", "0"], "--cutoff"),
    ],
)
def test_bad_input_is_a_message_and_status_2(table, options, message):
    result = analyze(table, *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
