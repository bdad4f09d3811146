# The Python package's wheel, and the tests of it and of the MCP server.
WHEEL_TOOLS := $(TOOLS)/wheel
PYTHON_TESTS := $(TOOLS)/python-tests

.PHONY: wheel integration-python

wheel: build extension $(WHEEL_TOOLS)/installed
	rm -f dist/tablebayes-*.whl
	TABLEBAYES_BUILT=1 $(WHEEL_TOOLS)/bin/hatchling build --target wheel

integration: integration-python

# FLAGS go to pytest, as in FLAGS='-k score'.
integration-python: wheel $(PYTHON_TESTS)/installed
	python/tests/run.sh $(PYTHON_TESTS) dist/tablebayes-*.whl $(FLAGS)

$(WHEEL_TOOLS)/installed:
	python3 -m venv $(@D)
	$(@D)/bin/python $(PIP) --no-compile hatchling==1.33.0
	touch $@

$(PYTHON_TESTS)/installed:
	python3 -m venv $(@D)
	$(@D)/bin/python $(PIP) --no-compile duckdb==1.5.6 pyarrow==27.0.0 pandas==3.1.2 polars==2.2.0 \
		pytest==9.2.0 nbclient==0.11.0 ipykernel==7.4.0 mcp==2.4.1 psutil==7.2.2
	touch $@
