"""A read set is stored once, as its difference from another, and comes back whole."""

import sqlalchemy as sa
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from solverbench.campaign import digests
from solverbench.campaign.reads import Reads
from solverbench.store import read_sets, schema
from solverbench_worker.records.read_set import Entry, Kind, ReadSet

COMMON = [Entry(f"/lib/{number}.py", Kind.READ, digests.of_value(number)) for number in range(200)]
PATHS = st.sampled_from(["/a", "~/b", "{shipped}/c", "/not-utf8-\udce9"])
ENTRIES = st.builds(Entry, PATHS, st.sampled_from(Kind), st.sampled_from(["", "1"]))


@settings(
    max_examples=25,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.integers(0, 200), st.lists(ENTRIES), st.lists(st.sampled_from("xyz")), st.booleans())
def test_what_is_saved_comes_back(db, shared, own, modules, hit):
    reads = Reads("program", ReadSet.of([*COMMON[:shared], *own], modules), output_hit=hit, ignore=("x",))
    read_sets.save(db, reads)
    loaded = read_sets.load(db, [reads.id])[reads.id]
    assert (loaded, loaded.id) == (reads, reads.id)


def test_one_changed_file_costs_little(db):
    for value in "aabc":
        read_sets.save(db, Reads("program", ReadSet.of([*COMMON, Entry("/mine.so", Kind.READ, value)])))
    sizes = sorted(db.scalars(sa.select(sa.func.length(schema.read_sets.c.data))))
    assert len(sizes) == 3 and sizes[1] < 100 and sizes[2] > 200 * 32
