PYTHON ?= python3
PEER_PYTHON ?= python3.14
VENV := .venv
BIN := $(VENV)/bin
SOURCE := fem learn select app

.PHONY: run test lint bench vectors wine

run: $(VENV)/base
	$(BIN)/python bedlevel.py

test: $(VENV)/test
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

# mypy reads a folder of links that is laid out as the installed package.
lint: $(VENV)/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p .typecheck/bedlevel
	ln -sfn ../../bedlevel.py .typecheck/bedlevel/__init__.py
	for folder in $(SOURCE); do ln -sfn ../../$$folder .typecheck/bedlevel/$$folder; done
	cd .typecheck && ../$(BIN)/mypy --config-file ../pyproject.toml --strict -p bedlevel

# The smoke run and the quick tests on Windows' Python. ONLY=path runs those tests alone.
wine: $(VENV)/base
	.ci/wine $(ONLY)

# The peers live in an environment of their own. It has Python 3.14, since cvxopt, pyGIMLi's core
# and ONNX Runtime have no build for 3.15 yet. ONLY=name runs one benchmark.
bench: bench/$(VENV)/peers
	bench/$(BIN)/python -m bench $(ONLY)

# Recomputes the conformance vectors from the inputs in their files.
vectors: $(VENV)/base
	$(BIN)/python -m vectors.stages

$(VENV)/base: pyproject.toml
	$(PYTHON) -m venv --clear $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/test $(VENV)/dev: $(VENV)/%: $(VENV)/base
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

bench/$(VENV)/peers: bench/requirements.txt
	cd bench && $(PEER_PYTHON) -m venv --clear $(VENV)
	bench/$(BIN)/python -m pip install --quiet --requirement $<
	touch $@
