"""The MLflow UI in headless Chromium. Screenshots stay in pytest's temporary folder."""

import os
import shutil

import pytest

from tests.helpers import free_port, listening, report, started, wait_until

pytestmark = pytest.mark.browser

_QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]


def test_a_run_of_each_kind_shows_its_chart_and_its_pictures(monkeypatch):
    from playwright.sync_api import sync_playwright

    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert chromium, "install Chromium, or set CHROMIUM to its path"
    search = report("activations", "spirals", "--hidden-layers", 1, "--generations", 5)
    gates = report("behaviors", "--preset", "paper")
    runs = {
        "spirals default seed 0": (search["run_id"], search["generations"], "activations.png"),
        "xor,and,or,nand,nor paper seed 0": (
            gates["run_id"],
            gates["runs"][0]["generation"],
            "substrate.png",
        ),
    }
    port = free_port()
    monkeypatch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    with started("mlflow", "ui", "--port", port, "--workers", 1), sync_playwright() as playwright:
        wait_until(lambda: listening(port))
        browser = playwright.chromium.launch(executable_path=chromium, args=_QUIET)
        page = browser.new_page(viewport={"width": 1500, "height": 1000})
        home = f"http://127.0.0.1:{port}/#/experiments/1/runs"
        for name, (run_id, last, picture) in runs.items():
            page.goto(home)
            page.get_by_role("link", name=name).click()
            page.get_by_role("tab", name="Model metrics").click()
            page.get_by_placeholder("Search metric charts").fill("fitness_best")
            steps = "() => [...document.querySelectorAll('.js-plotly-plot')].map(p => p.data[0].x)"
            wait_until(
                lambda last=last, steps=steps: [*range(last + 1)] in page.evaluate(steps), 30
            )
            page.screenshot(path=f"{run_id}-chart.png")

            page.get_by_role("tab", name="Artifacts").click()
            page.get_by_text(picture).first.click()
            image = page.get_by_alt_text(picture)
            wait_until(lambda image=image: image.evaluate("image => image.naturalWidth") > 300, 30)
            page.screenshot(path=f"{run_id}-picture.png")
