import doctest
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from types import FunctionType

import pytest
from sphinx.util.inventory import InventoryFile

from deap_geaf.expressions.definitions import DEFINED
from tests.helpers import BIN, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXTENDING = ROOT / "docs" / "extending.md"
TUTORIALS = sorted(ROOT.glob("docs/tutorial_*.md"))
WITH_EXAMPLES = sorted(
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in ROOT.glob("deap_geaf/**/*.py")
    if ">>> " in path.read_text(encoding="utf-8")
)
INVENTORY = ROOT / "build" / "docs" / "objects.inv"
CODE = type | FunctionType
OWN_PARTS = ("A metric", "A splitter", "A function", "A trainer", "A task", "An algorithm")


def documented_modules():
    pages = "".join(page.read_text() for page in ROOT.glob("docs/api/*.rst"))
    return {*re.findall(r"automodule:: (\S+)", pages)}


def code_of(page):
    return "\n".join(re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text(encoding="utf-8")))


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if code_of(p) and p not in (EXTENDING, *TUTORIALS)],
    ids=lambda page: page.stem,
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


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_docstring_examples(module, monkeypatch):
    monkeypatch.setattr(DEFINED, "entries", ())
    failed, attempted = doctest.testmod(import_module(module))
    assert attempted > failed == 0


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.stem)
def test_a_tutorial_can_be_typed_in(page):
    shutil.copytree(ROOT / "examples", "examples")
    text, script = page.read_text(encoding="utf-8"), ["set -e", f"PATH={BIN}:$PATH"]
    for language, code in re.findall(r"(?ms)^```(sh|python|c)\n(.*?)^```", text):
        readers = {"sh": "sh -e", "python": "python", "c": "cat > main.c"}
        script.append(f"{readers[language]} <<'END'\n{code}END")
    done = subprocess.run(["sh", "-c", "\n".join(script)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    # Another processor may find other numbers, but the last step prints the same words.
    *_, shown = re.findall(r"(?ms)^```text\n(.*?)^```", text)
    words, printed = (re.findall("[a-z]+", one) for one in (shown, done.stdout))
    assert words == printed[-len(words) :]


def test_links_lead_somewhere():
    for page in PAGES:
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / link).exists(), f"{page.name}: {link}"


@pytest.mark.skipif(not INVENTORY.exists(), reason="needs `make docs`")
def test_the_reference_has_every_public_class_and_function():
    listed = InventoryFile.loads(INVENTORY.read_bytes(), uri="").data
    names = {name.rpartition(".")[2] for of_a_kind in listed.values() for name in of_a_kind}
    for module in map(import_module, documented_modules()):
        public = getattr(module, "__all__", ())
        defined = {name for name in public if isinstance(getattr(module, name), CODE)}
        assert defined <= names, module.__name__
    assert "deap_geaf.GEAFClassifier.predict_proba" in listed["py:method"]


def test_the_reference_has_every_package_that_the_manual_imports():
    imported = {
        name for page in PAGES for name in re.findall(r"from (deap_geaf\S*)", code_of(page))
    }
    assert imported <= documented_modules()
