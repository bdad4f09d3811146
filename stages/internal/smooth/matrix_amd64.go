//go:build !purego

package smooth

import "golang.org/x/sys/cpu"

// compute is computePortable, in blocks of four rows and eight columns where the processor can. It adds the same
// terms in the same order. The last blocks overlap the ones before them, so no size has to be a multiple.
func (p product) compute(to, a, b []float64) {
	if !cpu.X86.HasAVX || p.rows < 4 || p.columns < 4 || p.depth == 0 {
		p.computePortable(to, a, b)
		return
	}
	a = a[:p.rows*p.depth]
	for column := 0; column < p.columns; column += 8 {
		first, second := min(column, p.columns-4), min(column+4, p.columns-4)
		multiplyStripsAVX(&p, &to[first], &a[0], &b[first], second-first)
	}
}

// multiplyStripsAVX computes two strips of four columns of a product. The first begins at to and b, and the second
// is gap columns further on.
//
//go:noescape
func multiplyStripsAVX(p *product, to, a, b *float64, gap int)
