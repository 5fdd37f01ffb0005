PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test

demo: .venv/.installed
	$(BIN)/deap-geaf activations spirals --hidden-layers 1

test: .venv/.installed-extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n 2

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-extras: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[tensorflow,dask,control,dev]"
	touch $@ .venv/.installed
