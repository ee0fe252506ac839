"""Python finds its modules in cached listings, and reads bytecode in place of the source."""

import compileall
import dataclasses
import sys
import venv

import pytest

from solverbench_worker.slot.observing import observer

OPTIONAL = "try:\n    import faster\nexcept ImportError:\n    pass\n"


@pytest.fixture
def packages(lab):
    venv.create(lab.outside / "env", symlinks=True)
    return next((lab.outside / "env").glob("lib/python*/site-packages"))


def test_a_command_in_an_environment_of_its_own(lab, packages):
    (packages / "mine.py").write_text(OPTIONAL + "V = 1")
    compileall.compile_dir(packages, quiet=1)
    script = "import mine\nprint(mine.V)"
    program = lab.bench.command(f"{lab.outside}/env/bin/python", "s.py", files={"s.py": script})
    assert lab.observe(program) == 1

    (packages / "unrelated.py").touch()
    (packages / "unrelated-1.0.dist-info").mkdir()
    (packages / "__pycache__" / f"mine.{sys.implementation.cache_tag}.pyc").unlink()
    assert lab.changed(env={"PYTHONPATH": str(lab.outside)}) == set()

    for new, changed in (
        (packages / "faster.py", "site-packages"),
        (program.folder / "mine.py", "{shipped}"),
        (lab.outside / "mine.py", "$PYTHONPATH"),
    ):
        new.touch()
        assert lab.changed(env={"PYTHONPATH": str(lab.outside)}) == {changed}
        new.unlink()
    (packages / "mine.py").write_text("V = 22")
    assert lab.changed() == {"mine.py"}


def test_an_editable_install_counts_if_it_offers_a_module_that_was_missed(lab, packages):
    lab.observe(lab.bench.command(f"{lab.outside}/env/bin/python", "-c", OPTIONAL))
    (packages / "other.pth").write_text(f"# a comment\n{lab.write('other/unrelated.py', '').parent}\n")
    assert lab.changed() == set()

    (packages / "new.pth").write_text(f"{lab.write('src/faster.py', '').parent}\n")
    assert lab.changed() == {"site-packages"}
    (packages / "new.pth").write_text("import __editable___f_finder; __editable___f_finder.install()")
    (packages / "__editable___f_finder.py").write_text("MAPPING: dict[str, str] = {'faster': '/src/faster'}")
    assert lab.changed() == {"site-packages"}


@pytest.mark.parametrize(("name", "changed"), [("'fast' + 'er'", {"site-packages"}), ("'other'", set())])
def test_a_failed_import_of_a_computed_name_may_have_been_of_any(lab, packages, name, changed):
    script = f"try: __import__({name})\nexcept ImportError: pass"
    lab.observe(lab.bench.command(f"{lab.outside}/env/bin/python", "s.py", files={"s.py": script}))
    (packages / "faster.py").touch()
    assert lab.changed() == changed


def test_a_folder_that_python_code_lists_counts_in_full(lab):
    lab.write("rules/a.txt", "")
    script = f"import pathlib\nprint(len(list(pathlib.Path('{lab.outside}/rules').glob('*'))))"
    assert lab.observe(lab.bench.command(sys.executable, "-S", "-c", script)) == 1
    lab.write("rules/b.txt", "")
    assert lab.changed() == {"rules"}


def test_a_function_s_runs_have_its_imports_and_nothing_of_solverbench(lab, monkeypatch):
    monkeypatch.setattr(observer, "_CHECKING_SHARE", 1e9)
    lab.write("lib/helper.py", "V = 1")
    value = lab.write("value", "10")
    source = f"""
        import importlib.util, helper
        importlib.util.find_spec("fast" + "er")
        def solve(): return helper.V + int(open("{value}").read())
    """
    program = dataclasses.replace(lab.bench.python(source), env={"PYTHONPATH": f"{lab.outside}/lib"})
    for _ in range(2):
        assert lab.observe(program) == 11
        assert {
            "{shipped}/algorithm.py",
            f"{lab.outside}/lib/helper.py",
            str(value),
        } <= lab.read_set.files.keys()
    assert not any("solverbench_worker" in path for path in lab.read_set.files)
    lab.write("lib/unrelated.py", "")
    assert lab.changed() == set()
    lab.write("lib/faster.py", "")
    assert lab.changed() == {"$PYTHONPATH"}
    lab.write("lib/helper.py", "V = 22")
    assert "helper.py" in lab.changed()
    assert lab.observe(program) == 32  # and not what the old template holds


def test_a_validator_has_a_read_set_of_its_own(lab):
    best = lab.write("best", "1")
    job = lab.bench.job(lab.bench.shell("echo 1 | tee $1", "{solution}"))
    lab.observe(job.program)
    validator = lab.bench.shell(f"cmp $1 {best}; cat {best}", "{solution}")
    assert lab.bench.slot.validate(validator, job, lab.execution, lab.result).status == "ok"
    files = lab.bench.slot.validator_read_set.files
    assert str(best) in files
    assert not any("solution" in path for path in files)
    assert str(best) not in lab.read_set.files
