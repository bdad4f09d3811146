package artifacts

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	"github.com/tablebayes/tablebayes/arrowbn"
)

const rulesFile = "rules.json"

// WriteRules stores the rules of a table, for a run that keeps too few rows to show them. It writes nothing for nil.
func (d *Draft) WriteRules(ctx context.Context, rules *arrowbn.Rules) error {
	if rules == nil {
		return nil
	}
	return d.file(ctx, rulesFile, func(w io.Writer) error { return json.NewEncoder(w).Encode(rules) })
}

// Rules returns the stored rules, or nil if the run has none.
func (r *Run) Rules() (rules *arrowbn.Rules, err error) {
	if _, stored := r.manifest.Checksums[rulesFile]; !stored {
		return nil, nil
	}
	if err := r.Check(rulesFile); err != nil {
		return nil, err
	}
	text, err := os.ReadFile(filepath.Join(r.path, rulesFile))
	if err != nil {
		return nil, err
	}
	err = r.guard(rulesFile, func() error { return json.Unmarshal(text, &rules) })
	return rules, err
}
