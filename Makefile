# Every target installs what it needs into .venv, so each works alone on a machine with Python and make.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint check benchmark

demo: .venv/has-base
	$(BIN)/esir demo $(ARGS)

test: .venv/has-test
	$(BIN)/python -m pytest $(ARGS)

lint: .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check: lint test

benchmark: .venv/has-benchmark
	$(BIN)/python -m benchmarks.$(or $(NAME),speed) $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.PRECIOUS: .venv/has-%
.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".$(if $(filter base,$*),,[$*])"
	touch $@
