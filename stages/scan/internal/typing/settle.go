package typing

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/stages/scan/internal/treat"
)

// A Setting is what the rest of the table says of a column whose own fields leave doubt.
type Setting struct {
	// Delimiter is the file's, and a comma for formats that have none.
	Delimiter byte
	// DateOrder and Decimal are the user's word for the whole table.
	DateOrder, Decimal string
	// SharesMarkers says that the format writes a missing value alike in all columns, and markers has the spellings.
	SharesMarkers bool
	markers       []string
	// shown records the decimal marks that other columns plainly use.
	shown [2]bool
}

// Observe notes which decimal mark a column of numbers plainly uses, and how it writes a missing value.
func (s *Setting) Observe(p *Profile) {
	s.observeMarkers(p)
	if p.rules.Decimal == "" && p.numbers.count > 0 && p.prose.count == 0 && p.sortWords().unknown.count*20 <= p.numbers.count {
		for style, only := range p.decimal.only {
			s.shown[style] = s.shown[style] || only.count > 0
		}
	}
}

// wordSorts divides a column's words by how surely they are markers.
type wordSorts struct {
	// weak and unknown each count all such words, and show the first.
	weak, unknown witness
	spellings     int
	// numeric is the first unknown word that has a digit, and so may be a mistyped value.
	numeric *witness
}

func (p *Profile) sortWords() (sorts wordSorts) {
	words := slices.SortedFunc(maps.Values(p.words), func(a, b *witness) int {
		return cmp.Or(cmp.Compare(a.at.File, b.at.File), cmp.Compare(a.at.Number, b.at.Number), cmp.Compare(a.text, b.text))
	})
	for _, w := range words {
		switch markerStrength(w.text) {
		case weakMarker:
			if sorts.weak.count == 0 {
				sorts.weak.text, sorts.weak.at = w.text, w.at
			}
			sorts.weak.count += w.count
		case notMarker:
			if sorts.spellings++; sorts.spellings == 1 {
				sorts.unknown.text, sorts.unknown.at = w.text, w.at
			}
			sorts.unknown.count += w.count
			if sorts.numeric == nil && strings.ContainsAny(w.text, "0123456789") {
				sorts.numeric = w
			}
		}
	}
	return sorts
}

// Settle chooses how to read the column. Its error names an ambiguity, and the option that settles it.
func (p *Profile) Settle(s Setting) (*Parser, error) {
	parser := &Parser{Kind: p.rules.Kind, forced: p.rules.Kind != "", marked: p.marked, moment: p.moment, zone: p.rules.Zone}
	if p.rules.DateFormat == "" && p.settleWholeForm(parser) {
		return parser, nil
	}
	var err error
	if p.rules.DateFormat != "" && parser.Kind == "" {
		parser.Kind, parser.forced = p.temporalKind(), true
	}
	if parser.Kind == "" {
		if err = p.infer(parser); err != nil {
			return nil, err
		}
	}
	switch parser.Kind {
	case arrowbn.Number, arrowbn.Integer:
		err = p.settleNumbers(parser, s)
	case arrowbn.Date, arrowbn.Timestamp:
		err = p.settleDates(parser, s)
	case arrowbn.Text:
		p.settleText(parser, s)
	}
	return parser, err
}

func (p *Profile) temporalKind() arrowbn.Kind {
	switch {
	case p.times.count > p.dates.count:
		return arrowbn.Time
	case p.hasTime || p.rules.Prefer == arrowbn.Timestamp:
		return arrowbn.Timestamp
	}
	return arrowbn.Date
}

// maxUnknownMarkers is how many spellings, other than the usual ones, a column may have as markers.
const maxUnknownMarkers = 5

