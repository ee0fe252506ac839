import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solverbench_worker.errors import SetupError
from solverbench_worker.records.execution import Execution
from solverbench_worker.records.read_set import Entry, Kind, ReadSet

PATHS = st.binary(max_size=8).map(lambda name: "/" + name.decode(errors="surrogateescape"))


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.builds(Entry, PATHS, st.sampled_from(Kind), st.text(max_size=4))))
def test_a_read_set_has_one_form_whatever_the_order(entries):
    read_set = ReadSet.of(entries)
    assert ReadSet.from_bytes(read_set.to_bytes()) == read_set
    assert ReadSet.of(entries[::-1] + entries).digest == read_set.digest


def test_a_damaged_one_is_refused():
    with pytest.raises(SetupError, match="damaged"):
        ReadSet.from_bytes(ReadSet().to_bytes()[:-2])


def test_it_is_not_stored_with_its_run():
    with_one = Execution(("a",), read_set=ReadSet.of([Entry("/a", Kind.ABSENT)]))
    assert with_one.to_bytes() == Execution(("a",)).to_bytes()
