package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// ellipsis stands for output that a page leaves out: any lines if it is on a line of its own, and otherwise any
// part of one line.
const ellipsis = "..."

var (
	// prompted matches a command. It runs on through a here-document, an open quote or a closing backslash.
	prompted = regexp.MustCompile(`(?m)^\$ (.*<<'?EOF'?\n(?s:.*?)\nEOF|(?:[^\n"'\\]|\\(?s:.)|"(?:[^"\\]|\\(?s:.))*"|'[^']*')*)\n`)
	// volatile matches what differs from one run to the next: run ids, the time of a build, timings and sizes.
	volatile = regexp.MustCompile(`\d{8}T\d{6}\.\d+Z-[0-9a-f]+|made +\d{4}-.* UTC|"seconds": ?[\d.e-]+|\([\d.]+ [kMG]?B\)`)
	figure   = regexp.MustCompile(`\d[\d,.]*`)
)

// An example is a command, and the bounds of its shown output in the page.
type example struct {
	command    string
	start, end int
}

// examplesOf finds the commands of a page's console blocks, and each sql block whose rows follow in a text block.
func examplesOf(page string) []example {
	var examples []example
	var lastLanguage, lastBody string
	for _, block := range fenced.FindAllStringSubmatchIndex(page, -1) {
		language := page[block[2]:block[3]]
		start, end := block[4], block[5]
		switch {
		case language == "console":
			commands := prompted.FindAllStringSubmatchIndex(page[start:end], -1)
			for i, at := range commands {
				e := example{command: page[start+at[2] : start+at[3]], start: start + at[1], end: end}
				if i+1 < len(commands) {
					e.end = start + commands[i+1][0]
				}
				examples = append(examples, e)
			}
		case language == "text" && lastLanguage == "sql":
			command := "pipeline sql <<'EOF'\n" + lastBody + "EOF"
			examples = append(examples, example{command: command, start: start, end: end})
		}
		lastLanguage, lastBody = language, page[start:end]
	}
	return examples
}

// linesOf splits output into lines, without the blanks at their ends, which editors drop.
func linesOf(output string) []string {
	var lines []string
	for line := range strings.Lines(strings.TrimRight(output, "\n")) {
		lines = append(lines, strings.TrimRight(line, " \r\n"))
	}
	return lines
}

// shows reports whether the shown output is what was printed, but for its ellipses and what is volatile.
func shows(shown, printed string) bool {
	var pattern, text strings.Builder
	for _, line := range linesOf(volatile.ReplaceAllString(shown, "*")) {
		if strings.TrimSpace(line) == ellipsis {
			pattern.WriteString(`(?:.*\n)*`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), regexp.QuoteMeta(ellipsis), ".*") + "\n")
		}
	}
	for _, line := range linesOf(volatile.ReplaceAllString(printed, "*")) {
		text.WriteString(line + "\n")
	}
	return regexp.MustCompile(`\A` + pattern.String() + `\z`).MatchString(text.String())
}

// abridge cuts what was printed as the shown output was cut. Each stretch of lines between ellipses gives way to
// the stretch of real lines that is most like it.
func abridge(printed, shown string) string {
	rest := linesOf(printed)
	stretches := [][]string{nil}
	for _, line := range linesOf(shown) {
		if strings.TrimSpace(line) == ellipsis {
			stretches = append(stretches, nil)
		} else {
			stretches[len(stretches)-1] = append(stretches[len(stretches)-1], line)
		}
	}
	var out strings.Builder
	for i, stretch := range stretches {
		size := min(len(stretch), len(rest))
		start := 0
		switch {
		case len(stretches) == 1:
			size = len(rest)
		case i == len(stretches)-1:
			start = len(rest) - size
		case i > 0:
			start = likeliestStart(rest, stretch[:size])
		}
		if start > 0 {
			out.WriteString(ellipsis + "\n")
		}
		for j, line := range rest[start : start+size] {
			if j < len(stretch) {
				line = abridgeLine(line, stretch[j])
			}
			out.WriteString(line + "\n")
		}
		rest = rest[start+size:]
	}
	return out.String()
}

// likeliestStart returns where the lines begin most as those of the stretch do, figures aside.
func likeliestStart(lines, stretch []string) int {
	likeness := make([]int, len(lines)-len(stretch)+1)
	for start := range likeness {
		for j, shown := range stretch {
			a := figure.ReplaceAllString(shown, "0")
			b := figure.ReplaceAllString(lines[start+j], "0")
			for k := 0; k < min(len(a), len(b)) && a[k] == b[k]; k++ {
				likeness[start]++
			}
		}
	}
	return slices.Index(likeness, slices.Max(likeness))
}

// abridgeLine keeps a shown line that still holds. Otherwise it cuts the printed line about where the shown one
// had its last ellipsis, and after the same character.
func abridgeLine(printed, shown string) string {
	if shows(shown, printed) {
		return shown
	}
	cut := strings.LastIndex(shown, ellipsis)
	if cut < 1 || cut >= len(printed) {
		return printed
	}
	more := strings.IndexByte(printed[cut-1:], shown[cut-1])
	if more < 0 {
		return printed
	}
	return printed[:cut+more] + ellipsis
}

func TestShownOutput(t *testing.T) {
	const printed = "Run 20250102T030405.678Z-ab12cd\nrows 12, kept 10  \n\ngain 0.25\ndone\n"
	for _, c := range []struct{ shown, mended string }{
		{"Run 20240101T000000.000Z-000000\n...\n", ""},
		{"...\nrows 12, ...\n...\ndone\n", ""},
		{"...\ngain 0.3\n...\n", "...\ngain 0.25\n...\n"},
		{"...\nrows 9, ...\n...\n", "...\nrows 12, ...\n...\n"},
		{"...\nover\n", "...\ndone\n"},
		{"done\n", "Run 20250102T030405.678Z-ab12cd\nrows 12, kept 10\n\ngain 0.25\ndone\n"},
		{"", "Run 20250102T030405.678Z-ab12cd\nrows 12, kept 10\n\ngain 0.25\ndone\n"},
	} {
		if holds := c.mended == ""; shows(c.shown, printed) != holds {
			t.Errorf("shows(%q) is not %v", c.shown, holds)
		}
		if got := abridge(printed, c.shown); c.mended != "" && got != c.mended {
			t.Errorf("%q was mended to %q, want %q", c.shown, got, c.mended)
		}
	}
}
