package typing

import (
	"slices"
	"strings"
)

// programMarkers are what programs write for a missing value in every column alike.
var programMarkers = []string{
	"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "(null)", `\N`, "?", ".",
}

// nullPrefix starts the Spelling of a text column, which lists its file's markers.
const nullPrefix = "null: "

// observeMarkers notes the markers that stand among a column's numbers, dates or booleans.
func (s *Setting) observeMarkers(p *Profile) {
	values := p.numbers.count + p.dates.count + p.times.count + p.booleans.count
	typed := values > 0 && p.prose.count == 0 && p.sortWords().unknown.count*20 <= values
	for _, marker := range programMarkers {
		isSure := marker == `\N` // no one means it as text
		if p.words[marker] != nil && (typed || isSure) && !slices.Contains(s.markers, marker) {
			s.markers = append(s.markers, marker)
		}
	}
}

// settleText reads the file's own markers as NULL in a column of text. New rows for a model have those that its
// table had.
func (p *Profile) settleText(parser *Parser, s Setting) {
	var markers []string
	if earlier, ok := strings.CutPrefix(p.rules.Spelling, nullPrefix); ok {
		markers = strings.Fields(earlier)
	} else if s.SharesMarkers && !parser.forced {
		markers = slices.Sorted(slices.Values(s.markers))
	}
	if i := slices.Index(markers, "NA"); i >= 0 && p.rules.Prefer == "" && p.holdsShortCodes() {
		markers = slices.Delete(markers, i, i+1)
		if p.words["NA"] != nil {
			parser.Doubtful = true
			parser.note(`"NA" was kept as a code like the rest; list it under the column's markers if it means missing`)
		}
	}
	if len(markers) > 0 {
		parser.marked.texts = slices.Concat(parser.marked.texts, markers)
		parser.Spelling = nullPrefix + strings.Join(markers, " ")
	}
}

// holdsShortCodes reports whether the column's words are capitals such as US, EU or EMEA, among which NA may be
// Namibia or North America.
func (p *Profile) holdsShortCodes() bool {
	codes := 0
	for word := range p.words {
		if slices.Contains(programMarkers, word) {
			continue
		}
		if len(word) < 2 || len(word) > 5 || strings.Trim(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != "" {
			return false
		}
		if len(word) == 2 || word == "EMEA" || word == "APAC" {
			codes++
		}
	}
	return codes > 0
}
