PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
# Copies, since each new hard link to uv's cache would change the stamps of files that running tests have read.
UV_PIP := $(BIN)/uv pip install --quiet --constraint constraints.txt --python $(BIN)/python --link-mode copy \
	$(addprefix --find-links ,$(PIP_FIND_LINKS))
# A run writes no bytecode, so it would compile whatever only runs import, each time anew.
COMPILE := $(BIN)/python -m compileall -qq -j0 -x '/site-packages/.*/tests/'

.PHONY: demo test lint wheel-check lowest-check

demo: $(VENV)/.installed
	$(BIN)/solverbench demo --out demo-tsp

test: $(VENV)/.developing
	tests/install-programs.sh $(BIN)/python
	$(COMPILE) services worker analysis
	$(BIN)/python -m pytest --numprocesses 4 --dist worksteal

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
	$(PIP) uv
	$(UV_PIP) --editable ".[dev]"
	$(COMPILE) $(VENV)/lib || true  # a few libraries hold files for newer Pythons
	touch $@ $(VENV)/.installed
