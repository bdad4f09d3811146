package inspect

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tablebayes/tablebayes/artifacts"
)

// writeTargets gives each declared target a section, with its card if it has one.
func (v *View) writeTargets(p page) {
	for i, t := range v.Targets {
		p.heading(fmt.Sprintf("Target %d", i+1))
		if t.Name != t.Condition {
			p.fact("name", t.Name)
		}
		p.fact("condition", t.Condition)
		p.fact("evidence", strings.Join(t.Evidence, ", "))
		p.fact("tied to it", strings.Join(t.Tied, ", "))
		if s := t.Scorer; s != nil {
			p.fact("scorer", fmt.Sprintf("%s trees from %s rows, and %s of the network's log-odds",
				humanize.Comma(int64(s.Trees)), humanize.Comma(s.Rows), percent(s.NetworkShare)))
		} else {
			p.fact("scorer", "the network alone")
		}
		if v.ReportCard != nil && i < len(v.ReportCard.Targets) {
			writeTargetCard(p, v.ReportCard.Targets[i])
		}
	}
}

func writeTargetCard(p page, card artifacts.TargetCard) {
	p.fact("held out", fmt.Sprintf("%s rows, of which %s meet it", humanize.Comma(card.HeldOutRows), percent(card.Rate)))
	p.fact("log-loss", fmt.Sprintf("%.3f (the network alone %.3f, the base rate %.3f)",
		card.LogLoss, card.NetworkLogLoss, card.BaselineLogLoss))
	if card.AUC != nil {
		p.fact("AUC", fmt.Sprintf("%.3f", *card.AUC))
	}
	for _, s := range card.Suspects {
		p.fact("suspect", fmt.Sprintf("%s, with an AUC of %.3f alone", s.Column, s.AUC))
	}
	label := "calibration"
	for _, band := range card.Calibration {
		p.row(label, fmt.Sprintf("scored %s, observed %s (rows: %s)",
			percent(band.Predicted), percent(band.Observed), humanize.Comma(band.Count)))
		label = ""
	}
}
