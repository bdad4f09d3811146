package main

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/pipeline"
)

// printResult ends a command that publishes a run.
func (a *app) printResult(r *pipeline.Result, err error) error {
	if err != nil {
		return err
	}
	a.progress.Done()
	if r.Unchanged {
		return a.print(r, "%s is up to date (run %s), so nothing was done.\n", r.Model, r.RunID)
	}
	return a.print(r, "%s", summary(r))
}

func summary(r *pipeline.Result) string {
	var s strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&s, format+"\n", args...) }
	some := func(n int, noun string) string {
		return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
	}
	sizes := []string{some(r.Variables, "variable"), some(r.Edges, "edge"), some(r.Premises, "premise"), some(r.Insights, "insight")}
	if r.TotalRows > 0 {
		sizes = append([]string{some(int(r.TotalRows), "row")}, sizes...)
	}
	line("Published %s: %s.", r.Model, strings.Join(sizes, ", "))
	if r.SkippedRows > 0 {
		line("Left out %s.", some(int(r.SkippedRows), "malformed row"))
	}
	for _, t := range r.SkippedColumns {
		line("Skipped column %q: %s.", t.Column, t.Reason)
	}
	for _, note := range r.Notes {
		line("Note: %s.", note)
	}
	if r.ReportCard != nil {
		for _, t := range r.ReportCard.Targets {
			line("Target %s: %s.", t.Name, targetSummary(t))
		}
	}
	if card := r.ReportCard; card != nil && card.Gain < 0.005 {
		line("On held-out rows, the network does no better than independent columns.")
	} else if card != nil {
		line("On held-out rows, the network removes %.0f%% of the log-loss of independent columns.", 100*card.Gain)
	}
	if r.KeptRows > 0 {
		line("The model holds %s of the table, for counting; --keep-rows 0 keeps none.", some(int(r.KeptRows), "row"))
	}
	next := "pipeline inspect " + shellWord(r.Model)
	for i, insight := range r.TopInsights {
		if i == 0 {
			line("\nTop insights:")
			next = "pipeline query " + shellWord(r.Model) + " " + shellWord(predicate.QuoteName(insight.Target))
		}
		line("  %d. %s", insight.Rank, insight.TextNumeric)
	}
	line("\nTry: %s", next)
	if !strings.Contains(r.Model, "://") {
		line("Report: %s/current/report.html", strings.TrimSuffix(r.Model, "/"))
	}
	return s.String()
}

func targetSummary(t artifacts.TargetCard) string {
	rows := humanize.Comma(t.HeldOutRows)
	if t.AUC == nil {
		return fmt.Sprintf("all %s held-out rows have the same outcome, so its scores cannot be graded", rows)
	}
	return fmt.Sprintf("on %s held-out rows, AUC %.3f and log-loss %.3f, against %.3f for the base rate",
		rows, *t.AUC, t.LogLoss, t.BaselineLogLoss)
}

var plainWord = regexp.MustCompile(`^[\w./:-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
