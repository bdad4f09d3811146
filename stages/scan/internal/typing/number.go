package typing

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// The two ways to write a number. Each uses the other's decimal mark to group thousands.
const (
	point = iota // 1,234.5
	comma        // 1.234,5
)

// A number is what a field may mean in each of the two styles.
type number struct {
	value [2]float64
	valid [2]bool
	unit  string
	// code marks digits with a leading zero, and exponent a number in scientific form.
	code, exponent bool
	// marked says that the field has a point or a comma.
	marked bool
	// bookkept marks a negative written as (12) or 12-.
	bookkept bool
}

// ambiguous reports whether the styles read the field differently, as they do 1.234.
func (n *number) ambiguous() bool {
	return n.valid[point] && n.valid[comma] && n.value[point] != n.value[comma]
}

// plainInteger reads the commonest field quickly: an optional minus and up to 15 digits, with no leading zero.
func plainInteger(s string) (x int64, ok bool) {
	digits := strings.TrimPrefix(s, "-")
	if len(digits) == 0 || len(digits) > 15 || digits[0] == '0' && len(digits) > 1 {
		return 0, false
	}
	for i := range len(digits) {
		d := digits[i] - '0'
		if d > 9 {
			return 0, false
		}
		x = 10*x + int64(d)
	}
	if len(digits) < len(s) {
		x = -x
	}
	return x, true
}

// maxValueBytes is far longer than any number or date, and spares the parsers long text.
const maxValueBytes = 80

var lookalikes = strings.NewReplacer("\u2212", "-", "\u2013", "-", "\u2010", "-", "\u2011", "-",
	"\u00a0", " ", "\u202f", " ", "\u2009", " ", "\u2019", "'")

