package treat

import (
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
)

func TestRemark(t *testing.T) {
	texts := func(values ...string) *arrowbn.Column {
		return &arrowbn.Column{Field: arrowbn.Field{Kind: arrowbn.Text}, Texts: values}
	}
	numbers := func(name string, values ...float64) *arrowbn.Column {
		return &arrowbn.Column{Field: arrowbn.Field{Name: name, Kind: arrowbn.Integer}, Numbers: values}
	}
	for c, want := range map[*arrowbn.Column]string{
		texts("NHL", "ＮＨＬ"):                 "kept apart",
		texts("O'Hare", "o’hare."):          "kept apart",
		texts("Fog", "Rain"):                "",
		numbers("orderDate", 41320, 41544):  "excel",
		numbers("created_at", 1.6e9, 1.7e9): "unix",
		numbers("salary", 41320, 41544):     "",
		numbers("day", 1, 31):               "",
	} {
		if got := Remark(c); !strings.HasSuffix(got, want) || (got == "") != (want == "") {
			t.Errorf("%s %v%v: got %q, want it to end in %q", c.Name, c.Texts, c.Numbers, got, want)
		}
	}
}
