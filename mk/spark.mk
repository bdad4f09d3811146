# A real Spark Connect server on the loopback address, which the tests start and stop.
SPARK_VERSION := 4.1.2
ICEBERG := iceberg-spark-runtime-4.1_2.13
ICEBERG_VERSION := 1.11.0
DELTA := delta-spark_4.1_2.13
DELTA_VERSION := 4.1.0
SPARK := $(TOOLS)/spark-$(SPARK_VERSION)
ICEBERG_JAR := $(SPARK)/$(ICEBERG)-$(ICEBERG_VERSION).jar
DELTA_JAR := $(SPARK)/$(DELTA)-$(DELTA_VERSION).jar
DELTA_STORAGE_JAR := $(SPARK)/delta-storage-$(DELTA_VERSION).jar

.PHONY: integration-spark bench-spark

integration: integration-spark

integration-spark: build $(SPARK)/installed $(DELTA_JAR) $(DELTA_STORAGE_JAR)
	PATH="$(SPARK)/bin:$$PATH" SPARK_JARS=$(ICEBERG_JAR),$(DELTA_JAR),$(DELTA_STORAGE_JAR) \
		go test -trimpath -count=1 -timeout 30m -tags integration ./stages/scan/spark

bench-spark: build $(SPARK)/installed
	PATH="$(SPARK)/bin:$$PATH" go test -trimpath -timeout 30m -tags integration ./stages/scan/spark \
		-run '^$$' -bench Passes -benchtime 1x $(FLAGS)

$(SPARK)/installed:
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --no-compile pyspark==$(SPARK_VERSION)
	mvn --quiet --batch-mode dependency:copy -Dartifact=org.apache.iceberg:$(ICEBERG):$(ICEBERG_VERSION) -DoutputDirectory=$(@D)
	touch $@

$(DELTA_JAR) $(DELTA_STORAGE_JAR): $(SPARK)/%-$(DELTA_VERSION).jar:
	mvn --quiet --batch-mode dependency:copy -Dartifact=io.delta:$*:$(DELTA_VERSION) -DoutputDirectory=$(@D)
