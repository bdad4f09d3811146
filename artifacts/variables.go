package artifacts

import (
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// A fieldRow is a stored arrowbn.Field: part of a row of variables.parquet, and JSON in rows.parquet's footer.
type fieldRow struct {
	Name        string      `parquet:"name" json:"name"`
	Type        string      `parquet:"type" json:"type"`
	SQLType     string      `parquet:"sql_type" json:"sql_type"`
	TimeZone    string      `parquet:"time_zone,optional" json:"time_zone,omitempty"`
	Source      string      `parquet:"source_column" json:"source_column"`
	Derivation  string      `parquet:"derivation,optional" json:"derivation,omitempty"`
	Description string      `parquet:"description,optional" json:"description,omitempty"`
	Unit        string      `parquet:"unit,optional" json:"unit,omitempty"`
	Synonyms    []string    `parquet:"synonyms,list" json:"synonyms,omitempty"`
	Labels      []labelRow  `parquet:"labels,list" json:"labels,omitempty"`
	Markers     []markerRow `parquet:"markers,list" json:"markers,omitempty"`
	Order       []string    `parquet:"category_order,list" json:"category_order,omitempty"`
	List        *listRow    `parquet:"member_of,optional" json:"member_of,omitempty"`
	Doubts      []doubtRow  `parquet:"doubts,list" json:"doubts,omitempty"`
}

type listRow struct {
	Column    string `parquet:"column" json:"column"`
	Member    string `parquet:"member" json:"member"`
	Separator string `parquet:"separator" json:"separator"`
}

type doubtRow struct {
	Low  float64 `parquet:"low" json:"low"`
	High float64 `parquet:"high" json:"high"`
	Hint string  `parquet:"hint" json:"hint"`
}

type labelRow struct {
	Value string `parquet:"value" json:"value"`
	Label string `parquet:"label" json:"label"`
}

type markerRow struct {
	Marker string `parquet:"marker" json:"marker"`
	Count  int64  `parquet:"count" json:"count"`
}

func newFieldRow(f *arrowbn.Field) fieldRow {
	return fieldRow{
		Name: f.Name, Type: string(f.Kind), SQLType: f.SQLType, TimeZone: f.TimeZone,
		Source: f.Source, Derivation: string(f.Derivation),
		Description: f.Description, Unit: f.Unit, Synonyms: f.Synonyms,
		Labels:  entries(f.Labels, func(value, label string) labelRow { return labelRow{value, label} }),
		Markers: entries(f.Markers, func(marker string, n int64) markerRow { return markerRow{marker, n} }),
		Order:   f.Order, List: (*listRow)(f.List),
		Doubts: convert(f.Doubts, func(d arrowbn.Doubt) doubtRow { return doubtRow(d) }),
	}
}

func (r *fieldRow) field() arrowbn.Field {
	return arrowbn.Field{
		Name: r.Name, Kind: arrowbn.Kind(r.Type), SQLType: r.SQLType, TimeZone: r.TimeZone,
		Source: r.Source, Derivation: arrowbn.Derivation(r.Derivation),
		Description: r.Description, Unit: r.Unit, Synonyms: orNil(r.Synonyms),
		Labels:  mapOf(r.Labels, func(l labelRow) (string, string) { return l.Value, l.Label }),
		Markers: mapOf(r.Markers, func(m markerRow) (string, int64) { return m.Marker, m.Count }),
		Order:   orNil(r.Order), List: (*arrowbn.ListMember)(r.List),
		Doubts: orNil(convert(r.Doubts, func(d doubtRow) arrowbn.Doubt { return arrowbn.Doubt(d) })),
	}
}

type variableRow struct {
	fieldRow
	States     int32        `parquet:"states"`
	Cells      int32        `parquet:"cells"`
	Parents    []string     `parquet:"parents,list"`
	FunctionOf []string     `parquet:"function_of,list"`
	HasCounts  bool         `parquet:"has_counts"`
	Smoothing  smoothingRow `parquet:"smoothing"`
}

type smoothingRow struct {
	Method string  `parquet:"method,optional"`
	Weight float64 `parquet:"weight"`
}

func writeVariables(w io.Writer, nodes []arrowbn.Node) error {
	return writeTable(w, len(nodes), func(i int) variableRow {
		node, v := nodes[i], nodes[i].Variable
		return variableRow{
			fieldRow: newFieldRow(&v.Field), States: int32(len(v.States)), Cells: int32(len(v.Cells)),
			Parents:    convert(node.Parents, func(p int) string { return nodes[p].Variable.Name }),
			FunctionOf: v.FunctionOf, HasCounts: node.Counts != nil,
			Smoothing: smoothingRow(node.Smoothing),
		}
	})
}

// nodesOf makes nodes that have no states, cells or tables yet.
func nodesOf(rows []variableRow) ([]arrowbn.Node, error) {
	index := make(map[string]int, len(rows))
	for i := range rows {
		index[rows[i].Name] = i
	}
	nodes := make([]arrowbn.Node, len(rows))
	for i, row := range rows {
		if row.States < 1 || row.States > arrowbn.MaxStates || row.Cells < 0 {
			return nil, fmt.Errorf("it gives %q %d states and %d cells", row.Name, row.States, row.Cells)
		}
		nodes[i] = arrowbn.Node{
			Variable:  &arrowbn.Variable{Field: row.field(), FunctionOf: orNil(row.FunctionOf)},
			Smoothing: arrowbn.Smoothing(row.Smoothing),
		}
		for _, name := range row.Parents {
			parent, ok := index[name]
			if !ok {
				return nil, fmt.Errorf("it gives %q the parent %q, which is not a variable", row.Name, name)
			}
			nodes[i].Parents = append(nodes[i].Parents, parent)
		}
	}
	return nodes, nil
}

type stateRow struct {
	Variable string   `parquet:"variable,dict"`
	State    int32    `parquet:"state"`
	Label    string   `parquet:"label"`
	Natural  string   `parquet:"natural_label"`
	Low      *float64 `parquet:"low"`
	High     *float64 `parquet:"high"`
	Members  []string `parquet:"members,list"`
	Other    bool     `parquet:"is_other"`
	Null     bool     `parquet:"is_null"`
	Count    int64    `parquet:"count"`
}

// WriteStates writes the variables' states to w, as a run's states.parquet has them.
func WriteStates(w io.Writer, variables []*arrowbn.Variable) error {
	var rows []stateRow
	for _, v := range variables {
		for i := range v.States {
			s := &v.States[i]
			isRange := v.Kind != arrowbn.Text && !s.Null
			rows = append(rows, stateRow{
				Variable: v.Name, State: int32(i), Label: s.Label, Natural: s.Natural,
				Low: when(isRange, &s.Low), High: when(isRange, &s.High),
				Members: s.Members, Other: s.Other, Null: s.Null, Count: s.Count,
			})
		}
	}
	return writeSlice(w, rows)
}

func addStates(nodes []arrowbn.Node, variables []variableRow, file *parquet.File) error {
	rows, err := readSlice[stateRow](file)
	if err != nil {
		return err
	}
	for i := range nodes {
		v := nodes[i].Variable
		v.States = make([]arrowbn.State, variables[i].States)
		for j := range v.States {
			if len(rows) == 0 || rows[0].Variable != v.Name || int(rows[0].State) != j {
				return fmt.Errorf("state %d of %q is not in its place", j, v.Name)
			}
			r := rows[0]
			v.States[j] = arrowbn.State{
				Label: r.Label, Natural: r.Natural, Low: orZero(r.Low), High: orZero(r.High),
				Members: orNil(r.Members), Other: r.Other, Null: r.Null, Count: r.Count,
			}
			rows = rows[1:]
		}
	}
	if len(rows) > 0 {
		return fmt.Errorf("it has a state too many, for %q", rows[0].Variable)
	}
	return nil
}
