package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lookup"
	"github.com/tablebayes/tablebayes/pipeline/internal/tune"
	"github.com/tablebayes/tablebayes/stages/scan"
)

// addTargets gives contents that have their network the targets, each with its scorer and its card.
func (j *job) addTargets(
	ctx context.Context, c *artifacts.Contents, targets []declaredTarget, sample *arrowbn.Table, learned *tune.Result,
) error {
	if len(targets) > 0 {
		j.stage("targets")
	}
	m := &c.Manifest
	columns := lookup.Columns{Network: c.Network, Treatments: m.Columns}
	for _, t := range targets {
		// The model may list fewer categories than the sample to which the target was bound.
		if _, err := columns.TargetBoxes(t.Condition); err != nil {
			return fault.Input("the target %q: %v", t.Name, err)
		}
		t.chooseEvidence(c.Network)
		card, err := j.learnScorer(ctx, c, &t, tune.ScorerTask{Table: sample, HeldOut: learned.HeldOut, Trial: learned.Trial})
		if err != nil {
			return err
		}
		m.Targets = append(m.Targets, t.Target)
		if card != nil {
			m.ReportCard.Targets = append(m.ReportCard.Targets, *card)
		}
		m.Notes = append(m.Notes, targetNotes(t.Target, card)...)
	}
	return nil
}

// learnScorer gives a target its scorer, and the contents its trees. The task needs only its rows filled in.
func (j *job) learnScorer(
	ctx context.Context, c *artifacts.Contents, t *declaredTarget, task tune.ScorerTask,
) (*artifacts.TargetCard, error) {
	task.Target, task.Hits = t.Target, t.hits(task.Table)
	task.Network, task.TimeZone = c.Network, c.Manifest.TimeZone
	task.Seed = j.Seed
	scorer, err := tune.LearnScorer(ctx, task)
	if err != nil {
		return nil, err
	}
	if t.Scorer = scorer.Summary; t.Scorer != nil {
		t.Scorer.TableRows = c.Manifest.TotalRows
	}
	c.Trees = slices.DeleteFunc(c.Trees, func(n artifacts.TreeNode) bool { return n.Target == t.Name })
	c.Trees = append(c.Trees, scorer.Trees...)
	return scorer.Card, nil
}

func targetNotes(t artifacts.Target, card *artifacts.TargetCard) (notes []string) {
	if len(t.Tied) > 0 {
		notes = append(notes, fmt.Sprintf("the target %s takes no evidence from what restates its own columns: %s",
			t.Name, strings.Join(t.Tied, ", ")))
	}
	switch {
	case len(t.Evidence) == 0:
		notes = append(notes, fmt.Sprintf("the target %s has no column for evidence, so every row gets one score", t.Name))
	case t.Scorer == nil:
		notes = append(notes, fmt.Sprintf("the target %s is scored by the network alone, since a scorer of its own needs "+
			"%d sampled rows that meet it and %[2]d that do not", t.Name, tune.LeastOutcomes))
	}
	if card == nil {
		return notes
	}
	for _, s := range card.Suspects {
		notes = append(notes, fmt.Sprintf("column %q alone predicts the target %s suspiciously well (AUC %.3f); "+
			"if it is not known beforehand, leave it out of the target's evidence", s.Column, t.Name, s.AUC))
	}
	return notes
}

// refreshTargets learns an updated model's scorers again, from its kept rows. Where those are fewer than a scorer
// learned from, it stays as it is, and a note says that a rebuild is due.
func (j *job) refreshTargets(ctx context.Context, c *artifacts.Contents) (notes []string, err error) {
	m := &c.Manifest
	if len(m.Targets) == 0 {
		return nil, nil
	}
	j.stage("targets")
	m.Targets = slices.Clone(m.Targets)
	rows, whole := j.trainingRows(c)
	for i, target := range m.Targets {
		if target.Scorer != nil && !whole && (rows == nil || int64(rows.Rows()) < target.Scorer.Rows) {
			notes = append(notes, fmt.Sprintf("a rebuild is due: the model keeps too few rows to train the scorer of the "+
				"target %s again, so it has not learned from the newest %s of the table's %s rows",
				target.Name, humanize.Comma(m.TotalRows-target.Scorer.TableRows), humanize.Comma(m.TotalRows)))
			continue
		}
		if rows == nil {
			continue
		}
		t, err := bindTarget(lookup.Columns{Network: c.Network, Treatments: m.Columns}, target.Name, target.Condition)
		if err != nil {
			return nil, fmt.Errorf("the target %q: %w", target.Name, err)
		}
		t.Target = target
		if _, err := j.learnScorer(ctx, c, &t, tune.ScorerTask{Table: rows}); err != nil {
			return nil, err
		}
		m.Targets[i] = t.Target
	}
	return notes, nil
}

// trainingRows returns the kept rows as trees can learn from them, or nil, and whether they are the whole table.
func (j *job) trainingRows(c *artifacts.Contents) (rows *arrowbn.Table, whole bool) {
	m := &c.Manifest
	switch {
	case c.Rows == nil:
		return nil, false
	case m.Weight == nil || m.Weight.Kind != artifacts.WeightCounts:
		return c.Rows, int64(c.Rows.Rows()) >= m.TotalRows
	case int64(c.Rows.Rows()) < m.Weight.Rows:
		return nil, false
	}
	// The records behind one row of counts must be able to fall into different folds.
	return scan.Unweighted(c.Rows, m.Weight.Kind, j.Seed, cmp.Or(j.SampleRows, scan.MaxSampleRows)), true
}
