PYTHON ?= python3
BIN := .venv/bin
PYTEST := -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: demo test floors lint api

demo: .venv/installed
	$(BIN)/chew-hub demo

test: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/python $(PYTEST)

# The tests, with every dependency at its lower bound.
floors: .venv/installed
	$(BIN)/pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python build/floors
	$(BIN)/uv pip compile --quiet --python build/floors --resolution lowest-direct pyproject.toml \
		--extra export --extra axivity --output-file build/floors/lowest.txt
	$(BIN)/uv pip install --quiet --python build/floors --constraint build/floors/lowest.txt --editable ".[dev]"
	OMP_NUM_THREADS=1 build/floors/bin/python $(PYTEST)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The API reference, from the docstrings.
api: .venv/installed
	$(BIN)/pdoc --docformat google --output-directory build/api $$(sed -n 's/^| `\(chew_hub[a-z_.0-9]*\)`.*/\1/p' docs/api.md)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
