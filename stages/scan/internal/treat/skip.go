package treat

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tablebayes/tablebayes/arrowbn"
)

const (
	// Text with more than manyCategories values, or with fewer than thinRows rows to a value, is modelled
	// only if its commonest values hold half of its rows. Otherwise little could be learnt of any value.
	manyCategories = 1000
	thinRows       = 4
	commonest      = 50
	// Text is free if it mostly does not repeat, and its values average freeBytes or freeWords.
	freeBytes = 60
	freeWords = 6
	// Below fewRows, values that never repeat may do so by chance.
	fewRows = 10
	// From manyRows on, a measure in whole numbers would repeat somewhere.
	manyRows = 2000
)

// Constant returns the value of a column that has only one, as a manifest holds it. It returns nil if the
// column is all NULL, or the value is too long to show.
func Constant(c *arrowbn.Column) *string {
	if c.Distinct() == 0 {
		return nil
	}
	value := c.Format(c.Value(1))
	if utf8.RuneCountInString(value) > 40 || !utf8.ValidString(value) {
		return nil
	}
	return new(strings.Join(strings.Fields(value), " "))
}

// Binary reports whether a column's bytes are not text.
func Binary(c *arrowbn.Column) bool {
	return slices.ContainsFunc(c.Texts, func(text string) bool { return !utf8.ValidString(text) || strings.Contains(text, "\x00") })
}

// Skip returns why a sampled column is not worth modelling unless the user asks, or "".
func Skip(c *arrowbn.Column) string {
	if c.Distinct() <= 2 || c.Kind != arrowbn.Text && c.Kind != arrowbn.Integer && c.Kind != arrowbn.Number {
		return ""
	}
	if c.Kind == arrowbn.Text {
		counts := c.Frequencies()
		return skipText(c, counts[1:], int64(len(c.Codes))-counts[0])
	}
	if isID(c) {
		return "an id: " + distinctValues(c.Distinct())
	}
	return ""
}

func skipText(c *arrowbn.Column, counts []int64, rows int64) string {
	distinct := int64(c.Distinct())
	var bytes, words int64
	for _, text := range c.Texts {
		bytes += int64(len(text))
		words += int64(strings.Count(text, " ") + 1)
	}
	switch {
	case 2*distinct > rows && (bytes >= freeBytes*distinct || words >= freeWords*distinct):
		return "free text: " + distinctValues(c.Distinct())
	case nearlyUnique(distinct, rows) && (rows >= fewRows || named(c.Name, idWords)):
		return "an id: " + distinctValues(c.Distinct())
	case distinct > manyCategories, distinct > 2*commonest && rows < thinRows*distinct:
		slices.Sort(counts)
		var covered int64
		for _, count := range counts[len(counts)-commonest:] {
			covered += count
		}
		if 2*covered < rows {
			return distinctValues(c.Distinct())
		}
	}
	return ""
}

// nearlyUnique allows for the few repeated rows that real tables have.
func nearlyUnique(distinct, rows int64) bool { return 100*distinct >= 95*rows }

var (
	idWords      = strings.Fields("id ids key pk uuid guid index idx rowid row no nr serial seq sequence code ssn isbn phone unnamed")
	measureWords = strings.Fields(`price amount cost value total sum count salary income revenue sales profit balance pay fee
		cents usd eur population size bytes area volume weight height length distance duration time ms ns seconds age year score
		views votes quantity qty budget`)
	codeWords  = strings.Fields("zip zipcode postcode postal fips icd diag diagnosis sku account prefix state county district dept")
	birthWords = strings.Fields("birth born dob birthday birthdate dateofbirth death died")
)

// NamesCode reports whether a column is named as one of labels is, though they be written in digits.
func NamesCode(name string) bool { return named(name, idWords) || mentions(name, codeWords) }

// NamesMeasure reports whether a column is named as an amount is.
func NamesMeasure(name string) bool { return mentions(name, measureWords) }

// NamesBirth reports whether a column is named as dates of birth or death are.
func NamesBirth(name string) bool { return mentions(name, birthWords) }

// mentions reports whether any word of a name is one of words.
func mentions(name string, words []string) bool {
	return slices.ContainsFunc(wordsOf(name), func(word string) bool { return slices.Contains(words, word) })
}

// isID tells whole numbers that name their rows from those that measure them.
func isID(c *arrowbn.Column) bool {
	distinct := int64(c.Distinct())
	var rows int64
	for _, code := range c.Codes {
		if code == 0 {
			continue
		}
		rows++
		if !nearlyUnique(distinct, rows) {
			return false
		}
	}
	if slices.ContainsFunc(c.Numbers, func(x float64) bool { return x != math.Trunc(x) }) {
		return false
	}
	if named(c.Name, idWords) {
		return true
	}
	if c.Kind != arrowbn.Integer || rows < fewRows || NamesMeasure(c.Name) {
		return false
	}
	dense := c.Numbers[distinct-1]-c.Numbers[0] < 2*float64(distinct)
	return dense || distinct == rows && (rows >= manyRows || strings.HasSuffix(strings.ToLower(c.Name), "id") || slices.IsSorted(c.Codes))
}

// named reports whether a name's last word is one of words.
func named(name string, words []string) bool {
	own := wordsOf(name)
	return len(own) > 0 && slices.Contains(words, own[len(own)-1])
}

// wordsOf splits snake_case, camelCase and spaced names into lower-case words.
func wordsOf(name string) []string {
	var spaced strings.Builder
	var last rune
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		last = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

func distinctValues(n int) string { return fmt.Sprintf("%s distinct values", Thousands(n)) }

// Thousands writes a count with commas.
func Thousands(n int) string {
	s := strconv.Itoa(n)
	for i := len(s) - 3; i > 0; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}
