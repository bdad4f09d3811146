package treat

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// Derived returns the fields that a date or timestamp gives, and none for any other field.
func Derived(source arrowbn.Field) []arrowbn.Field {
	parts := map[arrowbn.Kind][]arrowbn.Derivation{
		arrowbn.Date:      {arrowbn.Month, arrowbn.Weekday},
		arrowbn.Timestamp: {arrowbn.Month, arrowbn.Weekday, arrowbn.Hour},
	}[source.Kind]
	var fields []arrowbn.Field
	for _, part := range parts {
		fields = append(fields, arrowbn.Field{
			Name: source.Name + "_" + string(part), Kind: arrowbn.Integer, SQLType: "INTEGER",
			Source: source.Name, Derivation: part, Labels: labels(part),
		})
	}
	return fields
}

func labels(part arrowbn.Derivation) map[string]string {
	names := map[string]string{}
	switch part {
	case arrowbn.Month:
		for month := 1; month <= 12; month++ {
			names[strconv.Itoa(month)] = time.Month(month).String()
		}
	case arrowbn.Weekday:
		for day := 1; day <= 7; day++ {
			names[strconv.Itoa(day)] = time.Weekday(day % 7).String()
		}
	default:
		return nil
	}
	return names
}

var partNames = map[arrowbn.Derivation][]string{
	arrowbn.Month:   {"month", "mon", "mnth", "monthname", "monthofyear"},
	arrowbn.Weekday: {"weekday", "dow", "wday", "dayofweek", "dayname", "isodow"},
	arrowbn.Hour:    {"hour", "hr", "hourofday"},
}

// Like returns the column of the table's own that already tells what a derived one would, or nil. Its
// name must suggest so. Its values must match one to one, in any spelling; or, where the table has only
// one date and it bears the part's very name, they need only mostly agree, since it may be in local time.
func Like(derived *arrowbn.Column, own []*arrowbn.Column) *arrowbn.Column {
	dates := 0
	for _, c := range own {
		if c.Kind == arrowbn.Date || c.Kind == arrowbn.Timestamp {
			dates++
		}
	}
	names := partNames[derived.Derivation]
	for _, c := range own {
		if c.Name == derived.Source {
			continue
		}
		name := strings.Join(wordsOf(c.Name), "")
		suggests := slices.ContainsFunc(names, func(n string) bool { return strings.Contains(name, n) }) || name == "day"
		isNamesake := dates == 1 && slices.Contains(names, name)
		if (isNamesake && mostlyAgree(derived, c)) || (suggests && oneToOne(derived, c)) {
			return c
		}
	}
	return nil
}

// mostlyAgree reports whether half of the rows have, in each column, the value that goes most often with the other's.
// The first column is derived, and so has few values.
func mostlyAgree(a, b *arrowbn.Column) bool {
	width := a.Distinct() + 1
	pairs := make([]int32, (b.Distinct()+1)*width)
	for row, code := range a.Codes {
		pairs[int(b.Codes[row])*width+int(code)]++
	}
	bestOfA := make([]int32, width)
	var agreeWithA, agreeWithB int
	for counts := range slices.Chunk(pairs, width) {
		agreeWithB += int(slices.Max(counts))
		for code, rows := range counts {
			bestOfA[code] = max(bestOfA[code], rows)
		}
	}
	for _, rows := range bestOfA {
		agreeWithA += int(rows)
	}
	return 2*min(agreeWithA, agreeWithB) >= len(a.Codes)
}

func oneToOne(a, b *arrowbn.Column) bool {
	if a.Distinct() != b.Distinct() {
		return false
	}
	partner := make([]uint32, a.Distinct()+1) // b's code plus one
	for row, code := range a.Codes {
		if partner[code] == 0 {
			partner[code] = b.Codes[row] + 1
		} else if partner[code] != b.Codes[row]+1 {
			return false
		}
	}
	return true
}
