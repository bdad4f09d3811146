# Tools that the targets install go under .tools/, which git ignores.
TOOLS := $(CURDIR)/.tools
GO_BUILD := go build -trimpath
GOLANGCI_VERSION := v2.15.0
GOLANGCI := $(TOOLS)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint

.PHONY: build demo test vet lint integration clean

# Symbols and debugging data would add a third to the program. A panic still shows its functions and lines.
build:
	$(GO_BUILD) -ldflags='-s -w' -o bin/pipeline ./cmd/pipeline

demo: build
	bin/pipeline build --table fixtures/airlines.parquet --config fixtures/airlines.yaml
	bin/pipeline query airlines.bn "arr_delay > 60" --given "dep_delay > 120"

test:
	go test -trimpath -timeout 30m ./...

vet:
	go vet -trimpath -tags integration,models ./...

lint: $(GOLANGCI)
	GOFLAGS="$$GOFLAGS -trimpath" $(GOLANGCI) run --timeout 30m ./...

$(GOLANGCI):
	GOBIN=$(dir $@) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

clean:
	rm -rf bin dist

include $(wildcard mk/*.mk)