// infer sets the parser's kind. It gives Number for all numbers, which settleNumbers narrows.
func (p *Profile) infer(parser *Parser) error {
	parser.Kind = arrowbn.Text
	classes := []*witness{&p.numbers, &p.dates, &p.times, &p.booleans}
	slices.SortStableFunc(classes, func(a, b *witness) int { return cmp.Compare(b.count, a.count) })
	main, stray, words := classes[0], classes[1], p.sortWords()
	kind := map[*witness]arrowbn.Kind{&p.numbers: arrowbn.Number, &p.booleans: arrowbn.Boolean}[main]
	kind = cmp.Or(kind, p.temporalKind())
	odd := words.unknown.count + p.prose.count + stray.count
	// A category such as "K" among grades is common, and stands beside few numbers.
	rich := main != &p.numbers || len(p.distinct) > fewNumbers || p.fraction[point] || p.fraction[comma]
	rare := odd*100 <= main.count || (rich && odd*20 <= main.count) || (odd == 1 && main.count >= 2*fewNumbers/3)
	// One word may fill most of a column of measurements, as "not measured" does.
	sparse := main == &p.numbers && words.spellings == 1 && words.numeric == nil && len(p.distinct) > manyCodes
	few := (rare || sparse) && p.prose.count == 0 && words.spellings <= maxUnknownMarkers && stray.count == 0

	switch {
	case p.rules.Prefer == arrowbn.Text:
	case main.count == 0:
		if odd == 0 {
			parser.Kind = cmp.Or(p.rules.Prefer, arrowbn.Text)
		}
	case main == &p.dates && p.rules.Prefer == "" && p.seasons.count == main.count:
		parser.note("read as text, since %s may be a season; set its type to date to read months", &p.seasons)
	case main == &p.dates && 0 < p.months.count && p.months.count < main.count:
		parser.Doubtful = true
		parser.note("read as text, since %s has no day; set its type to date to read it as the first", &p.months)
	case main == &p.numbers && p.keepsZeros():
		parser.note("read as text to keep leading zeros, as in %s", &p.code)
	case main == &p.numbers && p.decades.count == main.count && p.rules.Prefer == "":
		parser.Doubtful = true
		parser.note("read as text, since %s may be a decade; set its type to number to read seconds", &p.decades)
	case few && words.numeric != nil && rich && kind != arrowbn.Time:
		return fmt.Errorf("%s is not a %s like the rest; correct it, list it under the column's markers, or set the column's type to text", words.numeric, kind)
	case few && words.numeric == nil && p.wordsAreMarkers(main, words):
		parser.Kind, parser.DropsWords = kind, odd+words.weak.count > 0
	case odd+words.weak.count > 0 && odd*4 <= main.count && words.weak.count <= main.count:
		if words.unknown.count > 0 {
			stray = &words.unknown
		} else if stray.count == 0 {
			stray = &words.weak
		}
		parser.Doubtful = true
		parser.note("read as text, since %s is not a %s; set its type and markers to read it as one", stray, kind)
	}
	return nil
}

// wordsAreMarkers reports whether the doubtful words among a column's values stand for missing ones. Among
// measurements or dates they do. Among a few codes, such as sizes or ranks, or among booleans, they are categories.
func (p *Profile) wordsAreMarkers(values *witness, words wordSorts) bool {
	switch {
	case words.weak.count+words.unknown.count == 0:
		return true
	case values == &p.booleans:
		return false
	case values != &p.numbers:
		return words.weak.count <= values.count || values.count > manyCodes
	}
	distinct := len(p.distinct)
	if words.weak.count > values.count && distinct <= fewNumbers {
		return false
	}
	if words.unknown.count == 0 && distinct > fewNumbers && slices.Min(p.distinct) < 0 {
		return true // codes are not negative
	}
	if p.fraction[point] || p.fraction[comma] {
		// Half sizes and grades are few, repeat, and have no zero, which an amount such as rainfall has.
		return distinct > fewNumbers || int64(2*distinct) > values.count || slices.Contains(p.distinct, 0)
	}
	if words.unknown.count > 0 {
		return distinct > manyCodes
	}
	return distinct > fewCodes
}

