//go:build !purego

package exact

import "golang.org/x/sys/cpu"

var useVectors = cpu.X86.HasAVX2

func (k *block) vector(kind kernel, c, a, b []float64) {
	// The assembly checks no bounds, so the last entry that it will touch in each slice is checked here.
	rows, terms, lanes := k.rows.n-1, k.terms.n-1, k.lanes.n-1
	_ = a[rows*k.rows.a+terms*k.terms.a+lanes]
	_ = b[rows*k.rows.b+terms*k.terms.b+lanes*k.lanes.b]
	_ = c[rows*k.rows.c+lanes*k.lanes.c]
	switch kind {
	case scaled:
		scaledAVX2(k, &c[0], &a[0], &b[0])
	case paired:
		pairedAVX2(k, &c[0], &a[0], &b[0])
	default:
		dottedAVX2(k, &c[0], &a[0], &b[0])
	}
}

//go:noescape
func scaledAVX2(k *block, c, a, b *float64)

//go:noescape
func pairedAVX2(k *block, c, a, b *float64)

//go:noescape
func dottedAVX2(k *block, c, a, b *float64)
