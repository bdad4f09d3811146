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
		c := &arrowbn.Column{Field: arrowbn.Field{Name: name, Kind: arrowbn.Integer}, Numbers: values}
		for i := range values {
			c.Codes = append(c.Codes, uint32(i+1))
		}
		c.Doubts = Doubts(c, 0)
		return c
	}
	for c, want := range map[*arrowbn.Column]string{
		texts("NHL", "ＮＨＬ"):                   "kept apart",
		texts("O'Hare", "o’hare."):            "kept apart",
		texts("Fog", "Rain"):                  "",
		numbers("orderDate", 41320, 41544):    "excel",
		numbers("created_at", 1.6e9, 1.7e9):   "unix",
		numbers("salary", 41320, 41544):       "",
		numbers("date_of_sale", 41320, 41544): "excel",
		numbers("age", -999, 18, 40, 90):      `["-999"]`,
		numbers("depth", 0, 3, 12, 9999):      `["9999"]`,
		numbers("rain", -9999.9, 0, 2.5):      `["-9999.9"]`,
		numbers("price", 5, 400, 999):         "",
		numbers("change", -99, -60, 3, 80):    "",
		numbers("income", 10, 50, 81234):      "",
		numbers("day", 1, 31):                 "",
	} {
		if got := Remark(c); !strings.HasSuffix(got, want) || (got == "") != (want == "") {
			t.Errorf("%s %v%v: got %q, want it to end in %q", c.Name, c.Texts, c.Numbers, got, want)
		}
	}
}
