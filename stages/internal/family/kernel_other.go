//go:build !amd64 || purego

package family

func addOnes(a, b, entriesA, entriesB []uint32) { addOnesPortable(a, b, entriesA, entriesB) }

// hasPanels is false, so the functions below are never called.
const hasPanels = false

func addToPanel(*probes, *smallCounts, *uint32, *bandRow, int, int) int { return 0 }

func widen(*largeCounts, *smallCounts) {}

func addLarge(*largeCounts, *largeCounts) {}
