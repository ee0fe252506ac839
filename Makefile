PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint wheel-check lowest-check

demo: $(VENV)/.installed
	$(BIN)/solverbench demo --out demo-tsp

test: $(VENV)/.developing
	tests/install-programs.sh $(BIN)/python
	$(BIN)/python -m pytest --numprocesses 3 --dist worksteal

lint: $(VENV)/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel-check: $(VENV)/.developing
	.ci/check-wheel $(BIN)/python

lowest-check: $(VENV)/.developing
	.ci/check-lowest $(BIN)/python

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable ".[servers]"
	touch $@

$(VENV)/.developing: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable ".[dev]"
	touch $@ $(VENV)/.installed
