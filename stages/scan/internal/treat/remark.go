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
	if c.Kind == arrowbn.Text && c.Distinct() <= manyCategories {
		return spellings(c.Texts)
	}
	var hints []string
	for _, doubt := range c.Doubts {
		hints = append(hints, doubt.Hint)
	}
	return strings.Join(hints, "; it also ")
}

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
