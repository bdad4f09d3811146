.PHONY: integration-browser

integration: integration-browser

# Needs chromium on PATH, or a browser named in CHROMIUM. SCREENSHOTS=/some/folder saves a picture of each page.
integration-browser: build
	PIPELINE=$(CURDIR)/bin/pipeline go test -trimpath -count=1 -timeout 30m -tags integration ./cmd/pipeline/internal/browser
	$(MAKE) $(WEED)
	PIPELINE=$(CURDIR)/bin/pipeline WEED=$(WEED) go test -trimpath -count=1 -tags integration -run '^TestModelInBucket$$' ./cmd/pipeline/internal/cloud
