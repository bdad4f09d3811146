package source

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/suggest"
)

// note records, once, something done to the input that the user did not ask for.
func (in *Input) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(in.notes, note) {
		in.notes = append(in.notes, note)
	}
}

func counted(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// choose returns the index of the table or sheet that From names, or of the only one.
func (in *Input) choose(noun string, names []string) (int, error) {
	from := in.spec.From
	switch {
	case len(names) == 0:
		return 0, fault.Input("%s has no %s with data", in.Name, noun)
	case from == "" && len(names) == 1:
		return 0, nil
	case from == "":
		return 0, fault.Input("%s has %s: %s; choose one with %s",
			in.Name, counted(int64(len(names)), noun), strings.Join(names, ", "), fault.Option("from"))
	}
	if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, from) }); i >= 0 {
		return i, nil
	}
	return 0, fault.Input("no %s %q in %s%s", noun, from, in.Name, suggest.Hint(from, names))
}
