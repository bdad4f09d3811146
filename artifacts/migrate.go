package artifacts

import "strings"

// migrate fills in what a manifest of an older format lacks, so that no other code needs to know of that
// format. The stored run is not changed, and FormatVersion stays that of its files.
//
// The sentences matched here are those that version 1 wrote. They stay as they are when today's are reworded.
func migrate(m *Manifest) {
	if m.FormatVersion < 2 {
		deriveSkipCauses(m)
		deriveNoteCodes(m)
	}
}

func deriveSkipCauses(m *Manifest) {
	for i := range m.Columns {
		t := &m.Columns[i]
		if t.Action != "skipped" {
			continue
		}
		var reason string
		reason, t.BuildOnly = strings.CutPrefix(t.Reason, "at the build, ")
		t.Cause = version1Cause(reason)
		if value, stored := strings.CutPrefix(reason, "constant: "); stored {
			t.Constant = &value
		}
	}
}

func version1Cause(reason string) SkipCause {
	for _, known := range []struct {
		prefix string
		cause  SkipCause
	}{
		{"excluded", SkipExcluded},
		{"constant", SkipConstant},
		{"all NULL", SkipAllNull},
		{"the same in every sampled row", SkipConstantInSample},
		{"the table has ", SkipDuplicate},
		{"an id or free text: too many", SkipTooLarge},
		{"nested ", SkipType},
		{"binary data", SkipType},
		{"values of type ", SkipType},
	} {
		if strings.HasPrefix(reason, known.prefix) {
			return known.cause
		}
	}
	return SkipDistinct
}

func deriveNoteCodes(m *Manifest) {
	for _, note := range m.Notes {
		if strings.HasPrefix(note, "the graph is from the data alone, since the LLM failed") {
			m.LLMFailed = true
		}
		if strings.HasPrefix(note, "the last update") {
			m.UpdateNotes++
		}
	}
}
