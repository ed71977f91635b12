PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

# uv installs many times faster than pip, but reads none of pip's settings. These carry over the ones
# that say where packages come from, such as a folder with a CPU build of torch.
comma := ,
space := $(subst ,, )
pip_setting = $(or $($(1)),$(shell $(BIN)/python -m pip config get global.$(2) 2>/dev/null))
uv_setting = $(if $($(1)),,$(if $(2),$(1)='$(2)'))
UV = $(call uv_setting,UV_FIND_LINKS,$(subst $(space),$(comma),$(call pip_setting,PIP_FIND_LINKS,find-links))) \
     $(call uv_setting,UV_DEFAULT_INDEX,$(call pip_setting,PIP_INDEX_URL,index-url)) \
     $(call uv_setting,SSL_CERT_FILE,$(call pip_setting,PIP_CERT,cert)) $(BIN)/uv

.PHONY: install test test-slow test-cluster lint demo requirements

install: $(INSTALLED)

# The tests' models are tiny, so two processes of one thread each beat one of many.
test: install
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile

test-slow: install
	$(BIN)/pytest -m slow

# Needs KUBECONFIG and WHYSTARS_TEST_IMAGE: see docs/architecture.md.
test-cluster: install
	$(BIN)/pytest -m cluster tests/cluster

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

demo: install
	@$(BIN)/python dags/run_once.py --home .whystars/demo

# Keeps the present pins where it can; UPGRADE=1 takes the newest. The +cpu suffix and the CUDA
# libraries are left out, so that one file serves every build of torch, which pins those libraries itself.
requirements: | $(BIN)/uv
	@cp requirements.txt .venv/pins.txt 2>/dev/null || true
	@$(UV) pip compile --quiet --python $(BIN)/python --python-version 3.11.0 pyproject.toml --extra airflow --extra dev \
		--no-header --no-annotate $(if $(UPGRADE),--upgrade) --output-file .venv/pins.txt
	@{ echo '# Written by `make requirements` from pyproject.toml, with the extras airflow and dev.'; \
		sed -E -e 's/(==[^ +]+)\+[^ ]+/\1/' -e '/^(nvidia-|cuda-|triton==)/d' .venv/pins.txt; } > requirements.txt

# Packages that are already in .venv, and that requirements.txt does not name, are left alone.
$(INSTALLED): requirements.txt pyproject.toml | $(BIN)/uv
	@echo "Installing into .venv"
	@$(UV) pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.txt
	@$(UV) pip install --quiet --python $(BIN)/python --no-deps --editable .
	@touch $@

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("whystars needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check 'uv>=0.14,<0.15'
