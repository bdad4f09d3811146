package typing

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tablebayes/tablebayes/arrowbn"
)

func TestEverydaySpellings(t *testing.T) {
	mostly := func(word string) string {
		return column(300, func(i int) string {
			if i%3 > 0 {
				return word
			}
			return fmt.Sprint(i)
		})
	}
	for _, c := range []struct {
		rules        Rules
		fields, want string
	}{
		{Rules{}, "$-|$5.50|$ -", "number$: 0|5.5|0"},
		{Rules{}, "-   €|3 €", "integer€: 0|3"},
		{Rules{}, "06|21|105", "integer: 6|21|105"},
		{Rules{}, "05.20|12.75", "number: 5.2|12.75"},
		{Rules{Name: "amount"}, "000120|004500", "integer: 120|4500"},
		{Rules{Name: "state_fips"}, "06|36", "text: 06|36"},
		{Rules{}, "01|1|001", "text: 01|1|001"},
		{Rules{}, mostly("M"), "integer: 0|NULL|NULL|3"},
		{Rules{}, mostly("not measured"), "integer: 0|NULL|NULL|3"},
		{Rules{Prefer: arrowbn.Integer}, strings.Repeat("1|2|3|", 50) + "X", "text: 1|2|3"},
		{Rules{}, "2005-01|2005-06", "date: 2005-01-01|2005-06-01"},
		{Rules{}, "Jan 2005|March 2005|04/2005|2005M05", "date: 2005-01-01|2005-03-01|2005-04-01|2005-05-01"},
		{Rules{}, "2005-06|2006-07", "text: 2005-06|2006-07"},
		{Rules{}, "2005-01|2005-01-17", "has no day"},
		{Rules{}, "18.00.00|10.11.12|9.30.00", "time: 18:00:00|10:11:12|09:30:00"},
		{Rules{}, "13/03/2004 18.30.00|2004-03-10-18.00.00.250000", "timestamp: 2004-03-13 18:30:00|2004-03-10 18:00:00.25"},
		{Rules{}, "2024-01-05 10:00 EST|2024-07-05 10:00 CEST", "timestamp: 2024-01-05 15:00:00|2024-07-05 08:00:00"},
		{Rules{}, "2024-07-05 10:00 Asia/Tokyo|2024-07-05T10:00+02:00[Europe/Paris]", "timestamp: 2024-07-05 01:00:00|2024-07-05 08:00:00"},
		{Rules{}, "Fri Jan  5 10:00:00 PST 2024", "timestamp: 2024-01-05 18:00:00"},
		{Rules{}, "2024-01-05 10:00 CST", "set time_zone"},
		{Rules{}, "01:30:00|27:00:00|NA", "numberseconds: 5400|97200|NULL"},
		{Rules{}, "0 days 00:01:00|-1 days +23:00:00|1 day, 0:00:01", "numberseconds: 60|-3600|86401"},
		{Rules{}, "PT1H30M|P1D|P-1DT23H0M0S", "numberseconds: 5400|86400|-3600"},
		{Rules{}, "1h 30m|45m", "numberseconds: 5400|2700"},
		{Rules{Prefer: arrowbn.Number}, "01:30:00", "numberseconds: 5400"},
		{Rules{}, "2d|3d", "text: 2d|3d"},
		{Rules{}, "1/13/31|2/14/33", "the 1900s or the 2000s"},
		{Rules{Name: "birth_date"}, "1/13/21|2/14/25", "the 1900s or the 2000s"},
	} {
		if got := read(c.fields, c.rules, Setting{Delimiter: ','}); !strings.Contains(got, c.want) {
			t.Errorf("%.60q: got %.120q, want %q", c.fields, got, c.want)
		}
	}
}

func TestTheTablesZoneSettlesAnAbbreviation(t *testing.T) {
	for name, hours := range map[string]int64{"America/Chicago": -6, "Asia/Shanghai": 8} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		m, ok := inZones(parseField, zone)("2024-01-05 10:00 CST")
		if !ok || m.zoneName != "" || m.offset != hours*3600 {
			t.Errorf("in %s: got %+v", name, m)
		}
	}
}
