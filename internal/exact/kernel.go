package exact

// Every product below is converted to float64, which forbids a fused multiply-add, and the sums are taken in
// the order that the vector code takes them: an answer has the same bits on every processor.

func (k *block) run(kind kernel, c, a, b []float64) {
	switch {
	case kind == single:
		c[0] += float64(a[0] * b[0])
	case kind == strided:
		k.strided(c, a, b)
	case useVectors:
		k.vector(kind, c, a, b)
	case kind == dotted:
		k.dotted(c, a, b)
	default:
		k.strided(c, a, b)
	}
}

func (k *block) strided(c, a, b []float64) {
	n, da, db, dc := k.lanes.n, k.lanes.a, k.lanes.b, k.lanes.c
	for i := range k.rows.n {
		for t := range k.terms.n {
			ia, ib, ic := i*k.rows.a+t*k.terms.a, i*k.rows.b+t*k.terms.b, i*k.rows.c
			if dc == 0 {
				total := 0.0
				for range n {
					total += float64(a[ia] * b[ib])
					ia, ib = ia+da, ib+db
				}
				c[ic] += total
				continue
			}
			for range n {
				c[ic] += float64(a[ia] * b[ib])
				ia, ib, ic = ia+da, ib+db, ic+dc
			}
		}
	}
}

// dotted keeps four sums for the lanes that fill a vector, and a fifth for those left over.
func (k *block) dotted(c, a, b []float64) {
	for i := range k.rows.n {
		var s0, s1, s2, s3, rest float64
		for t := range k.terms.n {
			x := a[i*k.rows.a+t*k.terms.a:][:k.lanes.n]
			y := b[i*k.rows.b+t*k.terms.b:][:k.lanes.n]
			for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
				s0 += float64(x[0] * y[0])
				s1 += float64(x[1] * y[1])
				s2 += float64(x[2] * y[2])
				s3 += float64(x[3] * y[3])
			}
			for j := range x {
				rest += float64(x[j] * y[j])
			}
		}
		c[i*k.rows.c] += (s0 + s2) + (s1 + s3) + rest
	}
}
