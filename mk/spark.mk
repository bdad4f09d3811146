# A real Spark Connect server on the loopback address, which the tests start and stop.
SPARK_VERSION := 4.1.2
ICEBERG := iceberg-spark-runtime-4.1_2.13
ICEBERG_VERSION := 1.11.0
SPARK := $(TOOLS)/spark-$(SPARK_VERSION)

.PHONY: integration-spark

integration: integration-spark

integration-spark: build $(SPARK)/installed
	PATH="$(SPARK)/bin:$$PATH" ICEBERG_JAR=$(SPARK)/$(ICEBERG)-$(ICEBERG_VERSION).jar \
		go test -trimpath -count=1 -timeout 30m -tags integration ./stages/scan/spark

$(SPARK)/installed:
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --no-compile pyspark==$(SPARK_VERSION)
	mvn --quiet --batch-mode dependency:copy -Dartifact=org.apache.iceberg:$(ICEBERG):$(ICEBERG_VERSION) -DoutputDirectory=$(@D)
	touch $@
