package pipeline

import (
	"context"

	"github.com/tablebayes/tablebayes/stages/scan"
)

func (s *lakeSource) Duplicates(ctx context.Context) (scan.Duplicates, error) {
	if err := s.download(ctx); err != nil {
		return scan.Duplicates{}, err
	}
	return s.local.(scan.DuplicateCounter).Duplicates(ctx)
}
