package treat

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// Doubts lists the numbers of a sampled column that may stand for dates, or for missing values. It names no
// number that fewer than least rows have.
func Doubts(c *arrowbn.Column, least int64) []arrowbn.Doubt {
	isNumeric := c.Kind == arrowbn.Integer || c.Kind == arrowbn.Number
	if !isNumeric || c.Distinct() == 0 || c.Derivation != "" {
		return nil
	}
	if format := dateFormatOf(c); format != "" {
		hint := "was read as numbers; if they are dates, set its date_format to " + format
		return []arrowbn.Doubt{{Low: -math.MaxFloat64, High: math.MaxFloat64, Hint: hint}}
	}
	var doubts []arrowbn.Doubt
	for _, code := range loneCodes(c) {
		if c.Frequencies()[1+slices.Index(c.Numbers, code)] < least {
			continue
		}
		hint := fmt.Sprintf("has %[1]s, far outside its other values; if that means missing, set its markers to [%[1]q]",
			c.Format(arrowbn.Value{Number: code}))
		doubts = append(doubts, arrowbn.Doubt{Low: code, High: code, Hint: hint})
	}
	return doubts
}

var (
	// dateEndings end the names of dates, and dateWords stand anywhere in them.
	dateEndings = strings.Fields("day time at on ts dt start end hired joined opened closed due")
	dateWords   = strings.Fields("date datum fecha datetime timestamp created updated dob birthday birthdate born")
	// dateCounts are the ways to write a recent date as a number.
	dateCounts = []struct {
		format    string
		low, high float64
	}{{"excel", 7000, 60_000}, {"%Y%m%d", 1900_00_00, 2100_00_00}, {"unix", 5e8, 4e9}, {"unix_ms", 5e11, 4e12}}
)

// dateFormatOf returns the format in which a column's numbers would be likely dates, or "".
func dateFormatOf(c *arrowbn.Column) string {
	low, high := c.Numbers[0], c.Numbers[c.Distinct()-1]
	if named(c.Name, dateEndings) || mentions(c.Name, dateWords) {
		for _, count := range dateCounts {
			if count.low <= low && high < count.high {
				return count.format
			}
		}
	}
	// Under any name, a spreadsheet's days from 2000 to 2036 make an unusually narrow band.
	const serial2000, serial2037 = 36_526, 50_041
	inBand := serial2000 <= low && high < serial2037 && c.Distinct() >= fewRows
	if inBand && !NamesMeasure(c.Name) && !NamesCode(c.Name) {
		return "excel"
	}
	return ""
}

// loneCodes finds the values at either end of a column that look like codes, and lie further from the rest than the
// rest are wide. A negative one counts too if the rest, though spread out, are never negative.
func loneCodes(c *arrowbn.Column) []float64 {
	const mostAtAnEnd, fewestOthers = 3, 2
	values := c.Numbers
	first, last := 0, len(values)-1
	frequencies := sync.OnceValue(c.Frequencies)
	isCode := func(i int) bool {
		// Most ends would be no code however many rows had them, and then the rows need no counting.
		return looksLikeCode(values[i], math.MaxInt64) && looksLikeCode(values[i], frequencies()[i+1])
	}
	for first < min(mostAtAnEnd, last) && values[first] < 0 && isCode(first) {
		first++
	}
	for last > max(first, len(values)-1-mostAtAnEnd) && values[last] > 0 && isCode(last) {
		last--
	}
	// A value that looks like a code and is near the rest is one of them.
	isFarAbove := func(i int) bool { return values[i]-values[i-1] > 2*(values[i-1]-values[first]) }
	for last+1 < len(values) && (last-first+1 < fewestOthers || !isFarAbove(last+1)) {
		last++
	}
	isFarBelow := func(i int) bool {
		aloneBelowZero := values[i+1] >= 0 && last-i >= fewRows && values[i] <= -9
		return aloneBelowZero || values[i+1]-values[i] > values[last]-values[i+1]
	}
	for first > 0 && (last-first+1 < fewestOthers || !isFarBelow(first-1)) {
		first--
	}
	return slices.Concat(values[:first], values[last+1:])
}

// looksLikeCode takes 99, -999.9, 9998, -888 and the extremes of binary integers, and any negative number that is
// common.
func looksLikeCode(x float64, rows int64) bool {
	digits := strings.NewReplacer("-", "", ".", "").Replace(strconv.FormatFloat(x, 'f', -1, 64))
	allButLast := digits[:max(1, len(digits)-1)]
	repeatsDigit := strings.Trim(allButLast, "9") == "" || (len(digits) > 1 && strings.Trim(digits, digits[:1]) == "")
	isExtreme := slices.Contains([]float64{32767, 32768, 65535, math.MaxInt32, math.MaxInt32 + 1}, math.Abs(x))
	isLarge := len(digits) > 2 || x < 0
	return ((repeatsDigit || isExtreme) && (isLarge || rows > 1)) || (x < 0 && rows >= 5)
}
