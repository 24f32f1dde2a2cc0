PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: run test lint pins

run: .venv/.runtime
	duetime serve

test: .venv/.dev
	pytest -q -n auto

lint: .venv/.dev
	ruff check
	ruff format --check
	mypy
	lint-imports

# Pins every dependency anew. Add UPGRADE=--upgrade to move to the latest versions.
pins: .venv/.runtime
	uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --group dev -o constraints.txt $(UPGRADE)

.venv/.runtime: pyproject.toml constraints.txt
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -c constraints.txt uv
	$(BIN)/uv pip install -q -p .venv -c constraints.txt -e .
	touch $@

.venv/.dev: .venv/.runtime
	$(BIN)/uv pip install -q -p .venv -c constraints.txt --group dev
	touch $@
