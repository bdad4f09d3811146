package tally

import "github.com/tablebayes/tablebayes/arrowbn"

// Select returns some rows of the data, which may repeat, or the data itself if rows is nil.
func Select(d *arrowbn.Data, rows []int) *arrowbn.Data {
	if rows == nil {
		return d
	}
	part := &arrowbn.Data{Variables: d.Variables, States: make([][]uint8, len(d.States))}
	for i, states := range d.States {
		part.States[i] = make([]uint8, len(rows))
		for j, row := range rows {
			part.States[i][j] = states[row]
		}
	}
	return part
}
