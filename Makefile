PINNED_PYTHON := python$(shell cat .python-version)
# pyenv's shim for python3 fails in this directory if the pinned version is missing, so the search runs outside it.
PYTHON ?= $(shell for name in $(PINNED_PYTHON) python3; do for directory in . /; do \
	(cd $$directory && $$name -c 'import sys; print(sys.executable)' 2>/dev/null) && exit; done; done; echo python3)
BIN := .venv/bin
INSTALL ?= $(BIN)/pip install --no-compile
# Packages are compiled as they are first imported, and that has to be kept.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint

run: .venv/.installed
	$(BIN)/tomdemo serve

test: .venv/.installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadgroup --no-loadscope-reorder

lint: .venv/.installed node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/biome check --error-on-warnings

.venv/.installed: requirements.txt pyproject.toml .python-version
	"$(PYTHON)" tools/check_python.py
	[ "$$($(BIN)/python -V 2>/dev/null)" = "$$("$(PYTHON)" -V)" ] || "$(PYTHON)" -m venv --clear .venv
	$(INSTALL) -e ".[dev]"
	touch $@

# Only `make lint` needs Node.js.
node_modules/.installed: package.json package-lock.json
	npm ci --no-audit --no-fund
	touch $@
