package arrowbn

import "slices"

// A Box is conditions that all hold, at most one on each variable. Exact inference gives its probability.
type Box []Condition

// maxSplitWork bounds the conditions that Boxes looks at, to about a tenth of a second of them.
const maxSplitWork = 200_000

// Boxes splits a formula into boxes that do not overlap, so that its probability is the sum of theirs. It fails
// if the formula has a Test, or needs more than most boxes.
//
// It is a Shannon expansion: with c the formula's first condition, f = (c AND f|c) OR (NOT c AND f|NOT c), where
// f|c is what is left of f once c is known to hold. An OR of k columns thus gives k boxes, and not 2^k - 1.
func (f *Formula) Boxes(most int) (boxes []Box, ok bool) {
	if f.HasTest() {
		return nil, false
	}
	s := splitter{most: most}
	ok = s.split(s.assume(f, nil, nil, false), nil)
	return s.boxes, ok
}

// HasTest reports whether the formula computes with several variables at once, and so is no union of boxes.
func (f *Formula) HasTest() bool {
	return f.Test != nil || slices.ContainsFunc(f.Parts, (*Formula).HasTest)
}

type splitter struct {
	most, work int
	boxes      []Box
}

var always, never = AllOf(), anyOf()

func (s *splitter) split(f *Formula, box Box) bool {
	switch {
	case s.work > maxSplitWork:
		return false
	case f == never:
		return true
	case f == always:
		s.boxes = append(s.boxes, box)
		return len(s.boxes) <= s.most
	}
	first := f
	for first.Condition == nil {
		first = first.Parts[0]
	}
	for _, holds := range []bool{true, false} {
		known := *first.Condition
		if !holds {
			known = known.complement()
		}
		narrowed := slices.Clone(box)
		at := slices.IndexFunc(box, func(c Condition) bool { return c.index == known.index })
		if at >= 0 {
			known = box[at].And(known)
			narrowed[at] = known
		} else {
			narrowed = append(narrowed, known)
		}
		if !known.Empty() && !s.split(s.assume(f, &known, first.Condition, holds), narrowed) {
			return false
		}
	}
	return true
}

// assume returns what is left of a formula, given all that is known of one variable, and the result of one of the
// formula's own conditions. What is settled comes back as always or never.
func (s *splitter) assume(f *Formula, known, decided *Condition, holds bool) *Formula {
	if c := f.Condition; c != nil {
		s.work++
		switch {
		case known == nil || c.index != known.index:
			return f
		case c == decided && holds, c != decided && known.Implies(*c):
			return always
		case c == decided, !known.possible(known.truth.yes.and(c.truth.yes)):
			return never
		}
		return f
	}
	settling, idle := never, always
	if f.Any {
		settling, idle = always, never
	}
	left := &Formula{Any: f.Any}
	for _, part := range f.Parts {
		switch part = s.assume(part, known, decided, holds); part {
		case settling:
			return settling
		case idle:
		default:
			left.Parts = append(left.Parts, part)
		}
	}
	if left.Parts == nil {
		return idle
	}
	return left
}
