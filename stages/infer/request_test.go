package infer_test

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/stages/infer"
)

func TestEachKindOfRequestGivesItsOwnJSON(t *testing.T) {
	const shared = "target given matched kept_rows total_rows warnings run_id "
	const answer = shared + "probability low high network hits target_nulls"
	m := modelOf(t, asia(t))
	for text, fields := range map[string]string{
		`{"target": "lung = 'yes'", "given": "smoke = 'yes'"}`: answer,
		`{"target": "xray = 'yes'", "do": ["lung=yes"]}`:       answer,
		`{"target": "LUNG"}`: shared + "distribution",
		`{"target": "lung = 'yes'", "kind": "explanation"}`: answer + " baseline effects premises",
	} {
		var request infer.Request
		if err := json.Unmarshal([]byte(text), &request); err != nil {
			t.Fatal(err)
		}
		result, err := m.Answer(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		var got map[string]any
		encoded, err := json.Marshal(result)
		if err := errors.Join(err, json.Unmarshal(encoded, &got)); err != nil {
			t.Fatal(err)
		}
		want := slices.Sorted(strings.FieldsSeq(fields))
		if !slices.Equal(slices.Sorted(maps.Keys(got)), want) || got["target"] != request.Target {
			t.Errorf("%s gave %s", text, encoded)
		}
	}
}

func TestAFailedRequestHasNoResult(t *testing.T) {
	m := modelOf(t, asia(t))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if result, err := m.Answer(cancelled, infer.Request{Target: "lung"}); result != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", result, err)
	}
	for _, request := range []infer.Request{
		{Target: "lung", Kind: "horoscope"},
		{Target: "lung", Kind: infer.KindProbability},
		{Target: "lung", Given: "smoke ="},
		{Target: "lung", Do: []string{"smoke"}},
	} {
		if result, err := m.Answer(t.Context(), request); result != nil || !errors.Is(err, arrowbn.ErrInput) {
			t.Errorf("%s: got %v, %v", request, result, err)
		}
	}
}
