# TensorFlow, onnxruntime and CleverCSV have no build for a later Python yet.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
BIN := .venv/bin

.PHONY: demo test test-ui test-floors benchmark api

demo: .venv/.installed
	$(BIN)/deap-geaf activations spirals --hidden-layers 1

test: .venv/.installed-extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n 2

test-ui: .venv/.installed-extras
	$(BIN)/python -m pip install --quiet --editable ".[browser]"
	$(BIN)/pytest -m browser

test-floors:
	$(PYTHON) -m venv .venv/floors
	.venv/floors/bin/python -m pip install --quiet uv
	.venv/floors/bin/uv pip install --quiet --python .venv/floors --resolution lowest-direct \
		--editable ".[tensorflow,dask,control,ribs,onnx]"
	.venv/floors/bin/python -m pip install --quiet griffe hypothesis networkx onnxruntime pytest pytest-xdist
	.venv/floors/bin/pytest -n 2

benchmark: .venv/.installed-extras
	$(BIN)/python -m pip install --quiet --editable ".[benchmarks]"
	set -e; for part in training reading grammars generations commands scaling; do \
		$(BIN)/python benchmarks/$$part.py; \
	done

api: .venv/.installed-extras
	$(BIN)/python -Xutf8 docs/build_api.py > docs/api.md

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-extras: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[tensorflow,dask,control,ribs,onnx,dev]"
	touch $@ .venv/.installed
