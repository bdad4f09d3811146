package exact

// JointPosterior returns the distribution of some variables given the findings, the last variable changing
// fastest, or nil if the findings cannot happen. No variable may be listed twice.
func (e *Engine) JointPosterior(variables []int, findings []Finding) ([]float64, error) {
	r := e.begin()
	defer r.end()
	if !r.observe(findings) {
		return nil, nil
	}
	values, logs, err := r.solve(goal{keep: variables, direct: true})
	if err != nil {
		return nil, err
	}
	if logs && !exponentiate(values) {
		return nil, nil
	}
	size := 1
	for _, v := range variables {
		size *= e.sizes[v]
	}
	// The result spans only the states that the findings allow, so each entry moves to its place among all.
	joint, total := make([]float64, size), sum(values)
	for at, x := range values {
		place, stride := 0, 1
		for i := len(variables) - 1; i >= 0; i-- {
			v := variables[i]
			place += (r.low[v] + at%r.extent[v]) * stride
			at, stride = at/r.extent[v], stride*e.sizes[v]
		}
		joint[place] = x / total
	}
	return joint, nil
}