// checkCodes refuses a column of few numbers in which reading them as numbers would merge or change labels.
func (p *Profile) checkCodes() error {
	const ask = "set the column's type to number or to text"
	if p.respelled.count > 0 && len(p.distinct) <= manyCodes && !p.hundredths && p.unit.count == 0 {
		return fmt.Errorf("%s is written both with and without a last zero, as two versions would be; %s", &p.respelled, ask)
	}
	grade, hasMinus := strings.CutSuffix(p.bookkept.text, "-")
	if hasMinus && len(p.distinct) <= fewNumbers && slices.Contains(p.spellings, grade) {
		return fmt.Errorf("%s may be a negative number or a grade; %s", &p.bookkept, ask)
	}
	return nil
}

func (p *Profile) settleNumbers(parser *Parser, s Setting) (err error) {
	if parser.style, err = p.decimalStyle(parser, s); err != nil {
		return err
	}
	if p.decimal.only[parser.style].count+p.decimal.ambiguous.count > 0 {
		parser.Spelling = marks[parser.style:][:1]
	}
	if parser.style == comma && p.fraction[comma] {
		// In a comma-separated file, "1,2" is as often a list of choices.
		parser.Doubtful = parser.Doubtful || s.Delimiter == ',' && cmp.Or(p.rules.Decimal, s.Decimal) == ""
		parser.note("decimal comma")
	}
	if !parser.forced && p.rules.Prefer == "" {
		if err := p.checkCodes(); err != nil {
			return err
		}
	}
	if p.bookkept.count > 0 && len(p.distinct) <= fewNumbers && !parser.forced {
		parser.Doubtful = true
		parser.note("%s was read as a negative number", &p.bookkept)
	}
	if p.other.count == 0 {
		parser.Unit = p.unitName
	}
	if parser.forced {
		return nil
	}
	if p.other.count > 0 || p.unit.count > 0 && p.bare.count > 0 && !isCurrency(p.unitName) {
		other := &p.other
		if other.count == 0 {
			other = &p.bare
		}
		return fmt.Errorf("%s and %s are not in one unit; set the column's type to number to drop the units, or to text", &p.unit, other)
	}
	if clash(p.unitName, p.rules.Unit) {
		return fmt.Errorf("%s is not in the model's unit, %s; convert the column", &p.unit, p.rules.Unit)
	}
	whole := !p.fraction[parser.style] && !p.huge && p.rules.Prefer != arrowbn.Number
	switch {
	case whole && p.large.count > 0:
		parser.Kind, parser.Unit, parser.Note = arrowbn.Text, "", treat.TooLarge
	case whole:
		parser.Kind = arrowbn.Integer
	case p.large.count > 0:
		parser.Doubtful = true
		parser.note("numbers past 2^53 were rounded, such as %s", &p.large)
	}
	return nil
}

// marks has the decimal mark of each style.
const marks = ".,"

