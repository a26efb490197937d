# Each target sets up what it needs. Python 3.11 or newer is required: make lab PYTHON=python3.12
PYTHON ?= python3
COLAB_PYTHON ?= python3.13
BIN := .venv/bin
READY := .venv/.ready

.PHONY: lab test lint notebooks dist bench test-installed test-colab

lab: $(READY)
	$(BIN)/convbook notebooks $(ARGS)

test: $(READY)
	$(BIN)/python -m pytest $(ARGS)

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

notebooks: $(READY)
	$(BIN)/python scripts/build_notebooks.py $(LESSONS)

dist: $(READY)
	$(BIN)/python -m build --wheel

bench: $(READY)
	PYTHONPATH=tests:scripts $(BIN)/python -m benchmarks $(if $(PHOTOS),--photos "$(PHOTOS)") $(PARTS)

test-installed: dist
	$(BIN)/python scripts/try_installed.py $(LESSONS)

test-colab: dist
	$(BIN)/python scripts/try_colab.py $(COLAB_PYTHON) $(LESSONS)

# `make test CONSTRAINTS=` in a fresh clone takes the newest version of everything.
CONSTRAINTS ?= constraints.txt
$(READY): pyproject.toml $(CONSTRAINTS)
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "convbook needs Python 3.11 or newer.")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install $(if $(CONSTRAINTS),-c $(CONSTRAINTS)) -e ".[dev]"
	touch $@
