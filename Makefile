PYTHON ?= python3
SHARED ?= ../shared
BIN = .venv/bin

.PHONY: install run test lint bench ladder

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --only-binary :all: --editable ".[dev]"
	touch $@

run: install
	$(BIN)/exactca solve 3^8

test: install
	$(BIN)/pytest --quiet --numprocesses auto

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

bench: install
	$(BIN)/python benchmarks/features.py

ladder: install
	$(BIN)/python benchmarks/ladder.py $(SHARED)
