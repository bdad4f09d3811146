package inspect

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
)

// A page lines up the fields of each section's rows.
type page struct{ *tabwriter.Writer }

func (p page) heading(text string) { fmt.Fprintf(p, "\n%s\n", text) }

// row escapes the characters of users' text that would break a line or drive the terminal.
func (p page) row(fields ...string) {
	for i, field := range fields {
		if strings.ContainsFunc(field, unicode.IsControl) {
			quoted := strconv.Quote(field)
			fields[i] = quoted[1 : len(quoted)-1]
		}
	}
	fmt.Fprintln(p, "  "+strings.Join(fields, "\t"))
}

// fact writes a row unless its value is empty.
func (p page) fact(name, value string) {
	if value != "" {
		p.row(name, value)
	}
}

// WriteText writes the view for a terminal.
func (v *View) WriteText(w io.Writer) error {
	var text bytes.Buffer
	p := page{tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)}
	if v.narrowed {
		v.writeVariable(p, v.Variables[0])
	} else {
		v.writeSummary(p)
		v.writeTargets(p)
		v.writeVariables(p)
		v.writeTreatments(p)
	}
	v.writeEdges(p)
	if !v.narrowed {
		writeReportCard(p, v.ReportCard)
	}
	if len(v.Insights) > 0 {
		p.heading("Insights")
	}
	for _, insight := range v.Insights {
		p.row(strconv.Itoa(insight.Rank)+".", insight.TextNumeric)
	}
	if err := p.Flush(); err != nil {
		return err
	}
	var trimmed strings.Builder
	for line := range strings.Lines(strings.TrimPrefix(text.String(), "\n")) {
		trimmed.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	_, err := io.WriteString(w, trimmed.String())
	return err
}

func (v *View) writeSummary(p page) {
	p.heading("Run " + v.RunID)
	p.fact("made", fmt.Sprintf("%s by %s, version %s", v.Created.UTC().Format(time.DateTime+" MST"), v.Command, v.Program))
	p.fact("source", v.Source.Table)
	if len(v.Source.Files) > 1 {
		p.fact("files", humanize.Comma(int64(len(v.Source.Files))))
	}
	if v.TotalRows > 0 {
		p.fact("rows", fmt.Sprintf("%s counted, %s sampled, %s kept", humanize.Comma(v.TotalRows), humanize.Comma(v.SampleRows), humanize.Comma(v.KeptRows)))
	}
	if v.SkippedRows > 0 {
		p.fact("malformed rows", humanize.Comma(v.SkippedRows)+" left out")
	}
	p.fact("variables", strconv.Itoa(len(v.Variables)))
	p.fact("edges", strconv.Itoa(len(v.Edges)))
	p.fact("embeddings", v.EmbeddingModel)
	for _, term := range slices.Sorted(maps.Keys(v.Terms)) {
		p.fact("term", term+": "+v.Terms[term])
	}
	for _, note := range v.Notes {
		p.fact("note", note)
	}
}

// gain words the share of a variable's held-out log-loss that its parents remove.
func (v *View) gain(name string) string {
	if v.ReportCard == nil {
		return ""
	}
	at := slices.IndexFunc(v.ReportCard.Variables, func(c artifacts.VariableCard) bool { return c.Name == name })
	if at < 0 {
		return ""
	}
	return percent(v.ReportCard.Variables[at].Gain)
}

func percent(share float64) string {
	return strings.Replace(fmt.Sprintf("%.1f%%", 100*share), "-0.0%", "0.0%", 1)
}

func (v *View) writeVariables(p page) {
	p.heading("Variables (--variable NAME shows one's states)")
	gain := ""
	if v.ReportCard != nil {
		gain = "gain"
	}
	p.row("name", "type", "states", gain, "parents")
	for _, variable := range v.Variables {
		p.row(variable.Name, string(variable.Type), strconv.Itoa(len(variable.States)), v.gain(variable.Name), strings.Join(variable.Parents, ", "))
	}
}

// writeTreatments lists the columns of which there is more to say than that they are modelled.
func (v *View) writeTreatments(p page) {
	notable := slices.DeleteFunc(slices.Clone(v.Columns), func(t artifacts.Treatment) bool { return t.Action == "modelled" && t.Reason == "" })
	if len(notable) > 0 {
		p.heading("Columns")
	}
	for _, t := range notable {
		p.row(t.Column, t.SQLType, t.Action, t.Reason)
	}
}

func (v *View) writeVariable(p page, variable Variable) {
	p.heading("Variable")
	p.fact("name", variable.Name)
	p.fact("type", strings.TrimSuffix(fmt.Sprintf("%s (%s)", variable.Type, variable.SQLType), " ()"))
	p.fact("description", variable.Description)
	p.fact("unit", variable.Unit)
	p.fact("synonyms", strings.Join(variable.Synonyms, ", "))
	if variable.Derivation != "" {
		p.fact("derived", fmt.Sprintf("the %s of %s", variable.Derivation, variable.Source))
	}
	p.fact("function of", strings.Join(variable.FunctionOf, ", "))
	p.fact("parents", strings.Join(variable.Parents, ", "))
	p.fact("held-out gain", v.gain(variable.Name))
	for _, marker := range slices.Sorted(maps.Keys(variable.Markers)) {
		p.fact("read as NULL", fmt.Sprintf("%q (%s)", marker, humanize.Comma(variable.Markers[marker])))
	}
	p.heading("States")
	if v.TotalRows == 0 {
		for _, s := range variable.States {
			p.row(s.Label)
		}
		return
	}
	p.row("label", "in words", "rows", "share")
	for _, s := range variable.States {
		p.row(s.Label, s.Natural, humanize.Comma(s.Count), percent(float64(s.Count)/float64(v.TotalRows)))
	}
}

func (v *View) writeEdges(p page) {
	if len(v.Edges) == 0 {
		return
	}
	p.heading("Edges (strength in nats)")
	for _, e := range slices.SortedStableFunc(slices.Values(v.Edges), func(a, b arrowbn.Edge) int { return cmp.Compare(b.Strength, a.Strength) }) {
		remarks := []string{string(e.Origin)}
		if e.Reversible {
			remarks = append(remarks, "either direction fits")
		}
		if e.Confidence != nil {
			remarks = append(remarks, "confidence "+percent(*e.Confidence))
		}
		if e.Justification != "" {
			remarks = append(remarks, e.Justification)
		}
		p.row(e.Parent+" -> "+e.Child, fmt.Sprintf("%.3f", e.Strength), strings.Join(remarks, "; "))
	}
}

func writeReportCard(p page, card *artifacts.ReportCard) {
	if card == nil {
		return
	}
	p.heading(fmt.Sprintf("Report card (%s held-out rows)", humanize.Comma(card.HeldOutRows)))
	p.fact("log-loss", fmt.Sprintf("%.3f nats a row, against %.3f for independent columns: a gain of %s", card.LogLoss, card.BaselineLogLoss, percent(card.Gain)))
	if q := card.Questions; q.Count > 0 {
		p.fact("mean error", fmt.Sprintf("%.4f on %d random questions; the network alone %.4f, counting alone %.4f", q.Error, q.Count, q.NetworkError, q.CountingError))
	}
}
