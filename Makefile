PYTHON ?= python3
STAGE ?= $(or $(DUETIME_STAGE),prod)
BIN := $(CURDIR)/.venv/bin
CDK_CLI := aws-cdk@2.1149.0
CDK := npx --yes $(CDK_CLI)
INSTALL := $(BIN)/uv pip install -q --compile-bytecode -p .venv -c constraints.txt
PIN := $(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate $(UPGRADE)
export PATH := $(BIN):$(PATH)

.PHONY: run demo test test-deploy test-upgrade lint bench soak synth deploy destroy pins

run: .venv/.runtime
	@$(BIN)/duetime serve

demo: .venv/.runtime
	@$(BIN)/duetime demo

test: .venv/.dev
	$(BIN)/pytest -q -n auto

# These two deploy to an emulator on loopback, and never to AWS.
test-deploy: .venv/.emulator
	$(BIN)/pytest -v tests/emulator/smoke.py

test-upgrade: .venv/.emulator
	$(BIN)/pytest -v tests/emulator/upgrade.py

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.bench .venv/.dev .venv/.bullmq
	$(BIN)/python -m benchmarks.race
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.interfaces
	$(BIN)/python -m benchmarks.features
	$(BIN)/python -m benchmarks.cold_import
	$(BIN)/python -m benchmarks.flow
	$(BIN)/python -m benchmarks.aws_cost
	$(BIN)/python -m benchmarks.aws_limits

soak: .venv/.runtime
	$(BIN)/python -m benchmarks.soak

synth: .venv/.infra
	$(CDK) synth --quiet -c DUETIME_STAGE=$(STAGE)

# Bootstrapping makes the bucket and roles that CDK deploys through. To repeat it is harmless.
deploy: synth
	$(CDK) bootstrap --app cdk.out
	$(CDK) deploy --app cdk.out

destroy: synth
	$(CDK) destroy --app cdk.out

# Pins what is new in pyproject.toml. With UPGRADE=--upgrade, moves every pin to the latest.
pins: .venv/.runtime
	$(PIN) pyproject.toml --extra cdk --group dev --group bench -o constraints.txt
	echo 'ministack>=1.5' | $(PIN) - -o tests/emulator/requirements.txt

.venv/.runtime: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt uv
	$(INSTALL) -e .
	@touch $@

.venv/.infra: .venv/.runtime
	$(INSTALL) -e '.[cdk]'
	@touch $@

.venv/.dev: .venv/.infra
.venv/.dev .venv/.bench: .venv/.%: .venv/.runtime
	$(INSTALL) --group $*
	@touch $@

.venv/.bullmq: .venv/.runtime Makefile
	npm install --silent --no-audit --no-fund --prefix .venv/bullmq bullmq@6.9.0 ioredis@6.2.0 undici@6.29.2
	@touch $@

# ministack's pins clash with ours, so it has an environment of its own.
.venv/.emulator: .venv/.dev tests/emulator/requirements.txt Makefile
	$(BIN)/uv venv -q --allow-existing -p $(BIN)/python .venv/emulator
	$(BIN)/uv pip sync -q -p .venv/emulator tests/emulator/requirements.txt
	npm install --silent --no-audit --no-fund --prefix .venv/emulator $(CDK_CLI)
	@touch $@
