package infer_test

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/tablebayes/tablebayes/stages/infer"
)

// checkAsParsed asks a question as it is, and with a comment before each half, which sends it to the parser whole.
func checkAsParsed(t *testing.T, m *infer.Model, target, given string) (answered bool) {
	t.Helper()
	got, gotErr := m.Query(infer.Question{Target: target, Given: given})
	want, wantErr := m.Query(infer.Question{Target: "/**/" + target, Given: "/**/" + given})
	if (gotErr == nil) != (wantErr == nil) {
		t.Fatalf("P(%s | %s) gave the error %v, and whole %v", target, given, gotErr, wantErr)
	}
	if gotErr != nil {
		return false
	}
	want.Question = got.Question
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("P(%s | %s) = %+v, and whole %+v", target, given, got, want)
	}
	return true
}

func TestConditionsMeanTheSameInPieces(t *testing.T) {
	m, random := modelOf(t, trips(t)), rand.New(rand.NewPCG(1, 9))
	pieces := []string{
		"delay > 20", "delay < 150", "NOT delay = 40", "delay IS NULL", "hour BETWEEN 3 AND 15", "hour between 2 and 9",
		"carrier = 'UA' OR carrier = 'AA'", "(carrier = 'DL' or carrier = 'UA')", "hour < 9 OR delay > 100", "NOT late",
		"plane <> 'x AND y'", "(rain > 0.1 AND rain < 0.9)", "clock > 300 -- AND hour > 20", "clock % 2 = 0", "1 = 1",
		"hour > 1 /* AND hour > 20 */", "NOT (hour > 5 AND late = true)", "hour BETWEEN 3", "7", "(hour > 2", "hour < 22)",
	}
	joints := []string{" AND ", " AND ", " AND ", " and ", "  AND  ", "\nAND ", "\n AND ", " OR ", " AND NOT "}
	text := func(most int) string {
		joined := pieces[random.IntN(len(pieces))]
		for range random.IntN(most) {
			joined += joints[random.IntN(len(joints))] + pieces[random.IntN(len(pieces))]
		}
		return joined
	}
	answered := 0
	for range 600 {
		if checkAsParsed(t, m, text(2), text(4)) {
			answered++
		}
	}
	if answered < 200 {
		t.Errorf("only %d questions had an answer", answered)
	}
	checkAsParsed(t, m, "hour = 1", "late")
	if _, err := m.Query(infer.Question{Target: "late"}); err == nil {
		t.Error("a bare name was taken as a target once it had been a given")
	}
}

func FuzzConditionsInPieces(f *testing.F) {
	m := modelOf(f, trips(f))
	f.Add("delay > 20 AND hour BETWEEN 3 AND 9 and carrier IN ('UA', 'AA')")
	f.Add("hour = 1 OR hour = 2 AND plane <> 'x AND y' -- AND late")
	f.Fuzz(func(t *testing.T, given string) { checkAsParsed(t, m, "late = true", given) })
}
