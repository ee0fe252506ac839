import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solverbench_analysis.errors import InputError
from solverbench_analysis.tables.instance_values import match_instances, read_features, read_instance_values


@pytest.mark.parametrize(
    "text",
    [
        "instance,best_known\nberlin52,7542\nfoo,12.5\n",
        "berlin52,7542\nfoo,12.5",
        "\ufeffBest tours\r\n\r\nName;Länge\r\n berlin52 ;7542\r\n;\r\nfoo;12,5\r\nTotal;7554,5\r\n",
        "# from TSPLIB\nberlin52   7542\nfoo\t12.5\n",
        "berlin52 : 7542 (EUC_2D)\nfoo: 12.5\n",
        "=opt=  berlin52  7542\n=best= foo 12.5\n=inf= bar\n",
        "size,Problem,LB,BKS\n52,berlin52,7000,7542\n3,foo,1,12.5\n4,open,1,\n",
        ",instance,length\n0,berlin52,7542\n1,foo,12.5\n2,foo,12.5\n",
    ],
)
def test_values_as_people_save_them(write, text):
    assert read_instance_values(write(text)) == {"berlin52": 7542, "foo": 12.5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,1\nb,2\na,3\n", 'rows 1 and 3 disagree about "a"'),
        ("instance,best\na,1\nb,soon\n", 'row 3, column "best": "soon" is not a finite number'),
        ("a280,about 7\nb,2\n", "row 1, column 2"),
        ("a : 1\nb : [2,3]\n", "row 2, column 2"),
        ("a;7.542\nb;21.282\n", "could be 7542 or 7.5420"),
        ("a,1\nb,2\nc,12,5\n", "row 3 has 3 cells"),
        ("instance,p,q\na,1,2\n", "choose one with --best-known-column"),
        ("instance,best\n", "no row with a name and a value"),
    ],
)
def test_doubtful_values_are_refused(write, text, message):
    with pytest.raises(InputError) as caught:
        read_instance_values(write(text))
    assert message in str(caught.value)


def test_features(write):
    text = "Instance;size;density;class\na;10;0,5;easy\nb;20;;hard\n"
    assert read_features(write(text)) == {
        "a": {"size": 10, "density": 0.5, "class": "easy"},
        "b": {"size": 20, "class": "hard"},
    }
    assert read_features(write("instance;class\na;very easy\n")) == {"a": {"class": "very easy"}}
    with pytest.raises(InputError, match='row 4, column "size"'):
        read_features(write("instance,size\na,1\nb,2\nc,big\n"))
    with pytest.raises(InputError, match="need a header"):
        read_features(write("a,1\nb,2\n"))


@pytest.mark.parametrize(
    ("names", "values", "matched"),
    [
        (["test/a280.tsp.gz", "other"], {"a280": 1}, {"test/a280.tsp.gz": 1}),
        (["kroA100"], {"C:\\tsp\\KROA100.TSP": 1}, {"kroA100": 1}),
        (["a.tsp", "A.tsp"], {"a": 1, "A": 2}, {"a.tsp": 1, "A.tsp": 2}),
        (["scp4.1", "scp4.2"], {"scp4.1.txt": 1}, {"scp4.1": 1}),
        (["d/s1/a.cnf", "d/s2/a.cnf"], {"s1/a": 1, "s2/a": 2}, {"d/s1/a.cnf": 1, "d/s2/a.cnf": 2}),
        (["s1/a", "s2/a"], {"s1/a": 1}, {"s1/a": 1}),
        (["g.easy.cnf", "g.hard.cnf"], {"g.hard": 2}, {"g.hard.cnf": 2}),
    ],
)
def test_matching(names, values, matched):
    assert match_instances(names, values) == matched


@pytest.mark.parametrize(("names", "values"), [(["s1/a", "s2/a"], {"a": 1}), (["a"], {"s1/a": 1, "s2/a": 2})])
def test_an_ambiguous_match_is_refused(names, values):
    with pytest.raises(InputError, match="s1/a, s2/a"):
        match_instances(names, values)


@given(st.dictionaries(st.text("abAB1_", min_size=1, max_size=4), st.integers()))
def test_folders_and_extensions_change_no_match(values):
    expected = {f"set/{name}.tsp": value for name, value in values.items()}
    assert match_instances(expected, values) == expected


def test_the_campaign_loader_need_not_import_pandas():
    code = "import sys, solverbench_analysis.tables.instance_values; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
