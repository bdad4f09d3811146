# Benchmarks, and tests with real language models. None is part of `make test`. R and llama.cpp come from
# conda-forge, through micromamba.
PEERS := $(TOOLS)/peers
R := $(TOOLS)/r
LLAMA := $(TOOLS)/llama
PYTHON_LINT := $(TOOLS)/python-lint
NETWORKS ?= fixtures/networks
# This build of llama.cpp uses no AVX, and gives this model about a token a second a core. SmolLM2-360M-Instruct is quicker.
CHAT_MODEL ?= HuggingFaceTB/SmolLM2-1.7B-Instruct
CHAT_GGUF = $(TOOLS)/models/$(CHAT_MODEL).gguf
EMBEDDING_GGUF := $(TOOLS)/models/sentence-transformers/all-MiniLM-L6-v2.gguf
PIP = -m pip install --quiet --disable-pip-version-check

.PHONY: bench bench-scale bench-structure test-models lint-python

bench: build extension $(PEERS)/installed $(R)/installed
	$(GO_BUILD) -o bin/bench-ours ./bench/ours
	$(PEERS)/bin/python -W ignore bench/peers.py $(R)/bin/Rscript $(BINNED)

bench-scale: build
	python3 bench/scale.py

bench-structure:
	go run -trimpath ./bench/structure -networks '$(NETWORKS)' -llm-url '$(LLM_URL)' -llm-model '$(LLM_MODEL)' $(FLAGS)

test-models: build $(CHAT_GGUF) $(EMBEDDING_GGUF)
	bench/models/run.sh $(LLAMA)/bin/llama-server $(CHAT_GGUF) $(EMBEDDING_GGUF) $(PARTS)

lint-python: $(PYTHON_LINT)/installed
	$(PYTHON_LINT)/bin/ruff check .
	$(PYTHON_LINT)/bin/ruff format --check .
	$(PYTHON_LINT)/bin/mypy

$(PYTHON_LINT)/installed:
	python3 -m venv $(@D)
	$(@D)/bin/python $(PIP) ruff==0.17.8 mypy==2.5.0
	touch $@

$(PEERS)/installed:
	python3 -m venv $(@D)
	$(@D)/bin/python $(PIP) pyagrum==3.3.1 pgmpy==1.1.2 duckdb==1.5.6 duckdb-cli==1.5.6 pandas pyarrow
	touch $@

$(R)/installed:
	micromamba create --yes --quiet --prefix $(@D) --channel conda-forge r-bnlearn=5.1 r-nanoparquet
	touch $@

$(LLAMA)/installed:
	micromamba create --yes --quiet --prefix $(@D) --channel conda-forge 'llama.cpp=*=cpu*'
	python3 -m venv $(@D)/python
	$(@D)/python/bin/python $(PIP) gguf==0.19.0 safetensors huggingface_hub ml_dtypes
	touch $@

$(EMBEDDING_GGUF): | $(LLAMA)/installed
	mkdir -p $(@D)
	$(LLAMA)/python/bin/python bench/models/to_gguf.py sentence-transformers/all-MiniLM-L6-v2 $@.part
	mv $@.part $@

$(CHAT_GGUF): | $(LLAMA)/installed
	mkdir -p $(@D)
	$(LLAMA)/python/bin/python bench/models/to_gguf.py $(CHAT_MODEL) $@.full
	$(LLAMA)/bin/llama-quantize $@.full $@.part Q8_0 >/dev/null
	rm $@.full
	mv $@.part $@
