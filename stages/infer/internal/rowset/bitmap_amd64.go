//go:build !purego

package rowset

import "golang.org/x/sys/cpu"

func (b bitmap) merge(base, within, x, y bitmap) {
	if !cpu.X86.HasAVX2 {
		b.mergePortable(base, within, x, y)
		return
	}
	n := len(b)
	mergeAVX2(&b[0], &base[:n][0], &within[:n][0], &x[:n][0], &y[:n][0], n)
}

func (b bitmap) intersect(x, y bitmap) {
	if !cpu.X86.HasAVX2 {
		b.intersectPortable(x, y)
		return
	}
	n := len(b)
	intersectAVX2(&b[0], &x[:n][0], &y[:n][0], n)
}

func (b bitmap) count() int64 {
	if !cpu.X86.HasAVX2 {
		return b.countPortable()
	}
	return countAVX2(&b[0], len(b))
}

//go:noescape
func mergeAVX2(out, base, within, x, y *uint64, words int)

//go:noescape
func intersectAVX2(out, x, y *uint64, words int)

//go:noescape
func countAVX2(b *uint64, words int) int64
