"""Tables with the headings and extra rows that people add. A misreading here would pass unnoticed."""

import pytest
import xlsxwriter

from solverbench_analysis.analysis.pipeline import analyze

WIDE = "instance,A,B\np,1,2\nq,3,4\n"
CELLS = {("A", "p"): 1, ("B", "p"): 2, ("A", "q"): 3, ("B", "q"): 4}


def means(study):
    return analyze(study).summary["mean"].to_dict()


@pytest.mark.parametrize(
    ("heading", "good", "bad"),
    [
        ("exit_code", "0", "139"),
        ("returncode", "10", "-11"),
        ("error", "", "index out of range"),
        ("solution_found", "True", "False"),
        ("is_success", "1", "0"),
        ("memout", "0", "1"),
        ("solved", "WAHR", "FALSCH"),
        ("how it went", "ok", "crash"),
        ("notes", "", "segfault"),
        ("status", "Optimal solution", "SIGSEGV"),
    ],
)
def test_a_quick_failure_is_not_a_fast_run(read, heading, good, bad):
    table = f"solver,instance,{heading},time\nA,p,{good},5\nB,p,{bad},0.01\n"
    assert means(read(table, cutoff=10)) == {"A": 5, "B": 100}


def test_an_exit_code_that_could_be_an_answer_is_refused(read, refusal):
    table = "solver,instance,exit code,timed out,time\nA,p,0,no,5\nB,p,1,no,1\n"
    assert 'row 3, column "exit code": "1" could be' in refusal(table, cutoff=10)
    assert means(read(table, cutoff=10, solved=("0",))) == {"A": 5, "B": 100}
    assert means(read(table, cutoff=10, ignore=("exit code",))) == {"A": 5, "B": 1}


def test_the_cutoff_applies_to_a_time_of_any_name_but_not_to_an_objective(read):
    assert means(read("solver,model,time_to_best\nA,p,5\nB,p,12\n", cutoff=10)) == {"A": 5, "B": 100}
    table = "solver,instance,flow_time,time\nA,p,5,1\nB,p,12,1\n"
    assert means(read(table, cutoff=10, metric="flow_time")) == {"A": 5, "B": 12}


def test_units_in_the_headings_of_a_wide_table(read, refusal):
    assert means(read("instance,A (ms),B (s)\np,5000,6\n", cutoff=10)) == {"A (ms)": 5, "B (s)": 6}
    assert "5000 is beyond the cutoff of 10 s" in refusal("instance,A,B\np,5000,6000\n", cutoff=10)


def test_per_cent_under_a_heading_in_per_cent(read):
    assert means(read("solver,instance,gap (%)\nA,p,5%\nB,p,6\n")) == {"A": 5, "B": 6}


@pytest.mark.parametrize(
    "table",
    [
        WIDE + "Mean,2,3\nMin,1,2\nMax,3,4\n",
        WIDE + "Average gap (%),2,3\nSolved,2,2\n",
        "instance,|V|,num_edges,Best known sol.,A,B,Difference\np,10,45,1,1,2,1\nq,20,99,2,3,4,1\n",
        "solver,instance_file,objective\nA,p,1\nA,q,3\nA,Average,2\nB,p,2\nB,q,4\nB,Average,3\n",
        "solver,map,run,objective\nA,p,1,1\nA,q,1,3\nB,p,1,2\nB,q,1,4\nB,q,mean,4\n",
    ],
)
def test_summaries_and_descriptions_are_neither_instances_nor_algorithms(read, cells, table):
    assert cells(read(table)) == CELLS


def test_a_function_may_be_named_like_a_summary(read):
    assert read(WIDE + "sum_squares,5,6\n").protocol.instances == ("p", "q", "sum_squares")


@pytest.mark.parametrize(("heading", "steps"), [("iter", ("10", "100")), ("seed,iteration", ("1,1", "1,2"))])
def test_the_course_of_a_run_is_not_averaged_as_if_it_were_seeds(refusal, heading, steps):
    rows = "".join(f"{a},{p},{step},{9 - i}\n" for a in "AB" for p in "pq" for i, step in enumerate(steps))
    assert 'they differ in "iter' in refusal(f"solver,instance,{heading},cost\n{rows}")


def test_messages_name_the_cell_at_fault(refusal):
    assert "as 4.5, add --leading-number" in refusal("instance,A,B\np,1.5,2.5\nq,3.5,4.5 ± 0.2\n")
    assert 'after "caf"' in refusal("instance;A;B\r\np;1;2\r\ncafé;3;4\r\n".encode("cp1252"))


def test_the_sheet_is_the_one_with_numbers_or_with_the_name_of_the_metric(read, tmp_path):
    def book(*sheets):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx") as workbook:
            for name, value in sheets:
                sheet = workbook.add_worksheet(name)
                sheet.write_row(0, 0, ["instance", "A", "B"])
                sheet.write_row(1, 0, ["p", value, value])
        return tmp_path / "book.xlsx"

    assert means(read(book(("notes", "by hand"), ("results", 1)))) == {"A": 1, "B": 1}
    assert means(read(book(("best", 1), ("worst", 7)), metric="worst")) == {"A": 7, "B": 7}


def test_a_single_algorithm_gets_a_quick_look(read):
    assert analyze(read("solver,instance,cost\nA,p,1\nA,q,3\n")).quick_look
