import doctest
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from deap_geaf.expressions.definitions import DEFINED
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXTENDING = ROOT / "docs" / "extending.md"
OWN_PARTS = ("A metric", "A splitter", "A function", "A trainer", "A task", "An algorithm")


def code_of(page):
    return "\n".join(re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text(encoding="utf-8")))


@pytest.mark.parametrize(
    "page", [p for p in PAGES if code_of(p) and p != EXTENDING], ids=lambda page: page.stem
)
def test_a_page_s_code_runs_as_one_script(page):
    Path("page.py").write_text(code_of(page), encoding="utf-8")
    done = subprocess.run([sys.executable, "page.py"], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("heading", [*OWN_PARTS, "Objectives"])
def test_each_way_to_extend_is_short_and_runs_on_its_own(heading, monkeypatch):
    text = EXTENDING.read_text(encoding="utf-8")
    code = re.search(rf"(?ms)^## {heading}\n.*?^```python\n(.*?)^```", text)[1]
    assert len(code.splitlines()) <= 25
    monkeypatch.setattr(DEFINED, "entries", ())
    exec(code, {"__name__": "__main__"})


@pytest.mark.parametrize("module", ["ge.grammar", "expressions.parser", "expressions.latex"])
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(import_module(f"deap_geaf.{module}"))
    assert attempted > failed == 0


def test_links_lead_somewhere():
    for page in PAGES:
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / link).exists(), f"{page.name}: {link}"


def test_the_api_reference_is_current():
    built = subprocess.check_output([sys.executable, "-Xutf8", ROOT / "docs" / "build_api.py"])
    assert built == (ROOT / "docs" / "api.md").read_bytes(), "run `make api`"
