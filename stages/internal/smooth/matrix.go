package smooth

import "slices"

// Matrices are slices that hold one row after another.

// A product is the shape of a matrix product, in which the result has so many rows and columns, and each of its
// entries is a sum of depth terms. The left factor's entry (i, k) is at i×rowStride + k×depthStride.
type product struct {
	rows, columns, depth   int
	rowStride, depthStride int
}

// multiply sets to = a × b, where to and b have so many columns.
func multiply(to, a, b []float64, columns int) {
	depth := len(b) / columns
	product{rows: len(to) / columns, columns: columns, depth: depth, rowStride: depth, depthStride: 1}.compute(to, a, b)
}

// multiplyTransposed sets to = aᵀ × b, where to and b have so many columns.
func multiplyTransposed(to, a, b []float64, columns int) {
	rows := len(to) / columns
	product{rows: rows, columns: columns, depth: len(b) / columns, rowStride: 1, depthStride: rows}.compute(to, a, b)
}

func (p product) computePortable(to, a, b []float64) {
	clear(to)
	for i := range p.rows {
		row := to[i*p.columns:][:p.columns]
		for k := range p.depth {
			if x := a[i*p.rowStride+k*p.depthStride]; x != 0 {
				addScaled(row, x, b[k*p.columns:])
			}
		}
	}
}

// transpose sets to = fromᵀ, where from has so many columns.
func transpose(to, from []float64, columns int) {
	rows := len(from) / columns
	for i := range rows {
		for j, x := range from[i*columns:][:columns] {
			to[j*rows+i] = x
		}
	}
}

// dot, addScaled and setProducts use as many entries as their first slice has.
func dot(a, b []float64) (total float64) {
	b = b[:len(a)]
	for i, x := range a {
		total += x * b[i]
	}
	return total
}

func addScaled(to []float64, factor float64, from []float64) {
	from = from[:len(to)]
	for i, x := range from {
		to[i] += factor * x
	}
}

func setProducts(to, a, b []float64) {
	a, b = a[:len(to)], b[:len(to)]
	for i := range to {
		to[i] = a[i] * b[i]
	}
}

func scale(xs []float64, factor float64) {
	for i := range xs {
		xs[i] *= factor
	}
}

func sum(xs []float64) (total float64) {
	for _, x := range xs {
		total += x
	}
	return total
}

func filled(n int, x float64) []float64 { return slices.Repeat([]float64{x}, n) }
