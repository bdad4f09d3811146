package artifacts

import "testing"

func TestVersion1ReasonsBecomeCodes(t *testing.T) {
	for reason, want := range map[string]Treatment{
		"excluded":                         {Cause: SkipExcluded},
		"constant":                         {Cause: SkipConstant},
		"constant: nested NULL":            {Cause: SkipConstant, Constant: new("nested NULL")},
		"constant: ":                       {Cause: SkipConstant, Constant: new("")},
		"at the build, constant: EUR":      {Cause: SkipConstant, Constant: new("EUR"), BuildOnly: true},
		"all NULL":                         {Cause: SkipAllNull},
		"at the build, all NULL":           {Cause: SkipAllNull, BuildOnly: true},
		"the same in every sampled row":    {Cause: SkipConstantInSample},
		`the table has "constant"`:         {Cause: SkipDuplicate},
		"nested values":                    {Cause: SkipType},
		"nested or binary values":          {Cause: SkipType},
		"binary data":                      {Cause: SkipType},
		"values of type GEOMETRY":          {Cause: SkipType},
		"an id: 400 distinct values":       {Cause: SkipDistinct},
		"free text: 1,400 distinct values": {Cause: SkipDistinct},
		"4,043 distinct values":            {Cause: SkipDistinct},

		"an id or free text: too many distinct values to hold": {Cause: SkipTooLarge},
	} {
		modelled := Treatment{Action: "modelled", Reason: reason}
		m := Manifest{FormatVersion: 1, Columns: []Treatment{{Action: "skipped", Reason: reason}, modelled}}
		migrate(&m)
		want.Action, want.Reason = "skipped", reason
		equal(t, reason, m.Columns, []Treatment{want, modelled})
		equal(t, "the reworded reason", want.Reworded().Reason, reason)
	}
}

func TestVersion1NotesBecomeCodes(t *testing.T) {
	notes := []string{
		"the graph is from the data alone, since the LLM failed; the build's log has the cause",
		"the last update added 3 rows; the states, graph and report card are the build's",
		"the last update: left out 1 malformed row",
	}
	old, current := Manifest{FormatVersion: 1, Notes: notes}, Manifest{FormatVersion: 2, Notes: notes}
	migrate(&old)
	migrate(&current)
	equal(t, "version 1", old, Manifest{FormatVersion: 1, Notes: notes, LLMFailed: true, UpdateNotes: 2})
	equal(t, "version 2", current, Manifest{FormatVersion: 2, Notes: notes})
}

func TestAConstantCanBeWithheld(t *testing.T) {
	told := Treatment{Cause: SkipConstant, Constant: new("secret")}.Reworded()
	equal(t, "the reason", told.Reason, "constant: secret")
	equal(t, "withheld", told.WithoutConstant(), Treatment{Cause: SkipConstant, Reason: "constant"})
}
