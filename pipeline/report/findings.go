package report

import (
	"context"
	"errors"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/stages/infer"
)

const (
	// mostGrouped is how many of a target's drivers have their groups in the page, and mostGroups how many each.
	mostGrouped = 6
	mostGroups  = 200
	// leastGroupRows keeps out of the page a group so small that it would tell of single rows.
	leastGroupRows = 10
)

// A finding has the answers that the served page would fetch for a declared target, or why there are none.
type finding struct {
	Name      string          `json:"name"`
	Condition string          `json:"condition"`
	Answer    *infer.Answer   `json:"answer,omitempty"`
	Why       *infer.Why      `json:"why,omitempty"`
	Groups    []*infer.Groups `json:"groups,omitempty"`
	Refusal   string          `json:"refusal,omitempty"`
}

// findingsOf asks the contents as a reader would ask the published run, so the page shows nothing that the model
// withholds.
func findingsOf(ctx context.Context, c *artifacts.Contents) ([]finding, error) {
	if len(c.Manifest.Targets) == 0 {
		return nil, nil
	}
	model, err := infer.New(c)
	if err != nil {
		return nil, err
	}
	var findings []finding
	for _, target := range c.Manifest.Targets {
		f := finding{Name: target.Name, Condition: target.Condition}
		err := f.ask(ctx, model)
		if errors.Is(err, arrowbn.ErrInput) || errors.Is(err, arrowbn.ErrNoAnswer) {
			f.Refusal = err.Error()
		} else if err != nil {
			return nil, err
		}
		findings = append(findings, f)
	}
	return findings, nil
}

func (f *finding) ask(ctx context.Context, model *infer.Model) (err error) {
	f.Answer, err = infer.As[*infer.Answer](model.Answer(ctx, infer.Request{Kind: infer.KindProbability, Target: f.Condition}))
	if err != nil {
		return err
	}
	f.Why, err = infer.As[*infer.Why](model.Answer(ctx, infer.Request{Kind: infer.KindWhy, Target: f.Name}))
	if err != nil {
		return err
	}
	for _, driver := range f.Why.Drivers[:min(len(f.Why.Drivers), mostGrouped)] {
		groups, err := groupsBy(ctx, model, f.Condition, driver.Column)
		if err != nil {
			return err
		}
		f.Groups = append(f.Groups, groups)
	}
	return nil
}

func groupsBy(ctx context.Context, model *infer.Model, target, column string) (*infer.Groups, error) {
	request := infer.Request{Target: target, By: []string{predicate.Identifier(column)}, Limit: mostGroups}
	network := model.Network()
	if network.Nodes()[network.Index(column)].Variable.Kind != arrowbn.Text {
		request.Order = infer.OrderNatural
	}
	groups, err := infer.As[*infer.Groups](model.Answer(ctx, request))
	if err != nil {
		return nil, err
	}
	groups.Groups = slices.DeleteFunc(groups.Groups, func(g infer.Group) bool {
		return g.Matched != nil && *g.Matched < leastGroupRows
	})
	return groups, nil
}
