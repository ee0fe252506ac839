"""What the import contracts cannot say."""

from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

ROOT = Path(__file__).parent.parent
PACKAGES = {"solverbench": "services", "solverbench_worker": "worker", "solverbench_analysis": "analysis"}


def test_no_modules_import_each_other_in_a_ring():
    graph = grimp.build_graph(*PACKAGES, exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(graph.modules)


@pytest.mark.parametrize("package", PACKAGES)
def test_a_package_root_holds_at_most_five_modules(package):
    assert 0 < len(list((ROOT / PACKAGES[package] / package).glob("*.py"))) <= 5
