"""Long tests start first, so that no core idles at the end while one of them finishes."""

from pathlib import Path

TESTS = Path(__file__).parents[1]
LONG = (
    "services/dispatch/test_faults.py",
    "services/hosting/test_deploy.py",
    "examples/test_problems.py",
    "examples/test_ddmtolab.py",
    "examples/test_demo.py",
    "analysis/report/test_figures.py",
    "services/hosting/test_serve.py",
    "test_docs.py",
    "services/lifecycle/test_any_edits.py",
    "services/results/problems/test_campaigns.py",
    "analysis/report/formats/test_screens.py",
    "services/api/revisions/test_compare.py",
    "released/test_stores.py",
)


def pytest_collection_modifyitems(config, items):
    """xdist gives each worker an equal stretch of the list, and steals from the ends. So these go to the starts."""
    workers = getattr(config, "workerinput", {}).get("workercount", 1)
    if workers == 1:
        return
    long = {TESTS / name: [] for name in LONG}
    others = []
    for item in items:
        long.get(item.path, others).append(item)
    files, ordered = list(long.values()), []
    for worker in range(workers):
        share = (len(items) - len(ordered)) // (workers - worker)
        first = [item for file in files[worker::workers] for item in file]
        room = max(0, share - len(first))
        ordered += first + others[:room]
        del others[:room]
    items[:] = ordered + others
