package agent

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/cmd/pipeline/internal/api"
	"github.com/tablebayes/tablebayes/internal/fault"
)

const (
	// valuesInOverview and valuesInColumn are how many of a column's values are listed among all the columns, and
	// when it is asked for by name.
	valuesInOverview = 25
	valuesInColumn   = 300
	// pageBytes leaves a result room for the column that passes it, and for what is said of the whole table.
	pageBytes = maxResultBytes / 2
)

type describeRequest struct {
	Column string `json:"column"`
	Offset int    `json:"offset"`
}

// A page is part of an api.Description.
type page struct {
	RunID     string            `json:"run_id"`
	Subject   string            `json:"subject,omitempty"`
	TotalRows int64             `json:"total_rows"`
	Targets   map[string]string `json:"targets,omitempty"`
	Terms     map[string]string `json:"terms,omitempty"`
	Columns   []column          `json:"columns"`
	// NextOffset is where the next page begins, if there is one.
	NextOffset int `json:"next_offset,omitempty"`
}

// A column is an api.Column without the network's states, which questions do not need.
type column struct {
	Name        string            `json:"name"`
	Kind        *arrowbn.Kind     `json:"kind,omitempty"`
	Description string            `json:"description,omitempty"`
	Unit        string            `json:"unit,omitempty"`
	Synonyms    []string          `json:"synonyms,omitempty"`
	Min         string            `json:"min,omitempty"`
	Max         string            `json:"max,omitempty"`
	Values      []string          `json:"values,omitempty"`
	MoreValues  int               `json:"more_values,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Skipped     string            `json:"skipped,omitempty"`
}

// describe gives a page of the columns or, if one is named, a page of its values.
func describe(_ context.Context, service *api.Service, body []byte) (any, error) {
	var request describeRequest
	if err := api.Decode(body, &request); err != nil {
		return nil, err
	}
	if request.Offset < 0 {
		return nil, fault.Input("%s cannot be negative", fault.Option("offset"))
	}
	d, err := service.Describe()
	if err != nil {
		return nil, err
	}
	p := &page{RunID: d.RunID, Subject: d.Subject, TotalRows: d.TotalRows, Targets: d.Targets, Terms: d.Terms}
	if request.Column == "" {
		return p, p.listColumns(columnsOf(d), request.Offset)
	}
	return p, p.listValues(columnsOf(d), request.Column, request.Offset)
}

func columnsOf(d *api.Description) []column {
	var columns []column
	for _, c := range d.Columns {
		columns = append(columns, column{
			Name: c.Name, Kind: &c.Kind, Description: c.Description, Unit: c.Unit, Synonyms: c.Synonyms,
			Min: c.Min, Max: c.Max, Values: c.Values, Labels: c.Labels,
		})
	}
	for _, name := range slices.Sorted(maps.Keys(d.Skipped)) {
		columns = append(columns, column{Name: name, Skipped: d.Skipped[name]})
	}
	return columns
}

func (p *page) listColumns(columns []column, offset int) error {
	if offset >= len(columns) {
		return fault.Input("%s is %d, and there are only %d columns", fault.Option("offset"), offset, len(columns))
	}
	size := 0
	for i := offset; i < len(columns); i++ {
		if size > pageBytes {
			p.NextOffset = i
			break
		}
		c := columns[i].withValues(0, valuesInOverview)
		encoded, err := encode(c)
		if err != nil {
			return err
		}
		size += len(encoded)
		p.Columns = append(p.Columns, c)
	}
	return nil
}

func (p *page) listValues(columns []column, name string, offset int) error {
	at := slices.IndexFunc(columns, func(c column) bool { return c.Name == name })
	if at < 0 {
		at = slices.IndexFunc(columns, func(c column) bool { return strings.EqualFold(c.Name, name) })
	}
	if at < 0 {
		return fault.Input("there is no column %q; leave out %s to list them", name, fault.Option("column"))
	}
	c := columns[at].withValues(offset, valuesInColumn)
	p.Columns = []column{c}
	if c.MoreValues > 0 {
		p.NextOffset = offset + len(c.Values)
	}
	return nil
}

// withValues keeps some of a column's values from an offset on, and their labels. It keeps fewer if they are long.
func (c column) withValues(offset, most int) column {
	if len(c.Values) == 0 {
		return c
	}
	rest, labels := c.Values[min(offset, len(c.Values)):], c.Labels
	c.Values, c.Labels = nil, map[string]string{}
	size := 0
	for _, value := range rest {
		if len(c.Values) == most || size > pageBytes/2 {
			break
		}
		c.Values = append(c.Values, value)
		size += len(value)
		if label, ok := labels[value]; ok {
			c.Labels[value] = label
			size += len(value) + len(label)
		}
	}
	c.MoreValues = len(rest) - len(c.Values)
	return c
}
