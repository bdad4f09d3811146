package exact

// Every product below is converted to float64, which forbids a fused multiply-add, and the sums are taken in
// the order that the vector code takes them: an answer has the same bits on every processor.

// vectorLanes is how many entries a vector holds. A block with fewer lanes than that is run by the strided kernel.
const vectorLanes = 4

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
			switch {
			case dc == 0:
				total := 0.0
				if k.adds || t > 0 {
					total = c[ic]
				}
				for range n {
					total += float64(a[ia] * b[ib])
					ia, ib = ia+da, ib+db
				}
				c[ic] = total
			case k.adds || t > 0:
				for range n {
					c[ic] += float64(a[ia] * b[ib])
					ia, ib, ic = ia+da, ib+db, ic+dc
				}
			default:
				for range n {
					c[ic] = a[ia] * b[ib]
					ia, ib, ic = ia+da, ib+db, ic+dc
				}
			}
		}
	}
}

// dotted keeps sixteen sums, which the lanes take in turn. Of the lanes that are left over, eight go to the first
// sums, four to the next, and any others to the last.
func (k *block) dotted(c, a, b []float64) {
	for i := range k.rows.n {
		var s [16]float64
		for t := range k.terms.n {
			x := a[i*k.rows.a+t*k.terms.a:][:k.lanes.n]
			y := b[i*k.rows.b+t*k.terms.b:][:k.lanes.n]
			for ; len(x) >= 16; x, y = x[16:], y[16:] {
				addProducts(s[:], x, y)
			}
			if len(x) >= 8 {
				addProducts(s[:8], x, y)
				x, y = x[8:], y[8:]
			}
			if len(x) >= 4 {
				addProducts(s[8:12], x, y)
				x, y = x[4:], y[4:]
			}
			addProducts(s[16-len(x):], x, y)
		}
		for j := range vectorLanes {
			s[j] = (s[j] + s[j+4]) + (s[j+8] + s[j+12])
		}
		total := (s[0] + s[2]) + (s[1] + s[3])
		if k.adds {
			total += c[i*k.rows.c]
		}
		c[i*k.rows.c] = total
	}
}

func addProducts(sums, x, y []float64) {
	x, y = x[:len(sums)], y[:len(sums)]
	for j := range sums {
		sums[j] += float64(x[j] * y[j])
	}
}
