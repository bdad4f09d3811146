// Package bif reads and writes the Bayesian Interchange Format, and reads the formats of other programs for networks.
package bif

// A Variable is a discrete variable with its probability table.
type Variable struct {
	Name    string
	States  []string
	Parents []int
	// Null says that the last state is NULL, and not a category of that name.
	Null bool
	// Table has a row for each combination of the parents' states, the last parent changing fastest.
	Table []float64
}

// namesProperty holds a variable's true name and states where BIF's identifiers cannot: each escaped as in
// a URL's query, with colons between them.
const namesProperty = "tablebayes_names"

// nullProperty marks a variable whose last state is NULL.
const nullProperty = "tablebayes_null"

// RowStates fills states with each parent's state in one row of a table. Sizes has their numbers of states.
func RowStates(states, sizes []int, row int) {
	for i := len(sizes) - 1; i >= 0; i-- {
		states[i], row = row%sizes[i], row/sizes[i]
	}
}
