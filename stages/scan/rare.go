package scan

import (
	"context"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/stages/scan/internal/place"
	"github.com/tablebayes/tablebayes/stages/scan/internal/rarity"
)

// A Plan gives each row a level, by how rare its values are, and each level a chance of being drawn.
type Plan = rarity.Plan

// A RareSource is a source that can draw rows by their rarity, as this module's all can. Of any other, a model
// keeps a uniform sample.
type RareSource interface {
	// Rare reads the table again, and draws each row above level 0 with its level's chance. The result has the
	// plan's variables, and no place in it is that of another row in the sample.
	Rare(ctx context.Context, plan *Plan) (*arrowbn.Table, error)
}

func (t *table) Rare(ctx context.Context, plan *Plan) (*arrowbn.Table, error) {
	vars := make([]*arrowbn.Variable, len(plan.Variables))
	for i, v := range plan.Variables {
		vars[i] = v.Variable
	}
	readings, err := t.bindVariables(ctx, vars)
	if err != nil {
		return nil, err
	}
	collectors := make([]*collector, len(readings))
	for i, r := range readings {
		collectors[i] = &collector{reading: r, wanted: true}
	}
	decoders := make([]decoder, parallel.Workers())
	graders := make([]*rarity.Grader, len(decoders))
	for w := range graders {
		graders[w] = plan.NewGrader()
	}
	drawn, at := new(arrowbn.Table), t.cursor()
	drawn.Columns, err = t.collectChosen(ctx, collectors, plan.Expected, func(b *batch) ([][]uint16, error) {
		levels := make([][]uint8, len(b.chunks))
		err := b.inParallel(ctx, len(b.chunks), func(w, i int) error {
			levels[i] = graders[w].Levels(b.chunks[i].Len(), decoders[w].decode(readings, b.chunks[i]))
			return nil
		})
		if err != nil {
			return nil, err
		}
		chosen := make([][]uint16, len(b.chunks))
		for i := range b.chunks {
			at.advance(len(levels[i]), func(offset, length int, first uint64) {
				for row, level := range levels[i][offset : offset+length] {
					p := first + uint64(row)
					if level > 0 && place.Draw(t.options.Seed, p) <= plan.Chance(level) {
						chosen[i] = append(chosen[i], uint16(offset+row))
						drawn.Places = append(drawn.Places, p)
					}
				}
			})
		}
		return chosen, nil
	})
	if err != nil {
		return nil, err
	}
	return drawn, nil
}
