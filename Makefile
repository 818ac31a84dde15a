PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

.PHONY: run test test-gpu test-lowest test-wheel lint lint-ui ui install

# `make run ARGS="--profile quick"` passes flags on.
run: $(INSTALLED)
	$(BIN)/python -m benchmarks run --learner comparative --task sola-nc $(ARGS)

# Files run side by side, each on one thread. `ARGS="-n 0"` runs them in turn.
test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile $(ARGS)

# The CUDA tests skip where there is no GPU, so its absence is made an error first.
test-gpu: $(INSTALLED)
	@$(BIN)/python -c 'import exports, sys; sys.exit(0 if exports.gpu_present() else "make test-gpu needs an NVIDIA GPU with its driver, and found none.")'
	$(BIN)/python -m pytest -k "cuda or gpu" $(ARGS)
	$(BIN)/python -m benchmarks run --learner comparative --task sola-nc --device cuda --json
	$(BIN)/python -m benchmarks speed

# The tests, in an environment of their own where each dependency is at its lower bound.
# `NEWEST="torch torchvision"` leaves those out of the pinning.
test-lowest:
	$(PYTHON) -m venv --clear $(VENV)-lowest
	$(PYTHON) .ci/lowest.py $(NEWEST) >$(VENV)-lowest/pins.txt
	$(VENV)-lowest/bin/python -m pip install --quiet --constraint $(VENV)-lowest/pins.txt --editable '.[dev]'
	touch $(VENV)-lowest/.installed
	$(MAKE) test VENV=$(VENV)-lowest

test-wheel: $(INSTALLED)
	.ci/wheel $(BIN)/python

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The studio's page is committed as built, so only these two targets need Node.js (20 or later).
ui: showtell/studio/ui/node_modules
	npm --prefix showtell/studio/ui run build

lint-ui: showtell/studio/ui/node_modules
	npm --prefix showtell/studio/ui run lint

showtell/studio/ui/node_modules: showtell/studio/ui/package-lock.json
	npm --prefix showtell/studio/ui ci --ignore-scripts --no-audit --no-fund
	touch $@

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "showtell needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
