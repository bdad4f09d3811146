# Tools that the targets install go under .tools/, which git ignores.
TOOLS := $(CURDIR)/.tools
GO_BUILD := go build -trimpath
GOLANGCI_VERSION := v2.15.0
GOLANGCI := $(TOOLS)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint

# These flags shorten the first build. Every target gets them, since Go would compile each package again for a target
# whose flags differed. Nothing gets debugging data, which linking would drop. Inlining takes a third of a package's
# compile time, and is of little use in the libraries that wait on a network or handle a little JSON or Avro.
NOT_INLINED := cloud.google.com google.golang.org go.opentelemetry.io github.com/aws github.com/Azure github.com/AzureAD \
	github.com/google/s2a-go github.com/felixge github.com/apache/spark-connect-go github.com/modelcontextprotocol \
	github.com/twmb/avro github.com/goccy github.com/json-iterator github.com/blevesearch/geo
export GOFLAGS := $(shell go env GOFLAGS) -gcflags=all=-dwarf=false $(NOT_INLINED:%='-gcflags=%/...=-dwarf=false -l')
# SQLite is the only C of any size, since DuckDB comes compiled. Go's usual -O2 -g takes three times as long on it.
export CGO_CFLAGS ?= -O1

.PHONY: build demo test test-race vet lint integration clean

# Symbols and debugging data would add a third to the program. A panic still shows its functions and lines.
build:
	$(GO_BUILD) -ldflags='-s -w' -o bin/pipeline ./cmd/pipeline

demo: build
	bin/pipeline build --table fixtures/airlines.parquet --config fixtures/airlines.yaml
	bin/pipeline query airlines.bn "arr_delay > 60" --given "dep_delay > 120"

test:
	go test -trimpath -timeout 30m ./...

# The packages in which goroutines share memory. The whole suite takes twenty minutes under the race detector.
CONCURRENT := ./artifacts ./index ./premises ./pipeline/internal/tune ./sql/bnsql \
	$(addprefix ./cmd/pipeline/internal/,batch serve) \
	$(addprefix ./internal/,duck exact lake llm parallel rowfile rowscore tally) \
	$(addprefix ./stages/,discretize fit infer/... internal/family scan/internal/source scan structure validate)

test-race:
	go test -trimpath -race -timeout 30m $(CONCURRENT)
	go test -trimpath -race -timeout 30m -run Threads ./pipeline

vet:
	go vet -trimpath -tags integration,models ./...

lint: $(GOLANGCI)
	GOFLAGS="$$GOFLAGS -trimpath" $(GOLANGCI) run --timeout 30m ./...

$(GOLANGCI):
	GOBIN=$(dir $@) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

clean:
	rm -rf bin dist

include $(wildcard mk/*.mk)
