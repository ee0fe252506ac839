import random

import pytest

from solverbench_analysis.errors import InputError
from solverbench_analysis.spaces.parameters_file import read_parameters

FILE = """\
# name  switch  type  values
deep    "--deep "  i,log (1, "2 * width") | mode %in% c("a,b", "#")   # names later ones
mode    "--mode="  c     ("a,b", "#", plain)
width   "-w"       i     (1, 9)
flags   ""         c     ("", "-x -y")
size    "--size "  o     (1.10, 2)
rate    "--rate "  r     (-1, 1e0)

[forbidden]
width == 5   # why not
[global]
digits = 1
"""


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "parameters.txt").write_bytes(text.encode(encoding))
    return read_parameters(tmp_path / "parameters.txt")


@pytest.mark.parametrize(
    ("name", "parameters", "conditional"),
    [
        ("acotsp/parameters-acotsp.txt", 11, 5),
        ("moaco/parameters.txt", 16, 5),
        ("spear/parameters-cat.txt", 26, 9),
        ("spear/parameters-mixed.txt", 26, 9),
    ],
)
def test_iraces_own_examples_are_read_as_they_are(public, name, parameters, conditional):
    space, rng = read_parameters(public / "irace" / name), random.Random(0)
    samples = [space.sample(rng) for _ in range(200)]
    counts = [sum(name in sample for sample in samples) for name in space.names]
    assert len(counts) == parameters and min(counts) > 0
    assert sum(count < 200 for count in counts) == conditional


def test_values_reach_the_command_as_irace_passes_them(tmp_path):
    space = read(tmp_path, FILE)
    given = {"deep": 6, "mode": "a,b", "width": 3, "flags": "-x -y", "size": 1.1, "rate": 1}
    assert space.switches(space.configuration(given, "here")) == [
        *("--deep", "6", "--mode=a,b", "-w3", "-x", "-y", "--size", "1.10", "--rate", "1")
    ]
    samples = [space.sample(random.Random(seed)) for seed in range(100)]
    assert all(s["width"] != 5 and s["rate"] == round(s["rate"], 1) for s in samples)
    assert all(s["deep"] <= 2 * s["width"] if s["mode"] != "plain" else "deep" not in s for s in samples)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    untidy = FILE.replace("\n", " \r\n\r\n").replace("  ", "\t").replace("[global]", "[Global]")
    assert read(tmp_path, untidy, "utf-8-sig").to_json() == read(tmp_path, FILE).to_json()
    with pytest.raises(InputError, match="save the file as UTF-8"):
        read(tmp_path, FILE, "utf-16")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('a "" c (1, 2) | b == 1\nb "" c (1, 2) | a == 1', ":1: a: .*cycle: a depends on b depends on a"),
        ('ants "" c (1, 2)\nb "" r (0, 1) | ant == 1', ':2: .*unknown parameter "ant"; did you mean "ants"'),
        ('\n\na "" i (5, 5)', r":3: a: the range \(5, 5\) is empty"),
        ('a "" c (1, 2)\n[forbidden]\na == 1\na > 0', ":4: `a > 0` holds .* whole space is forbidden"),
        ('a "" r,log (0.00001, 0.1)\n[global]\ndigits = 4', ":1: a: the bound 0.00001 cannot be written"),
        ('a "" c (1)\na "" c (2)', ":2: a: .*already declared"),
        ("a --a c (1, 2)", ":1: expected the switch of a in quotation marks"),
        ('a "" real (0, 1)', ":1: expected the type of a"),
        ('a "" c (1, 2', ':1: expected a comma or "\\)"'),
        ('a "" c (1, 2) b == 1', ':1: expected "|" before the condition'),
        ('a "" c (1)\n[globals]', ":2: unknown section"),
        ("# nothing", ": a space needs 1 to"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=f"parameters.txt{message}"):
        read(tmp_path, text)


@pytest.mark.parametrize(
    "text",
    [
        'mode width deep flags size rate\n# the default\nplain 3 NA "-x -y" 2 0.5\n',
        '"mode"\t"width"\t"deep"\t"flags"\t"size"\t"rate"\n"1"\t"plain"\t3\t<NA>\t"-x -y"\t2.0\t.5\n',
        "mode, width, deep, flags, size, rate\r\nplain,3,,-x -y,2,0.5\r\n",
        "Mode;WIDTH;deep;flags;size;rate\n;;;;;\nplain;3;;-x -y;2;0.5\n;;;;;\n",
        "mode\twidth\tdeep\tflags\tsize\trate\nplain\t3\tNA\t-x -y\t2\t0.5\n",
    ],
)
def test_a_configurations_file_gives_starts(tmp_path, text):
    (tmp_path / "default.txt").write_text(text)
    space = read(tmp_path, FILE).with_starts(tmp_path / "default.txt", "start")
    assert space.starts == [{"mode": "plain", "width": 3, "flags": "-x -y", "size": "2", "rate": 0.5}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mode width\nplain\n", "2: 1 values for 2 names"),
        ("My defaults\nmode width\nplain 3\n", "1: the first line must name the parameters"),
        ("width,mode\n#N/A,plain\n3,plain\n", "2: #N/A is a spreadsheet's error"),
    ],
)
def test_a_bad_configurations_file_is_refused_with_its_line(tmp_path, text, message):
    (tmp_path / "default.txt").write_text(text)
    with pytest.raises(InputError, match=f"default.txt:{message}"):
        read(tmp_path, FILE).with_starts(tmp_path / "default.txt", "start")
