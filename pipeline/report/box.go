package report

import (
	"slices"
	"strings"
	"unicode"
)

const (
	lineHeight = 15
	// A name is wrapped at these widths, in pixels. Where layers run sideways, a box's width counts many times over.
	uprightWrap, sidewaysWrap = 170, 104
	mostLines                 = 3
)

type box struct {
	name                string
	lines               []string
	x, y, width, height float64 // x and y are the centre
}

// newBoxes shortens the long names, but for those that would then look like another.
func newBoxes(names []string, wrapAt float64) []box {
	short := make([][]string, len(names))
	uses := map[string]int{}
	for i, name := range names {
		short[i] = shorten(wrap(name, wrapAt))
		uses[strings.Join(short[i], "")]++
	}
	boxes := make([]box, len(names))
	for i, name := range names {
		lines := short[i]
		if uses[strings.Join(lines, "")] > 1 {
			lines = wrap(name, wrapAt)
		}
		boxes[i] = newBox(name, lines)
	}
	return boxes
}

// shorten keeps the last line, since names that differ often do so at the end.
func shorten(lines []string) []string {
	if len(lines) <= mostLines {
		return lines
	}
	return slices.Concat(lines[:mostLines-1], []string{"…" + lines[len(lines)-1]})
}

func newBox(name string, lines []string) box {
	b := box{name: name, lines: lines}
	for _, line := range b.lines {
		b.width = max(b.width, widthOf(line))
	}
	b.width, b.height = b.width+16, float64(len(b.lines)*lineHeight+12)
	return b
}

// wrap breaks a name into lines: between its words where it can, and otherwise anywhere.
func wrap(name string, limit float64) (lines []string) {
	start, word, width := 0, 0, 0.0
	previous := 'A'
	for i, r := range name {
		if strings.ContainsRune("_ -./", previous) || unicode.IsLower(previous) && unicode.IsUpper(r) {
			word = i
		}
		previous = r
		if width += widthOf(string(r)); width > limit && !strings.ContainsRune("_ -./", r) {
			if word <= start {
				word = i
			}
			lines, start, width = append(lines, name[start:word]), word, widthOf(name[word:i]+string(r))
		}
	}
	return append(lines, name[start:])
}

// widthOf guesses a text's width, since the font is the reader's own.
func widthOf(text string) (width float64) {
	for _, r := range text {
		switch {
		case r >= 0x2E80: // CJK and emoji are about as wide as they are high
			width += 14
		case unicode.IsUpper(r) || r == 'm' || r == 'w':
			width += 10
		case strings.ContainsRune("ijlft .", r):
			width += 4.8
		default:
			width += 7.7
		}
	}
	return width
}
