SEAWEEDFS_VERSION := 4.18
WEED := $(TOOLS)/seaweedfs-$(SEAWEEDFS_VERSION)/bin/weed

.PHONY: integration-s3 integration-faults

integration: integration-s3 integration-faults

# The test starts SeaweedFS on loopback, and stops it afterwards.
integration-s3: build $(WEED)
	PIPELINE=$(CURDIR)/bin/pipeline WEED=$(WEED) go test -trimpath -count=1 -tags integration -run '^TestS3$$' ./cmd/pipeline/internal/cloud

# Kills builds, and fills their disk.
integration-faults: build
	PIPELINE=$(CURDIR)/bin/pipeline go test -trimpath -count=1 -timeout 30m -tags integration -run Program ./artifacts

$(WEED):
	micromamba create -q -y -p $(TOOLS)/seaweedfs-$(SEAWEEDFS_VERSION) -c conda-forge seaweedfs=$(SEAWEEDFS_VERSION)
