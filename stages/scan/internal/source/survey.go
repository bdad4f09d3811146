package source

import (
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/stages/scan/internal/treat"
	"github.com/tablebayes/tablebayes/stages/scan/internal/typing"
)

// surveyHeader finds the header of a survey tool's export, which takes more than one record. It returns the names
// and how many records they take, or 0.
//
// Qualtrics writes the names, the questions, and a row of JSON. SurveyMonkey writes the questions, and under them
// "Response" or the choices of a question that takes several columns.
func (h head) surveyHeader() (names []string, records int) {
	if len(h) < 3 {
		return nil, 0
	}
	isImportID := func(text string) bool { return strings.HasPrefix(strings.ReplaceAll(text, "'", `"`), `{"ImportId"`) }
	if slices.ContainsFunc(h[2].fields, isImportID) {
		return h[0].fields, 3
	}
	isResponse := func(text string) bool { return text == "Response" || text == "Open-Ended Response" }
	answers := func(r record) bool { return slices.ContainsFunc(r.fields, isResponse) }
	if !answers(h[1]) || h[1].fields[0] != "" || slices.ContainsFunc(h[2:], answers) {
		return nil, 0
	}
	names = make([]string, max(len(h[0].fields), len(h[1].fields)))
	copy(names, h[0].fields)
	question := ""
	for i, choice := range h[1].fields {
		if names[i] != "" {
			question = names[i]
		}
		if choice != "" && !isResponse(choice) {
			names[i] = question + "." + choice
		}
	}
	return names, 2
}

// standsAlone reports whether the first record has words that occur nowhere below it, in two or more columns whose
// other fields are a few categories.
func (h head) standsAlone() bool {
	const fewestRows, fewCategories = 30, 8
	if len(h) <= fewestRows || h.recurs() {
		return false
	}
	columns := 0
	for i, text := range h[0].fields {
		counts := map[string]int{}
		for _, r := range h[1:] {
			if i < len(r.fields) && r.fields[i] != "" {
				counts[r.fields[i]]++
			}
		}
		hasRare := false
		for _, count := range counts {
			hasRare = hasRare || count == 1
		}
		if typing.IsWord(text) && 0 < len(counts) && len(counts) <= fewCategories && !hasRare {
			columns++
		}
	}
	return columns >= 2
}

// hasRowNames reports whether each row starts with a name that the header leaves out, as R writes a table. The
// extra field might also be the last, or come of a decimal comma, so a file with commas must quote the names.
func (h head) hasRowNames(delimiter byte) bool {
	const fewestRows = 3
	if len(h) <= fewestRows {
		return false
	}
	seen := map[string]bool{}
	quoted, endsEmpty := h[0].quoted > 0, true
	for _, r := range h[1:] {
		if len(r.fields) != len(h[0].fields)+1 || r.fields[0] == "" || seen[r.fields[0]] {
			return false
		}
		seen[r.fields[0]] = true
		quoted = quoted && r.quoted > 0
		endsEmpty = endsEmpty && r.fields[len(r.fields)-1] == ""
	}
	return !endsEmpty && (quoted || (delimiter != ',' && !treat.NamesCode(h[0].first())))
}
