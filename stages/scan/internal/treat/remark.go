package treat

import (
	"fmt"
	"strings"

	"golang.org/x/text/width"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// Remark returns what may be a slip in a modelled column, to follow its name, or "". The values are
// never changed for it, so that the model's counts stay those of a GROUP BY.
func Remark(c *arrowbn.Column) string {
	switch {
	case c.Kind == arrowbn.Text && c.Distinct() <= manyCategories:
		return spellings(c.Texts)
	case (c.Kind == arrowbn.Integer || c.Kind == arrowbn.Number) && c.Distinct() > 0 && named(c.Name, dateWords):
		for _, count := range dateCounts {
			if count.low <= c.Numbers[0] && c.Numbers[c.Distinct()-1] < count.high {
				return fmt.Sprintf("was read as numbers; if they are dates, set its date_format to %s", count.format)
			}
		}
	}
	return ""
}

var (
	dateWords = strings.Fields("date day datetime timestamp time at on ts dt created updated")
	// dateCounts are the ways to write a recent date as a number.
	dateCounts = []struct {
		format    string
		low, high float64
	}{{"excel", 20_000, 60_000}, {"%Y%m%d", 1900_00_00, 2100_00_00}, {"unix", 5e8, 4e9}, {"unix_ms", 5e11, 4e12}}
)

// spellings finds two categories that differ only in letter case, width, spacing, a last full stop or the
// style of their punctuation.
func spellings(texts []string) string {
	plain := strings.NewReplacer("’", "'", "‘", "'", "“", `"`, "”", `"`, "–", "-", "—", "-")
	seen := map[string]string{}
	for _, text := range texts {
		key := strings.TrimSuffix(strings.Join(strings.Fields(strings.ToLower(plain.Replace(width.Fold.String(text)))), " "), ".")
		if other, ok := seen[key]; ok {
			return fmt.Sprintf("has both %.40q and %.40q, which are kept apart", other, text)
		}
		seen[key] = text
	}
	return ""
}
