package english

import (
	"strconv"
	"strings"
	"sync"
)

// A dimension is what a unit measures.
type dimension string

const (
	duration    dimension = "time"
	length      dimension = "length"
	mass        dimension = "mass"
	speed       dimension = "speed"
	temperature dimension = "temperature"
	money       dimension = "money"
	proportion  dimension = "proportion"
	angle       dimension = "degrees" // or a temperature, on the column's own scale
)

// A unit turns x into (x + offset) * size of its dimension's base. A size of zero converts to nothing.
type unit struct {
	names        string
	dimension    dimension
	size, offset float64
	// ceiling is about the most that people count in this unit before they change to a larger one.
	ceiling float64
}

const daySeconds = 24 * 60 * 60

var allUnits = []unit{
	{names: "milliseconds millisecond ms", dimension: duration, size: 0.001},
	{names: "seconds second sec secs", dimension: duration, size: 1},
	{names: "minutes minute min mins", dimension: duration, size: 60, ceiling: 5000},
	{names: "hours hour hr hrs h", dimension: duration, size: 3600, ceiling: 200},
	{names: "days day", dimension: duration, size: daySeconds, ceiling: 4000},
	{names: "weeks week wks", dimension: duration, size: 7 * daySeconds, ceiling: 300},
	{names: "months month", dimension: duration, size: 365.25 / 12 * daySeconds, ceiling: 600},
	{names: "years year yr yrs", dimension: duration, size: 365.25 * daySeconds, ceiling: 130},
	{names: "millimetres millimetre millimeters millimeter mm", dimension: length, size: 0.001},
	{names: "centimetres centimetre centimeters centimeter cm", dimension: length, size: 0.01},
	{names: "metres metre meters meter", dimension: length, size: 1},
	{names: "kilometres kilometre kilometers kilometer km kms", dimension: length, size: 1000},
	{names: "inches inch", dimension: length, size: 0.0254},
	{names: "feet foot ft", dimension: length, size: 0.3048},
	{names: "miles mile mi", dimension: length, size: 1609.344},
	{names: "grams gram g", dimension: mass, size: 1},
	{names: "kilograms kilogram kilos kilo kg kgs", dimension: mass, size: 1000},
	{names: "ounces ounce oz", dimension: mass, size: 28.349523125},
	{names: "pounds pound lb lbs", dimension: mass, size: 453.59237},
	{names: "mph miles_per_hour miles_an_hour", dimension: speed, size: 1.609344},
	{names: "km/h kph kmh kilometres_per_hour kilometers_per_hour", dimension: speed, size: 1},
	{names: "knots knot", dimension: speed, size: 1.852},
	{names: "m/s metres_per_second meters_per_second", dimension: speed, size: 3.6},
	{names: "Celsius c °c degrees_c degrees_celsius centigrade", dimension: temperature, size: 1},
	{names: "Fahrenheit f °f degrees_f degrees_fahrenheit", dimension: temperature, size: 5.0 / 9, offset: -32},
	{names: "degrees degree deg °", dimension: angle},
	{names: "dollars dollar usd $ bucks", dimension: money, size: 1},
	{names: "cents cent", dimension: money, size: 0.01},
	{names: "euros euro eur €", dimension: money},
	{names: "GBP £", dimension: money},
	{names: "percent % pct per_cent percentage", dimension: proportion, size: 1},
}

var units = sync.OnceValue(func() map[string]*unit {
	all := map[string]*unit{}
	for i := range allUnits {
		for name := range strings.FieldsSeq(allUnits[i].names) {
			all[spaced(tokenize(name))] = &allUnits[i]
		}
	}
	return all
})

func (u *unit) String() string { return strings.Fields(u.names)[0] }

// guessable lists the dimensions that words/sets.txt can tell from a column's name, when no unit is stated.
var guessable = []dimension{money, duration, length, mass, speed, temperature}

func (u *unit) convert(x float64, target *unit) (float64, bool) {
	if u == target || (u.dimension == angle && target.dimension == temperature) {
		return x, true
	}
	if u.dimension != target.dimension || u.size == 0 || target.size == 0 {
		return 0, false
	}
	return tidy((x+u.offset)*u.size/target.size - target.offset), true
}

// tidy drops the error of binary arithmetic, so that 1.1 hours are 66 minutes.
func tidy(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 13, 64), 64)
	return x
}
