package rowfile

import (
	"encoding/json"
	"testing"
)

func FuzzStrictJSON(f *testing.F) {
	f.Add("NaN \\\" Infinity\n")
	f.Fuzz(func(t *testing.T, text string) {
		quoted := jsonString(text)
		got, want := strictJSON("[NaN,\n"+quoted+",-Infinity,-1]"), `["NaN",`+quoted+`,"-Infinity",-1]`
		if got != want || !json.Valid([]byte(got)) {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
