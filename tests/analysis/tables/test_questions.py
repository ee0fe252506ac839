"""Tables that a guess would misread. Each is asked about, and the answer gives the right reading."""

import pytest

from solverbench_analysis.protocol import Protocol
from solverbench_analysis.tables import LayoutNeeded, TableOptions, read_study

COSTS = {"berlin": 11.3, "eil": 25.1, "kro": 17.9, "pcb": 42.4, "rat": 33.6, "ts": 58.2}


def table(header, row, footer=""):
    """In `row`, {i} is the instance, {n} its number, and {a} and {b} are two results."""
    rows = (row.format(i=i, n=n, a=a, b=a + 1) for n, (i, a) in enumerate(COSTS.items(), 1))
    return "\n".join([header, *rows, footer])


@pytest.fixture
def offered(write):
    """The algorithms and the number of instances of each reading that is offered."""

    def offered(source, protocol=None, **options):
        path = write(source) if isinstance(source, str) else source
        with pytest.raises(LayoutNeeded) as caught:
            read_study(path, TableOptions(direction="minimize", **options), protocol)
        protocols = [read_study(path, choice).protocol for choice in caught.value.choices]
        return [(protocol.algorithms, len(protocol.instances)) for protocol in protocols]

    return offered


@pytest.mark.parametrize(
    "text",
    [
        table("instance,depots,A,B", "{i},{n},{a},{b}"),
        table("instance,capacity,A,B", "{i},{n}0,90{n},91{n}"),
        table("instance,A,B,p-value", "{i},{a},{b},0.0{n}"),
        table("instance,A,B,C", "{i},{a},{b},-"),
        table("instance,A,C,B", "{i},{a},unsupported,{b}"),
        table("f,A,B", "{i},{a} ± 1,{b} ± 2", "Better,3,2\n≈,2,3\n"),
        table("f,A,B", "F{n},{a},{b}", "SGM,25.2,27.1\nPAR10,31.5,33\n"),
        table("f,A,B", "{i},{a},{b}", "Gesamt,188.5,194.5\n"),
    ],
)
def test_a_column_or_a_last_row_that_is_unlike_the_rest(offered, text):
    assert offered(text) == [(("A", "B"), 6)]


@pytest.mark.parametrize(
    "header", ["instance,NSGA-II,NSGA-III,SPEA2,IBEA", "instance,exact,ILS,SA,SA_hot", "map,A,B,C,D"]
)
def test_a_clean_table_is_not_asked_about(read, header):
    study = read(table(header, "{i},{n}0,{n}0.5,{n}1.5,{n}000"))
    assert study.protocol.algorithms == tuple(header.split(",")[1:])


def test_counts_of_wins_may_have_a_gap(read):
    assert len(read(table("f,A,B", "{i},{a},{b}", "w/t/l,1/2/3,-\n")).protocol.instances) == 6


@pytest.mark.parametrize(
    "text",
    [
        table("Method,A,B", "{i},{a},{b}"),
        table("model,engine,cost", "{i},A,{a}\n{i},B,{b}"),
        f",{','.join(COSTS)}\nA,1,2,3,4,5,6\nB,2,3,4,5,6,8\n",
    ],
)
def test_a_name_alone_does_not_give_more_algorithms_than_instances(offered, text):
    assert sorted(offered(text)) == [(("A", "B"), 6), (tuple(COSTS), 2)]


@pytest.mark.parametrize("control", [None, "A"])
def test_headings_that_extend_others(offered, control):
    text = table("instance,A,A_var,B,B_var", "{i},{a},0.1,{b},0.2")
    assert offered(text, Protocol(control=control)) == [(("A", "A_var", "B", "B_var"), 6), (("A", "B"), 6)]


def test_files_with_unusual_measures_are_offered_as_algorithms(write, read):
    paths = [write(table("instance,length,effort", "{i},{a},{n}.5"), f"{name}.csv") for name in "AB"]
    with pytest.raises(LayoutNeeded, match="--algorithm @file"):
        read(paths)
    assert read(paths, metric="length").protocol.algorithms == ("A", "B")


