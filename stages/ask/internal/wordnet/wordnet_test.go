package wordnet

import (
	"slices"
	"strings"
	"testing"
)

func TestFormsAndKin(t *testing.T) {
	for spelling, want := range map[string]string{
		"died": "death", "smokes": "smoker", "flown": "fly", "children": "child", "japanese": "japan", "cities": "city",
	} {
		if w := Look(spelling); !slices.Contains(slices.Concat(w.Lemmas, w.Kin), want) {
			t.Errorf("%s lacks %s: %+v", spelling, want, w)
		}
	}
	if w := Look("believes"); !w.Mostly(Verb) || !w.Is(State) {
		t.Errorf("believes: %+v", w)
	}
	if w := Look("teachers"); !w.Mostly(Noun) || !w.Is(Person) {
		t.Errorf("teachers: %+v", w)
	}
}

func TestOnlyWordsAreFound(t *testing.T) {
	for _, spelling := range []string{"", "\t", "\n", "zzzzz", "aaaaa", "lufthansa", "東京"} {
		if w := Look(spelling); len(w.Parts) > 0 {
			t.Errorf("%q: %+v", spelling, w)
		}
	}
}

// The binary search needs the lines in order.
func TestExtractIsSorted(t *testing.T) {
	if !slices.IsSorted(slices.Collect(strings.Lines(string(extract())))) {
		t.Error("the lines are out of order")
	}
}
