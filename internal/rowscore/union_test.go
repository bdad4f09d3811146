package rowscore

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
)

func TestScoresOfUnionsFollowInclusionAndExclusion(t *testing.T) {
	net := network(t, "alarm")
	engine, random := must(New(net, artifacts.Manifest{}, nil)), rand.New(rand.NewPCG(5, 5))
	for range 20 {
		order := random.Perm(len(net.Nodes()))
		var parts [3]string
		for i := range parts {
			v := net.Nodes()[order[i]].Variable
			parts[i] = fmt.Sprintf("%q <> '%s'", v.Name, v.Categories()[0])
		}
		a, b := parts[0], parts[1]+" AND "+parts[2]
		columns, rows, evidence := randomRows(net, random, order[3:][:1+random.IntN(30)], 20)
		scores := scoreAll(t, engine, Goal{Probability, a + " OR " + b}, columns, rows)
		for row, given := range evidence {
			if _, err := net.Distribution(order[0], given); err != nil {
				continue // the row cannot happen
			}
			probability := func(text string) float64 {
				var findings []arrowbn.Finding
				for _, c := range must(must(arrowbn.ParsePredicate(text)).Bind(net)) {
					findings = append(findings, c.Finding())
				}
				return must(net.Probability(findings, given))
			}
			want := probability(a) + probability(b) - probability(a+" AND "+b)
			if !near(scores[row].Value, want) {
				t.Fatalf("%s OR %s: got %v, want %v", a, b, scores[row].Value, want)
			}
		}
	}
}
