package arrowbn

import (
	"math"
	"slices"
)

// Rules are what every row of a table keeps, and a network over states cannot: synthetic rows keep them too.
type Rules struct {
	Functions []Function `json:"functions"`
	Orders    []Order    `json:"orders"`
}

// A Function says that the value of one variable settles those of others, as a city does its state.
type Function struct {
	From string   `json:"from"`
	To   []string `json:"to"`
	// Keys has an entry for each value of From, in the order in which the rows first had them.
	Keys []Key `json:"keys"`
}

// A Key is one value of a function's From, with the values that it settles, and how many rows have it.
type Key struct {
	Value  Value   `json:"value"`
	Images []Value `json:"images"`
	Rows   float64 `json:"rows"`
}

// An Order says that one variable is never above another, where both are known.
type Order struct {
	Low  string `json:"low"`
	High string `json:"high"`
	// Strict says that they are never equal either.
	Strict bool `json:"strict"`
	// Reach, unless it is zero, is the furthest that two dates or times are ever apart.
	Reach float64 `json:"reach,omitempty"`
}

// FindRules returns the rules of a table that has a column for each of the network's variables.
func FindRules(n *Network, t *Table) *Rules {
	rules := &Rules{}
	for _, from := range n.nodes {
		f, settlesMore := Function{From: from.Variable.Name}, false
		for _, to := range n.nodes {
			if slices.Contains(to.Variable.FunctionOf, f.From) {
				f.To = append(f.To, to.Variable.Name)
				// A sampler works out the parts of a date for itself.
				settlesMore = settlesMore || to.Variable.Source != f.From
			}
			if low, high := t.Column(f.From), t.Column(to.Variable.Name); low != high && mayCross(low, high) {
				rules.Orders = append(rules.Orders, Order{Low: low.Name, High: high.Name, Strict: true})
			}
		}
		if settlesMore {
			rules.Functions = append(rules.Functions, f)
		}
	}
	rules.Add(t)
	return rules
}

// mayCross reports whether two columns are of one kind, and values drawn apart could put low above high.
func mayCross(low, high *Column) bool {
	isNumber := func(c *Column) bool { return c.Kind == Number || c.Kind == Integer }
	alike := low.Kind == high.Kind || (isNumber(low) && isNumber(high))
	if !alike || low.Derivation != "" || high.Derivation != "" || len(low.Numbers) == 0 || len(high.Numbers) == 0 {
		return false
	}
	return low.Numbers[len(low.Numbers)-1] >= high.Numbers[0]
}

// Add takes in more rows, and drops the rules that they break.
func (r *Rules) Add(t *Table) {
	var functions []Function
	for _, f := range r.Functions {
		if f.add(t); len(f.To) > 0 {
			functions = append(functions, f)
		}
	}
	// A variable with more values settles more, so it is drawn first.
	slices.SortStableFunc(functions, func(a, b Function) int { return len(b.Keys) - len(a.Keys) })
	var orders []Order
	for _, o := range r.Orders {
		if o.add(t.Column(o.Low), t.Column(o.High)) {
			orders = append(orders, o)
		}
	}
	r.Functions, r.Orders = functions, orders
}

// add counts rows into the keys, and drops each variable that they show not to be settled.
func (f *Function) add(t *Table) {
	places := make(map[Value]int, len(f.Keys))
	for i, key := range f.Keys {
		places[key.Value] = i
	}
	from, to := t.Column(f.From), make([]*Column, len(f.To))
	for i, name := range f.To {
		to[i] = t.Column(name)
	}
	broken := make([]bool, len(to))
	for row, code := range from.Codes {
		place, known := places[from.Value(code)]
		if !known {
			place = len(f.Keys)
			places[from.Value(code)] = place
			f.Keys = append(f.Keys, Key{Value: from.Value(code)})
		}
		key := &f.Keys[place]
		key.Rows += t.Weights.Of(row)
		for i, column := range to {
			image := column.Value(column.Codes[row])
			if !known {
				key.Images = append(key.Images, image)
			}
			broken[i] = broken[i] || key.Images[i] != image
		}
	}
	for i := len(to) - 1; i >= 0; i-- {
		if broken[i] {
			f.To = slices.Delete(f.To, i, i+1)
			for k := range f.Keys {
				f.Keys[k].Images = slices.Delete(f.Keys[k].Images, i, i+1)
			}
		}
	}
}

// add reports whether some rows have both values, and all of those keep the order.
func (o *Order) add(low, high *Column) (kept bool) {
	timed := low.Kind == Date || low.Kind == Timestamp || low.Kind == Time
	for row, code := range low.Codes {
		if code == 0 || high.Codes[row] == 0 {
			continue
		}
		gap := high.Numbers[high.Codes[row]-1] - low.Numbers[code-1]
		if gap < 0 {
			return false
		}
		kept = true
		o.Strict = o.Strict && gap > 0
		if timed {
			o.Reach = max(o.Reach, gap)
		}
	}
	return kept
}

// bounds returns the least and the greatest that High less Low may be.
func (o *Order) bounds() (least, most float64) {
	if o.Strict {
		least = math.SmallestNonzeroFloat64
	}
	if o.Reach == 0 {
		return least, math.Inf(1)
	}
	return least, o.Reach
}

// Conceal takes out what fewer than that many rows share: rare keys, and the widest gaps. A function that has lost
// much of its table would distort the rows, and goes too.
func (r *Rules) Conceal(fewest float64) {
	const enough = 0.8 // of the rows
	var functions []Function
	for _, f := range r.Functions {
		var all, shown float64
		for _, key := range f.Keys {
			all += key.Rows
			if key.Rows >= fewest {
				shown += key.Rows
			}
		}
		f.Keys = slices.DeleteFunc(f.Keys, func(key Key) bool { return key.Rows < fewest })
		if shown >= enough*all {
			functions = append(functions, f)
		}
	}
	r.Functions = functions
	for i := range r.Orders {
		r.Orders[i].Reach = 0
	}
}