// plainForms replaces full-width characters, typographic dashes and spaces with those of ASCII.
func plainForms(s string) string {
	if isASCII(s) {
		return s
	}
	return lookalikes.Replace(width.Fold.String(s))
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func parseNumber(s string) (n number, ok bool) {
	if x, ok := plainInteger(s); ok {
		return number{value: [2]float64{float64(x), float64(x)}, valid: [2]bool{true, true}}, true
	}
	if len(s) > maxValueBytes {
		return n, false
	}
	body, negative, unit := undress(plainForms(s))
	if body == "" {
		return accountingZero(plainForms(s))
	}
	n.unit = unit
	for i := range len(body) {
		switch c := body[i]; {
		case c == '.' || c == ',':
			n.marked = true
		case c == 'e' || c == 'E':
			n.exponent = true
		case !isDigit(c) && c != ' ' && c != '\'' && (!n.exponent || c != '-' && c != '+'):
			return n, false
		}
	}
	n.value[point], n.valid[point] = readDigits(body, '.', ',')
	n.value[comma], n.valid[comma] = readDigits(body, ',', '.')
	if negative {
		n.value = [2]float64{-n.value[point], -n.value[comma]}
	}
	n.code = s[0] == '0' && len(body) > 1 && (!n.marked || isDigit(body[1])) && unit == "" && !strings.ContainsAny(body, "+-")
	n.bookkept = negative && unit == "" && (s[0] == '(' || s[len(s)-1] == '-')
	return n, n.valid[point] || n.valid[comma]
}

// accountingZero reads a currency beside a dash, which is how a spreadsheet's accounting format shows zero.
func accountingZero(s string) (n number, ok bool) {
	before, after, found := strings.Cut(s, "-")
	if !found || (before != "" && after != "") {
		return n, false
	}
	unit := strings.TrimSpace(before + after)
	if unit == "" || !isCurrency(unit) {
		return n, false
	}
	return number{valid: [2]bool{true, true}, unit: unit}, true
}

// undress takes the sign and the unit from around the digits. The body is empty if anything else is there.
func undress(s string) (body string, negative bool, unit string) {
	first, last := 0, len(s)
	for first < last && !isDigit(s[first]) && s[first] != '.' && s[first] != ',' {
		first++
	}
	for last > first && !isDigit(s[last-1]) && s[last-1] != '.' {
		last--
	}
	body, before, after := s[first:last], strings.TrimSpace(s[:first]), strings.TrimSpace(s[last:])
	if after == "" && (before == "" || before == "-") {
		return body, before == "-", ""
	}
	signs := 0
	cut := func(from *string, sign string) bool {
		head, tail, found := strings.Cut(*from, sign)
		if found {
			*from = strings.TrimSpace(head + tail)
			signs++
		}
		return found
	}
	if strings.Contains(before, "(") && strings.Contains(after, ")") {
		negative = cut(&before, "(") && cut(&after, ")")
		signs--
	}
	negative = cut(&before, "-") || negative
	cut(&before, "+")
	if strings.HasSuffix(after, "-") || strings.HasPrefix(after, "- ") {
		negative = cut(&after, "-")
	}
	switch {
	case signs > 1, before != "" && after != "":
	case before == "" && (after == "" || isCurrency(after) || slices.Contains(units, after)), isCurrency(before):
		return body, negative, before + after
	}
	return "", false, ""
}

var (
	currencies = strings.Fields("USD EUR GBP CHF JPY CAD AUD CNY INR SEK NOK DKK PLN BRL US$ R$ A$ C$ kr zł")
	units      = strings.Fields("% ‰ ° °C °F kg g mg lb lbs oz km m cm mm mi ft in mph km/h m/s ms s sec min h hr hrs days years ml kWh kB KB MB GB")
)

// aliases are the units that may be one and the same.
var aliases = [][]string{
	{"$", "USD", "US$"}, {"$", "CAD", "C$"}, {"$", "AUD", "A$"}, {"$", "BRL", "R$"}, {"€", "EUR"}, {"£", "GBP"}, {"¥", "JPY"}, {"¥", "CNY"},
	{"₹", "INR"}, {"zł", "PLN"}, {"kr", "SEK"}, {"kr", "NOK"}, {"kr", "DKK"},
	{"°", "°C"}, {"°", "°F"}, {"lb", "lbs"}, {"s", "sec"}, {"m", "min"}, {"h", "hr", "hrs"}, {"kB", "KB"},
}

// clash reports whether two units surely differ. One that fields are not written in is the user's own word.
func clash(a, b string) bool {
	known := func(unit string) bool { return unit != "" && (isCurrency(unit) || slices.Contains(units, unit)) }
	return a != b && known(a) && known(b) &&
		!slices.ContainsFunc(aliases, func(same []string) bool { return slices.Contains(same, a) && slices.Contains(same, b) })
}

func isCurrency(unit string) bool {
	r, size := utf8.DecodeRuneInString(unit)
	return size == len(unit) && unicode.Is(unicode.Sc, r) || slices.Contains(currencies, unit)
}

// readDigits reads an unsigned number with the given decimal mark. Its thousands may be set apart, in
// threes or in the Indian way, by group, by spaces or by apostrophes.
func readDigits(body string, mark, group byte) (float64, bool) {
	var buffer [maxValueBytes]byte
	plain := buffer[:0]
	var separator byte
	i, run := 0, 0
	for ; i < len(body) && body[i] != mark && body[i]|0x20 != 'e'; i++ {
		c := body[i]
		if isDigit(c) {
			plain, run = append(plain, c), run+1
			continue
		}
		first := separator == 0 && (c == group || c == ' ' || c == '\'') && 1 <= run && run <= 3 && body[0] != '0'
		if later := c == separator && (run == 3 || run == 2 && c == ','); !first && !later {
			return 0, false
		}
		separator, run = c, 0
	}
	if separator != 0 && run != 3 {
		return 0, false
	}
	if i < len(body) && body[i] == mark {
		plain, i = append(plain, '.'), i+1
	}
	if strings.IndexByte(body[i:], group) >= 0 {
		return 0, false
	}
	x, err := strconv.ParseFloat(string(append(plain, body[i:]...)), 64)
	return x, err == nil
}

// Unambiguous respells a number that a program wrote, if need be, so that its point cannot be taken for a
// thousands separator.
func Unambiguous(text string) string {
	if len(text) > 4 && text[len(text)-4] == '.' {
		if n, _ := parseNumber(text); n.ambiguous() {
			return text + "0"
		}
	}
	return text
}
