PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
FLYING_TESTS := test/fleet/test_steps.py test/learner/test_online.py test/fleet/test_watch.py

.PHONY: browser demo test test-without-numba test-oldest-numba lint bench

demo: $(VENV)/.ros
	$(BIN)/ifdd-ros demo config/relay.yaml --minutes 90 --set learner.steps=100000

test: lint browser
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# As on a stock onboard computer, which has only the packages that rosdep knows.
test-without-numba: $(VENV)/without-numba/.made
	PYTHONPATH=.:sim $(<D)/bin/pytest $(FLYING_TESTS)

test-oldest-numba: $(VENV)/oldest-numba/.made
	PYTHONPATH=.:sim $(<D)/bin/pytest test/learner/test_jit.py test/learner/test_paper.py

$(VENV)/oldest-numba/.made: NUMBA = $(shell grep -o 'numba>=[0-9.]*' setup.py | tr '>' '=')
$(VENV)/%-numba/.made: setup.py | $(BIN)/python
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --no-compile $(NUMBA) hypothesis numpy pytest pyyaml rich shapely
	touch $@

# For the report's browser test. Anyone but root installs Chromium herself, or that test is skipped.
browser:
	@if [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null && ! command -v chromium >/dev/null; \
	then apt-get update -qq; DEBIAN_FRONTEND=noninteractive apt-get install -qq chromium >/dev/null \
		|| echo "Chromium could not be installed, so the browser test is skipped"; fi

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.dev
	$(BIN)/python benchmarks/run.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
	touch $(VENV)/COLCON_IGNORE

# One stamp file for each extra of setup.py.
$(VENV)/.%: setup.py | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
