import re
from graphlib import TopologicalSorter

import pytest

from tests.helpers import ROOT


@pytest.mark.parametrize("package", ["ge", "expressions"])
def test_modules_import_in_one_direction_even_for_types(package):
    imports = {
        path.stem: re.findall(rf"from deap_geaf\.{package}\.(\w+) import", path.read_text("utf-8"))
        for path in (ROOT / "deap_geaf" / package).glob("*.py")
    }
    order = list(TopologicalSorter(imports).static_order())  # a circle raises CycleError
    assert order.index("tree") < order.index("__init__")
