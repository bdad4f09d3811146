//go:build !amd64 || purego

package rowset

func (b bitmap) merge(base, within, x, y bitmap) { b.mergePortable(base, within, x, y) }
func (b bitmap) intersect(x, y bitmap)           { b.intersectPortable(x, y) }
func (b bitmap) count() int64                    { return b.countPortable() }
