"""The MLflow UI in headless Chromium. Screenshots stay in pytest's temporary folder."""

import os
import shutil
import subprocess
import sys
from typing import NamedTuple

import pytest

from deap_geaf.data.named import spirals
from tests.helpers import ROOT, free_port, history, listening, report, started, store, wait_until

pytestmark = pytest.mark.browser

_QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
_CHARTS = "() => [...document.querySelectorAll('.js-plotly-plot')].map(plot => plot.data[0].x)"
_MARKUP = "<b>x</b> [y](http://127.0.0.1) **z**"


class Expected(NamedTuple):
    run_id: str
    description: list[str]
    dataset: str
    column: str
    pictures: list[str]
    #: For each table, one of its columns.
    tables: dict[str, str]


def three_runs():
    spirals().rename(columns={"spiral": _MARKUP}).to_csv("two spirals.csv", index=False)
    table = report("activations", "two spirals.csv", "--hidden-layers", 1, "--generations", 5)
    yield Expected(
        table["run_id"],
        [table["verdict"], "Gradient boosting", _MARKUP, "deap-geaf activations 'two spirals.csv'"],
        "two spirals.csv",
        _MARKUP,
        ["activations.png", "errors.png", "fitness.png"],
        {"finalists.json": "in the model", "champions.json": "activations"},
    )
    yield Expected(
        report("behaviors", "--preset", "paper")["run_id"],
        ["Seed 0 solved", "best constant answer", "deap-geaf behaviors --preset paper --seed 0"],
        "xor",
        "input_2",
        ["decisions.png", "substrate.png", "fitness.png"],
        {"champions.json": "xor: score"},
    )
    subprocess.run([sys.executable, ROOT / "examples" / "wbcd.py"], check=True)
    yield Expected(
        store().search_runs(["1"])[0].info.run_id,
        ["The best fitness is", "eaElitist evolved 50 individuals", "python wbcd.py"],
        "training rows",
        "mean radius",
        ["fitness.png"],
        {"hall_of_fame.json": "activations"},
    )


def check_overview(page, run):
    page.get_by_text("Show more", exact=True).click()
    for text in run.description:
        page.get_by_text(text).first.wait_for()
    page.screenshot(path=f"{run.run_id}-overview.png")
    page.get_by_text(f"{run.dataset} (").first.click()
    page.get_by_role("dialog").get_by_text(run.column).first.wait_for()
    page.screenshot(path=f"{run.run_id}-dataset.png")
    page.keyboard.press("Escape")


def check_first_chart(page, run):
    page.get_by_role("tab", name="Model metrics").click()
    generations = [step for step, _ in history(run.run_id, "fitness_best")]
    assert len(generations) > 5
    wait_until(lambda: page.evaluate(_CHARTS)[:1] == [generations], 30)
    page.screenshot(path=f"{run.run_id}-charts.png")


def check_artifacts(page, run):
    page.get_by_role("tab", name="Artifacts").click()
    for name in run.pictures:
        page.get_by_text(name, exact=True).first.click()
        image = page.get_by_alt_text(name)
        wait_until(lambda image=image: image.evaluate("image => image.naturalWidth") > 300, 30)
        page.screenshot(path=f"{run.run_id}-{name}")
    for name, column in run.tables.items():
        page.get_by_text(name, exact=True).first.click()
        page.get_by_role("columnheader").get_by_text(column).first.wait_for()
        page.screenshot(path=f"{run.run_id}-{name}.png")


def test_both_searches_and_a_toolbox_by_hand_explain_themselves(monkeypatch):
    from playwright.sync_api import sync_playwright

    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert chromium, "install Chromium, or set CHROMIUM to its path"
    runs, port = [*three_runs()], free_port()
    monkeypatch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    with started("mlflow", "ui", "--port", port, "--workers", 1), sync_playwright() as playwright:
        wait_until(lambda: listening(port))
        browser = playwright.chromium.launch(executable_path=chromium, args=_QUIET)
        page = browser.new_page(viewport={"width": 1900, "height": 1100})
        for run in runs:
            page.goto(f"http://127.0.0.1:{port}/#/experiments/1/runs")
            page.get_by_role("link", name=store().get_run(run.run_id).info.run_name).click()
            check_overview(page, run)
            check_first_chart(page, run)
            check_artifacts(page, run)