@pytest.mark.parametrize("third", ["bks", "Average"])
def test_a_file_that_is_no_algorithms(offered, write, read, third):
    paths = [write(table("instance,cost", "{i},{a}"), f"{name}.csv") for name in ("A", "B", third)]
    assert offered(paths) == [(("A", "B"), 6)]
    assert read(paths, algorithm="@file").protocol.algorithms == ("A", "B", third)


@pytest.mark.parametrize(
    "header",
    [",Length,,Effort,\ninstance,GD,Adam,GD,Adam", ",GD,,Adam,\ninstance,Length,Effort,Length,Effort"],
)
def test_the_metric_shows_which_header_row_names_measures(read, header):
    study = read(table(header, "{i},{a},{b},{a},{b}"), metric="Length")
    assert study.protocol.algorithms == ("GD", "Adam")


def test_the_metric_shows_which_column_names_measures(read):
    study = read(table("function,stat,A,B", "{i},Ave,{a},{b}\n{i},Stdv,1,2"), metric="Ave")
    assert study.runs.Ave.tolist()[:2] == [11.3, 12.3]


@pytest.mark.parametrize(
    ("headings", "good", "bad", "solved"),
    [
        ("status,exit_code", "done,0", "done,139", ("0",)),
        ("timeout,rc", "0,0", "0,1", ("0",)),
        ("status,check", "ok,correct", "ok,wrong", ("correct",)),
        ("ret", "0", "{n}", ("0",)),
        ("error", "0", "1", ("0",)),
        ("signal", "", "SIGILL", ()),
    ],
)
def test_failures_in_a_column_that_is_not_the_status(read, refusal, headings, good, bad, solved):
    text = table(f"instance,solver,time,{headings}", f"{{i}},A,{{a}},{good}\n{{i}},B,{{n}}.5,{bad}")
    assert f'add --status "{headings}"' in refusal(text, metric="time", cutoff=100)
    runs = read(text, metric="time", cutoff=100, status=headings, solved=solved).runs
    assert (runs.status == "ok").tolist() == [True, False] * 6


def test_exit_codes_that_agree_with_the_status_and_plain_counts_are_not_asked_about(read):
    rows = "{i},A,{a},SAT,10,{n}\n{i},B,{b},UNSAT,20,1{n}\n{i},C,1,crash,139,0"
    runs = read(table("instance,solver,time,status,exit_code,restarts", rows), cutoff=100).runs
    assert runs.status.tolist()[:3] == ["ok", "ok", "crash"]


@pytest.mark.parametrize(("good", "bad"), [("0", "1"), ("no", "yes")])
def test_a_flag_of_unknown_meaning_is_not_guessed(refusal, good, bad):
    text = table("instance,solver,time,aborted", f"{{i}},A,{{a}},{good}\n{{i}},B,0.1,{bad}")
    assert "list the successes with --solved" in refusal(text, cutoff=100, status="aborted")


def test_the_column_of_a_gap_is_not_chosen_among_several(refusal):
    long = table("instance,solver,score,cost,bks", "{i},A,1.5,{a},{a}\n{i},B,0.5,{b},{a}")
    assert "--value, from score, cost" in refusal(long, metric="gap")
    wide = table("instance,old BKS,new BKS,A,B", "{i},10.5,9.5,{a},{b}")
    assert "choose with --best-known-column" in refusal(wide, metric="gap")


def test_one_files_time_limit_is_not_applied_to_another(read, refusal, write):
    paths = [
        write(table(f"---\nsuccess: c\nmaxtime: {s}\n---", "{i} c {a}"), f"s{s}.table") for s in (30, 100)
    ]
    assert "(30 s, 100 s); give --cutoff" in refusal(paths)
    assert read(paths, cutoff=20).protocol.cutoff == 20
