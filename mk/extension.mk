# The loadable DuckDB extension, and its tests in stock clients.
EXTENSION := bin/bn.duckdb_extension
DUCKDB_VERSIONS := 1.5.6 2.0.1
DBT_DUCKDB_VERSION := 1.11.1
# From 1.12, installing dbt-core downloads a parser from outside the package index.
DBT_CORE_VERSION := 1.11.16
DUCKDB_CLIENTS := $(DUCKDB_VERSIONS:%=$(TOOLS)/duckdb-%)
DBT := $(TOOLS)/dbt-duckdb-$(DBT_DUCKDB_VERSION)

.PHONY: extension integration-duckdb

# DuckDB takes the entry point's name from the file's, so the file must be called bn.
extension:
	$(GO_BUILD) -buildmode=c-shared -ldflags='-s -w' -o bin/libbn.so ./sql/extension
	GOOS= GOARCH= go run -trimpath ./sql/extension/footer $$(go env GOOS GOARCH) >>bin/libbn.so
	mv bin/libbn.so $(EXTENSION)
	rm -f bin/libbn.h

integration: integration-duckdb

integration-duckdb: build extension $(DUCKDB_CLIENTS:%=%/installed) $(DBT)/installed
	DUCKDB_CLIENTS='$(DUCKDB_CLIENTS)' DBT=$(DBT)/bin/dbt go test -trimpath -count=1 -tags integration ./sql/extension

$(TOOLS)/duckdb-%/installed:
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check duckdb==$* duckdb-cli==$*
	touch $@

$(DBT)/installed:
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --no-compile \
		dbt-core==$(DBT_CORE_VERSION) dbt-duckdb==$(DBT_DUCKDB_VERSION) duckdb==$(firstword $(DUCKDB_VERSIONS))
	touch $@