// decimalStyle takes the user's word, or the column's own evidence, or else the rest of the table's.
func (p *Profile) decimalStyle(parser *Parser, s Setting) (int, error) {
	const ask = `set decimal to "." or "," for the table or the column, or set the column's type to text`
	only, doubt := &p.decimal.only, &p.decimal.ambiguous
	if mark := cmp.Or(p.rules.Decimal, s.Decimal); mark != "" {
		style := strings.Index(marks, mark)
		if wrong := &only[1-style]; wrong.count > 0 {
			return 0, fmt.Errorf("%s is not a number with %q as its decimal mark; %s", wrong, mark, ask)
		}
		return style, nil
	}
	switch {
	case only[point].count > 0 && only[comma].count > 0:
		return 0, fmt.Errorf("%s and %s have different decimal marks; correct one, or set the column's type to text", &only[point], &only[comma])
	case only[comma].count > 0:
		return comma, nil
	case only[point].count > 0, doubt.count == 0:
		return point, nil
	}
	// asDecimal is the style in which the doubtful fields' mark is a decimal one.
	asDecimal := point
	if strings.Contains(plainForms(doubt.text), ",") {
		asDecimal = comma
	}
	// A program that writes 2.500 as a decimal would not write 987 beside it.
	grouped := p.hundreds && !p.thousands && (p.padded || doubt.count >= 20)
	style := -1
	switch {
	case s.shown[point] && s.shown[comma]:
	case s.shown[point]:
		style = point
	case s.shown[comma]:
		style = comma
	case grouped && asDecimal == comma, s.Delimiter == ',', s.Delimiter != ';' && asDecimal == point:
		style = point
	}
	before := slices.Index(strings.Split(marks, ""), p.rules.Spelling)
	if style < 0 {
		style = before
	}
	// Money seldom has three decimals, so the delimiter alone does not make 8.700 € less than nine.
	oddMoney := isCurrency(p.unitName) && style == asDecimal && before < 0 && !s.shown[style]
	contradicted := (before >= 0 && style != before) || (style == asDecimal && grouped) || (style != asDecimal && p.thousands)
	if style < 0 || contradicted || oddMoney {
		return 0, fmt.Errorf("the mark in %s may be a decimal mark or a thousands separator; %s", doubt, ask)
	}
	if p.rules.Prefer != "" && before < 0 && s.Delimiter != ',' && !s.shown[style] && style == asDecimal {
		// A few new rows may lack the field that showed the style of the model's table.
		parser.Doubtful = true
		parser.note("the mark in %s was read as a decimal mark; set decimal if it is not", doubt)
	}
	if style != asDecimal {
		parser.Doubtful = !grouped && !s.shown[style]
		parser.note("the mark in %s was read as a thousands separator", doubt)
	}
	return style, nil
}

func (p *Profile) settleDates(parser *Parser, s Setting) error {
	only, doubt := &p.order.only, &p.order.ambiguous
	orders := []string{dayFirst: "dmy", monthFirst: "mdy"}
	parser.style = slices.Index(orders, cmp.Or(p.rules.DateFormat, s.DateOrder))
	ordered := parser.style >= 0 || slices.Contains(orders, p.rules.Spelling)
	if err := p.years.check(p.dates.count, ordered, treat.NamesBirth(p.rules.Name)); err != nil {
		return err
	}
	if p.unknownZone.count > 0 {
		return fmt.Errorf("the zone of %s is not known by its letters alone; set time_zone to it, as in America/Chicago",
			&p.unknownZone)
	}
	if parser.Monthly = p.months.count > 0 && p.months.count == p.dates.count; parser.Monthly {
		parser.note("months, each read as its first day")
	}
	switch {
	case parser.style >= 0 && only[1-parser.style].count > 0:
		return fmt.Errorf("%s is not a date in the order %s; correct it, or set the column's date_format", &only[1-parser.style], orders[parser.style])
	case parser.style >= 0:
	case only[dayFirst].count > 0 && only[monthFirst].count > 0:
		return fmt.Errorf("%s has the day first and %s the month; correct one, or set the column's type to text", &only[dayFirst], &only[monthFirst])
	case only[monthFirst].count > 0:
		parser.style = monthFirst
		parser.note("month first")
	case only[dayFirst].count > 0:
		parser.style = dayFirst
		parser.note("day first")
	case doubt.count > 0 && slices.Contains(orders, p.rules.Spelling):
		parser.style, parser.Doubtful = slices.Index(orders, p.rules.Spelling), true
		parser.note("dates were read as %s, like those of the model's table", p.rules.Spelling)
	case doubt.count > 0:
		return fmt.Errorf("%s may have the day or the month first, and no other field tells; set date_order to dmy or mdy", doubt)
	default:
		parser.style = dayFirst
	}
	if only[parser.style].count+doubt.count > 0 {
		parser.Spelling = orders[parser.style]
	}
	if p.years.seen.count > 0 {
		parser.Doubtful = true
		parser.note("the last two digits were read as a year from 1969 to 2029")
	}
	parser.Zoned = p.zonedTime && parser.Kind == arrowbn.Timestamp
	if parser.Zoned && p.plainTime {
		parser.Doubtful = true
		parser.note("timestamps with no offset were read in %s", parser.zone)
	}
	return nil
}
