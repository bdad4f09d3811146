package api

import (
	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/tally"
)

// A Description has what a client needs to write questions.
type Description struct {
	Run
	// Subject is what one row stands for.
	Subject   string   `json:"subject,omitempty"`
	TotalRows int64    `json:"total_rows"`
	KeptRows  int64    `json:"kept_rows"`
	Columns   []Column `json:"columns"`
	// Skipped gives the reason for each of the table's columns that cannot be asked about.
	Skipped map[string]string `json:"skipped,omitempty"`
	// Targets and Terms give the condition that each declared target's name, and each term, stands for.
	Targets map[string]string `json:"targets,omitempty"`
	Terms   map[string]string `json:"terms,omitempty"`
}

// A Column is one that questions may name.
type Column struct {
	Name        string       `json:"name"`
	Kind        arrowbn.Kind `json:"kind"`
	Description string       `json:"description,omitempty"`
	Unit        string       `json:"unit,omitempty"`
	Synonyms    []string     `json:"synonyms,omitempty"`
	// Min and Max are the least and greatest values of a column that is not text.
	Min string `json:"min,omitempty"`
	Max string `json:"max,omitempty"`
	// Values lists the categories of a column of text, and Labels what people call some values.
	Values []string          `json:"values,omitempty"`
	Labels map[string]string `json:"labels,omitempty"`
	States []State           `json:"states"`
}

// A State is a range, or a group of categories, as the network sees the column.
type State struct {
	Label string `json:"label"`
	// Condition selects the state in a question.
	Condition string  `json:"condition"`
	Share     float64 `json:"share"`
}

// Describe lists the model's columns, with their values and units.
func (s *Service) Describe() (*Description, error) {
	manifest, network := s.model.Manifest(), s.model.Network()
	d := &Description{
		Run:       s.Run(),
		Subject:   manifest.Subject,
		TotalRows: manifest.TotalRows,
		KeptRows:  manifest.KeptRows,
		Skipped:   map[string]string{},
		Targets:   map[string]string{},
		Terms:     manifest.Terms,
	}
	for i, node := range network.Nodes() {
		shares, err := tally.BaseRates(network, i)
		if err != nil {
			return nil, err
		}
		d.Columns = append(d.Columns, describeColumn(node.Variable, shares))
	}
	for _, treatment := range manifest.Columns {
		if treatment.Action == "skipped" {
			d.Skipped[treatment.Column] = treatment.Reason
		}
	}
	for _, target := range manifest.Targets {
		d.Targets[target.Name] = target.Condition
	}
	return d, nil
}

func describeColumn(v *arrowbn.Variable, shares []float64) Column {
	c := Column{Name: v.Name, Kind: v.Kind, Description: v.Description, Unit: v.Unit, Synonyms: v.Synonyms, Labels: v.Labels}
	if v.Kind == arrowbn.Text {
		c.Values = v.Categories()
	} else if len(v.Cells) > 0 {
		c.Min = v.Format(arrowbn.Value{Number: v.Cells[0].Low})
		c.Max = v.Format(arrowbn.Value{Number: v.Cells[len(v.Cells)-1].High})
	}
	for i, state := range v.States {
		c.States = append(c.States, State{Label: state.Label, Condition: v.Condition(i), Share: shares[i]})
	}
	return c
}
