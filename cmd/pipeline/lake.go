package main

import (
	"context"

	_ "github.com/tablebayes/tablebayes/cmd/pipeline/internal/cloud" // the drivers for s3://, gs:// and az://
	"github.com/tablebayes/tablebayes/internal/lake"
)

// modelPath turns a MODEL argument into a local path, by way of the cache if it is in an object store.
func (a *app) modelPath(ctx context.Context, model string) (string, error) {
	if !lake.IsURL(model) {
		return model, nil
	}
	return lake.Fetch(ctx, model)
}
