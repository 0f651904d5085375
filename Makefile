PYTHON ?= python3
BIN := .venv/bin

.PHONY: install serve test lint bench

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --upgrade pip
	$(BIN)/pip install --editable '.[dev]'
	touch $@

serve: install
	$(BIN)/glowhdr serve $(ARGS)

test: install
	$(BIN)/pytest $(ARGS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/python -m benchmarks.targets
	$(BIN)/python -m benchmarks.api
	$(BIN)/python -m benchmarks.doors $(ARGS)
