//go:build !amd64 || purego

package smooth

func (p product) compute(to, a, b []float64) { p.computePortable(to, a, b) }
