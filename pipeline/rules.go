package pipeline

import (
	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
)

// recordRules sets down what every sampled row keeps, where too few rows are kept for a reader to find that out.
// An update adds its rows to the rules that there are.
func (j *job) recordRules(c *artifacts.Contents, sample *arrowbn.Table) {
	switch {
	case c.Rules != nil:
		c.Rules.Add(sample)
	case j.keepLimit() < sample.Rows():
		c.Rules = arrowbn.FindRules(c.Network, sample)
	default:
		return
	}
	c.Rules.Conceal(float64(j.leastShared))
}
