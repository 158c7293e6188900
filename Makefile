PYTHON ?= python3
BIN := .venv/bin
PINS := .ci/constraints.txt
PEERS := tests/benchmarks/requirements.txt

# $(call recompute,NAME,COMPARE) runs configs/NAME.yaml from nothing in a scratch folder, $$new.
recompute = new=$$(mktemp -d) && trap 'rm -rf "$$new"' EXIT && \
	$(BIN)/knnlab run configs/$(1).yaml --fresh --out "$$new" && \
	if $(2); then echo "The results equal those committed in results/$(1)."; \
	else echo "The results (+) differ from those committed in results/$(1) (-)."; exit 1; fi

.PHONY: reproduce audit test floors lint bench quality

# Left out of the comparison: timings and images, which vary by machine.
reproduce: .venv/.core
	@$(call recompute,paper,diff -r -U1 -x .knnlab -x manifest.json -x figures -x report.html \
		-x 'summary-time.*' results/paper "$$new")

audit: .venv/.core
	@$(call recompute,audit,diff -U1 results/audit/claims.csv "$$new/claims.csv")

test: .venv/.dev
	$(BIN)/pytest -q -n auto --dist worksteal

# The tests again, on the oldest series of each package that pyproject.toml allows.
floors: .venv-floors/.ready
	.venv-floors/bin/pytest -q -n auto --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# PARTS picks some of: peers evaluations shapes interfaces costs growth.
# DATA is as for quality. The two variables would force a slower BLAS kernel.
bench: .venv-peers/.ready
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE SELECTION_DATA="$(abspath $(DATA))" \
		.venv-peers/bin/python tests/benchmarks $(or $(PARTS),peers evaluations shapes interfaces costs growth)

# PARTS picks some of: quality rivals ensemble levels.
# DATA is a folder that holds selection/*.csv and wide/*.mat.
quality: .venv-peers/.ready
	SELECTION_DATA="$(abspath $(DATA))" \
		.venv-peers/bin/python tests/benchmarks $(or $(PARTS),quality rivals ensemble levels)

.venv/.core: pyproject.toml $(PINS)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c $(PINS) -e .
	@touch $@

.venv/.dev: .venv/.core
	$(BIN)/pip install -q -c $(PINS) -e ".[dev]"
	@touch $@

.venv-floors/.ready: pyproject.toml
	$(PYTHON) -m venv --clear .venv-floors
	sed -n 's/^    "\(.*\)>=\(.*\)",$$/\1==\2.*/p' pyproject.toml > .venv-floors/floors.txt
	.venv-floors/bin/pip install -q -c .venv-floors/floors.txt -e ".[dev]"
	@touch $@

.venv-peers/.ready: pyproject.toml $(PINS) $(PEERS)
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install -q -c $(PINS) -r $(PEERS) -e ".[dev]"
	@touch $@
