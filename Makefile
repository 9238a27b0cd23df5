PYTHON ?= python3
BIN := .venv/bin
INSTALL = $(BIN)/python -m pip install

.PHONY: demo test lint

demo: .venv/with-woodduck
	$(BIN)/woodduck demo

test: .venv/with-test
	$(BIN)/pytest -n 2 --dist loadgroup

lint: .venv/with-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/sqruff lint --parsing-errors sql/examples

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/with-woodduck: pyproject.toml | $(BIN)/python
	$(INSTALL) --quiet --editable .
	touch $@

.venv/with-%: pyproject.toml | $(BIN)/python
	$(INSTALL) --quiet --editable ".[$*]"
	touch $@
