PYTHON ?= python3
VENV := .venv
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
LOCK := requirements.lock
# One worker runs the smoke pipeline while the other runs the rest.
PYTEST := OMP_NUM_THREADS=1 pytest -n 2

.PHONY: run test test-full lint install bench lock requirements

run: install
	dvc repro
	@manyvoices compare
	@printf '%s\n' '' 'Next, after `source $(VENV)/bin/activate`:' \
	  '  manyvoices ui                        compare the runs in MLflow' \
	  '  manyvoices promote TRACK             then submit it: manyvoices submit TRACK -o FILE' \
	  '  manyvoices transcribe INPUT -o DIR   use the model, on outputs/demo/corpus/mcorec/eval say' \
	  '  edit params.yaml, then dvc repro     rerun only what the change touches' \
	  '  manyvoices profile clips             train on real lips (docs/real-data.md)'

test: $(VENV)/.dev
	$(PYTEST) -m 'not slow'

test-full: $(VENV)/.dev
	$(PYTEST)

lint: $(VENV)/.dev
	ruff check .
	ruff format --check .
	mypy
	lint-imports

bench: install
	python -m benchmarks tdt-loss

install: $(VENV)/.demo

# pip installs torch, so that whichever build the user's pip is set up for is the one that is used.
$(VENV)/.base: $(LOCK) | requirements
	test -x $(VENV)/bin/pip || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --constraint $(LOCK) uv torch
	touch $@

$(VENV)/.demo: EXTRAS := demo
$(VENV)/.dev: EXTRAS := demo,deepspeed,s3,dev
$(VENV)/.demo $(VENV)/.dev: $(VENV)/.base pyproject.toml
	uv pip install --quiet --python $(VENV) --compile-bytecode --constraint $(LOCK) -e '.[$(EXTRAS)]'
	$(VENV)/bin/python -m compileall -q src
	touch $@

lock: $(VENV)/.base
	echo uv | uv pip compile --quiet pyproject.toml - --all-extras --universal --python-version 3.11 \
	  --no-header --no-annotate --output-file $(LOCK)

requirements:
	@PYTHON='$(PYTHON)' sh scripts/requirements.sh
