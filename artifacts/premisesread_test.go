package artifacts

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/premises"
)

func TestPremisesReadByColumnEqualThoseReadByRow(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	c := &Contents{Network: sampleContents(t).Network}
	// These fill several pages of each column, and a second row group, in which no premise has a condition.
	for i := range groupRows + 50 {
		p := premises.Premise{ID: fmt.Sprint("p", i), Target: fmt.Sprint("t", i/1000), Support: int64(i), KL: random.Float64()}
		if i%16 == 0 {
			p.TextNumeric, p.TextNatural = strings.Repeat("é", random.IntN(30)), fmt.Sprint("text ", i)
			for range random.IntN(4) {
				if i < groupRows {
					p.Conditions = append(p.Conditions, premises.Condition{Variable: fmt.Sprint("v", random.IntN(9)), State: p.TextNumeric})
				}
				p.Distribution = append(p.Distribution, premises.Outcome{State: fmt.Sprint(random.IntN(99)), Probability: random.Float64()})
			}
		}
		c.Premises = append(c.Premises, p)
	}
	run := open(t, publish(t, t.TempDir(), c, 0))
	got, err := run.Premises()
	must(t, err)
	rows, err := readFile[premiseRow](run, premisesFile)
	must(t, err)
	equal(t, "the number of premises", len(got), len(c.Premises))
	equal(t, "premises", got, convert(rows, premiseRow.premise))
}
