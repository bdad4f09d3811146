package elicit

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/textutil"
)

// A Variable is what an LLM is told about one variable.
type Variable struct {
	Name string `json:"name"`
	// Title is a longer name, such as "arrival delay" for arr_delay.
	Title        string `json:"title,omitempty"`
	Description  string `json:"description,omitempty"`
	Distribution string `json:"distribution,omitempty"`
}

// maxMetadataMiB is hundreds of times any real file, which has a line for each column.
const maxMetadataMiB = 16

// ReadMetadata reads a CSV file in the PromptBN paper's form (var_name, var_description, var_distribution)
// or in BIRD's (original_column_name, column_name, column_description, value_description).
func ReadMetadata(r io.Reader) ([]Variable, error) {
	reader, err := openCSV(r)
	if err != nil {
		return nil, err
	}
	header, err := reader.Read()
	if err != nil {
		return nil, fault.Input("the metadata has no header: %w", err)
	}
	find := func(names ...string) int {
		return slices.IndexFunc(header, func(h string) bool { return slices.Contains(names, strings.ToLower(strings.TrimSpace(h))) })
	}
	name, title := find("var_name", "original_column_name"), find("column_name")
	description, distribution := find("var_description", "column_description"), find("var_distribution", "value_description")
	if name < 0 {
		return nil, fault.Input("the metadata's header has neither var_name nor original_column_name; it has %q", header)
	}
	var variables []Variable
	seen := map[string]bool{}
	for {
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fault.Input("the metadata: %w", err)
		}
		cell := func(i int) string {
			if i < 0 || i >= len(record) {
				return ""
			}
			return strings.TrimSpace(record[i])
		}
		v := Variable{cell(name), oneLine(cell(title)), oneLine(cell(description)), oneLine(cell(distribution))}
		switch line, _ := reader.FieldPos(0); {
		case v == Variable{}:
			continue
		case len(record) > len(header) && strings.TrimSpace(strings.Join(record[len(header):], "")) != "":
			return nil, fault.Input("line %d of the metadata has %d cells and the header %d; quote any cell that holds a separator", line, len(record), len(header))
		case v.Name == "":
			return nil, fault.Input("line %d of the metadata names no variable", line)
		case seen[strings.ToLower(v.Name)]:
			return nil, fault.Input("line %d of the metadata names %q a second time", line, v.Name)
		}
		seen[strings.ToLower(v.Name)] = true
		variables = append(variables, v)
	}
	if len(variables) == 0 {
		return nil, fault.Input("the metadata describes no variable")
	}
	return variables, nil
}

// openCSV reads with the header's own separator.
func openCSV(r io.Reader) (*csv.Reader, error) {
	text, err := textutil.ReadAll(r, maxMetadataMiB)
	if err != nil {
		return nil, fault.Input("cannot read the metadata: %w", err)
	}
	reader := csv.NewReader(strings.NewReader(text))
	reader.FieldsPerRecord = -1
	if i := strings.IndexAny(text, ",;\t"); i >= 0 {
		reader.Comma = rune(text[i])
	}
	return reader, nil
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// describe returns the metadata of each variable, with gaps filled from the variable itself.
func describe(variables []*arrowbn.Variable, metadata []Variable) []Variable {
	described := make([]Variable, len(variables))
	for i, v := range variables {
		if j := slices.IndexFunc(metadata, func(m Variable) bool { return strings.EqualFold(m.Name, v.Name) }); j >= 0 {
			described[i] = metadata[j]
		}
		d := &described[i]
		d.Name = v.Name
		if v.Description != "" {
			d.Description = v.Description
		}
		if d.Distribution == "" {
			d.Distribution = distributionOf(v)
		}
	}
	return described
}

// distributionOf says what values a variable takes: a few categories, or the range.
func distributionOf(v *arrowbn.Variable) string {
	const mostShown, longestShown = 8, 40
	text := string(v.Kind)
	cells := slices.DeleteFunc(slices.Clone(v.Cells), func(c arrowbn.Cell) bool { return c.Rest })
	if v.Kind == arrowbn.Text {
		slices.SortStableFunc(cells, func(a, b arrowbn.Cell) int { return cmp.Compare(b.Count, a.Count) })
		var shown []string
		for _, cell := range cells[:min(mostShown, len(cells))] {
			shown = append(shown, fmt.Sprintf("%.*s", longestShown, cell.Text))
		}
		text = fmt.Sprintf("%d categories: %s", len(v.Cells), strings.Join(shown, ", "))
		if len(shown) < len(v.Cells) {
			text += ", and others"
		}
	} else if len(cells) > 0 {
		low, high := arrowbn.Value{Number: cells[0].Low}, arrowbn.Value{Number: cells[len(cells)-1].High}
		text = strings.TrimSpace(fmt.Sprintf("%s from %s to %s %s", v.Kind, v.Format(low), v.Format(high), v.Unit))
	}
	if v.NullState() >= 0 {
		text += "; sometimes missing"
	}
	return text
}
