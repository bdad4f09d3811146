PREFIX ?= /usr/local
VERSION = $(shell sed -n 's/^const ProgramVersion = "\(.*\)"/\1/p' artifacts/version.go)
RELEASE = tablebayes-$(VERSION)-$(shell go env GOOS)-$(shell go env GOARCH)

.PHONY: install dist integration-release

# stage lays the program, the extension and the completions out under a prefix.
define stage
	install -d "$(1)/bin" "$(1)/lib/tablebayes" "$(1)/share/bash-completion/completions" \
		"$(1)/share/zsh/site-functions" "$(1)/share/fish/vendor_completions.d" "$(1)/share/doc/tablebayes"
	install -m 755 bin/pipeline "$(1)/bin/"
	install -m 644 bin/bn.duckdb_extension "$(1)/lib/tablebayes/"
	bin/pipeline completion bash > "$(1)/share/bash-completion/completions/pipeline"
	bin/pipeline completion zsh > "$(1)/share/zsh/site-functions/_pipeline"
	bin/pipeline completion fish > "$(1)/share/fish/vendor_completions.d/pipeline.fish"
	cp -R LICENSE README.md docs "$(1)/share/doc/tablebayes/"
	mk/licences.sh > "$(1)/share/doc/tablebayes/THIRD_PARTY_LICENSES"
endef

install: build extension
	$(call stage,$(DESTDIR)$(PREFIX))

dist: build extension
	rm -rf dist/$(RELEASE)
	$(call stage,dist/$(RELEASE))
	cp LICENSE dist/$(RELEASE)/
	tar -C dist -czf dist/$(RELEASE).tar.gz $(RELEASE)
	rm -r dist/$(RELEASE)

integration: integration-release

integration-release:
	go test -trimpath -count=1 -timeout 30m -tags integration -run Release .
