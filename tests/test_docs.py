import doctest
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def code_of(page):
    return "\n".join(re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text(encoding="utf-8")))


@pytest.mark.parametrize("page", [*filter(code_of, PAGES)], ids=lambda page: page.stem)
def test_a_page_s_code_runs_as_one_script(page):
    Path("page.py").write_text(code_of(page), encoding="utf-8")
    done = subprocess.run([sys.executable, "page.py"], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr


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
