package structure

import (
	"errors"
	"reflect"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
)

func TestCompare(t *testing.T) {
	a := &arrowbn.Graph{Variables: []string{"a", "b", "c", "d", "e", "lone"}, Edges: edges("a", "b", "b", "c", "e", "d", "c", "x")}
	b := &arrowbn.Graph{Edges: edges("A", "b", "c", "b", "d", "e", "d", "y")}
	want := &Comparison{
		Variables: 8, OnlyInA: []string{"lone", "x"}, OnlyInB: []string{"y"}, EdgesA: 4, EdgesB: 4, SHD: 4, NHD: 6.0 / 64,
		Directed: Agreement{0.25, 0.25, 0.25}, Skeleton: Agreement{0.75, 0.75, 0.75},
		Differences: []Difference{
			{"a", "b", "compelled", true}, {"b", "c", "reversed", true}, {"c", "x", "only_in_a", true},
			{"d", "y", "only_in_b", true}, {"e", "d", "reversed", false},
		},
	}
	if got := compare(t, a, b); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestCompareWithNoEdges(t *testing.T) {
	truth, _ := reference(t, "asia")
	empty := &arrowbn.Graph{Variables: truth.Variables}
	if got := compare(t, empty, truth); got.SHD != 8 || got.NHD != 0.125 || got.Directed != (Agreement{Precision: 1}) {
		t.Errorf("got %+v", got)
	}
	if got := compare(t, empty, empty); got.SHD != 0 || got.Directed != (Agreement{1, 1, 1}) {
		t.Errorf("got %+v", got)
	}
}

func TestCompareRefuses(t *testing.T) {
	for _, other := range [][]arrowbn.Edge{edges("a", "b", "b", "a"), edges("a", "a"), edges("x", "y")} {
		if _, err := Compare(&arrowbn.Graph{Edges: edges("a", "b")}, &arrowbn.Graph{Edges: other}); !errors.Is(err, fault.ErrInput) {
			t.Errorf("%v: got %v", other, err)
		}
	}
}
