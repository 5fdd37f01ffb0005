# TensorFlow, onnxruntime and CleverCSV have no build for a later Python yet.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
BIN := .venv/bin

.PHONY: demo docs test test-floors test-installs test-ui benchmark

demo: .venv/.installed
	$(BIN)/deap-geaf activations examples/airfoil.csv --max-parameters 200

docs: .venv/.installed-extras
	$(BIN)/sphinx-build --quiet --fail-on-warning docs build/docs

test: docs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n 2

test-floors: .venv/.installed-extras
	$(BIN)/pytest -m install -k floors

test-installs: .venv/.installed-extras
	$(BIN)/pytest -m install -k "not floors"

test-ui: .venv/.installed-extras
	$(BIN)/python -m pip install --quiet --editable ".[browser]"
	$(BIN)/pytest -m browser

benchmark: .venv/.installed-extras
	$(BIN)/python -m pip install --quiet --editable ".[benchmarks]"
	set -e; for part in training reading grammars generations commands interfaces; do \
		$(BIN)/python benchmarks/$$part.py; \
	done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-extras: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[tensorflow,dask,control,ribs,onnx,dev]"
	touch $@ .venv/.installed
