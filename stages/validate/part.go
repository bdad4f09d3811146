package validate

import "math/bits"

// A part is the training rows or the held-out rows, ready for counting.
type part struct {
	rows []int
	// below has, by column and then by level, the rows whose level is lower. The last set has every row.
	below [][]rowSet
}

// A rowSet has a bit for each row of a part.
type rowSet []uint64

func newPart(rows []int, columns int) part { return part{rows, make([][]rowSet, columns)} }

// add makes the sets of the i-th column.
func (p *part) add(i int, c *column) {
	below := make([]rowSet, c.top+2)
	for level := range below {
		below[level] = make(rowSet, (len(p.rows)+63)/64)
	}
	var levels [64]uint8
	for word := range below[0] {
		rows := p.rows[64*word : min(64*word+64, len(p.rows))]
		for bit, row := range rows {
			levels[bit] = c.levelOf[c.Codes[row]]
		}
		var inLevel [maxLevels + 1]uint64
		for bit, level := range levels[:len(rows)] {
			inLevel[level] |= 1 << (bit & 63)
		}
		for level := range c.top + 1 {
			below[level+1][word] = below[level][word] | inLevel[level]
		}
	}
	p.below[i] = below
}

// A counted says how many rows meet a given, and how many of those meet the target.
type counted struct{ matched, hits float64 }

// count counts the rows for a question, which has at least one condition.
func (p *part) count(target condition, given []condition) counted {
	var scratch [512]uint64
	matched, hits := 0, 0
	words := len(p.below[0][0])
	for start := 0; start < words; start += len(scratch) {
		met := scratch[:min(len(scratch), words-start)]
		copy(met, p.below[given[0].column][given[0].last+1][start:])
		for _, c := range given {
			high, low := p.sets(c, start, len(met))
			for i := range met {
				met[i] &= high[i] &^ low[i]
			}
		}
		high, low := p.sets(target, start, len(met))
		for i, word := range met {
			matched += bits.OnesCount64(word)
			hits += bits.OnesCount64(word & high[i] &^ low[i])
		}
	}
	return counted{float64(matched), float64(hits)}
}

// sets returns some words of two sets. The rows that meet the condition are in the first and not in the second.
func (p *part) sets(c condition, start, words int) (high, low rowSet) {
	below := p.below[c.column]
	return below[c.last+1][start:][:words], below[c.first][start:][:words]
}
