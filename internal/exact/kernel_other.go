//go:build !amd64 || purego

package exact

var useVectors = false

func (k *block) vector(kernel, []float64, []float64, []float64) { panic("exact: no vector kernels") }
