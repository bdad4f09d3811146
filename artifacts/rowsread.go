package artifacts

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// Column reads one column of the kept rows, named in any letter case. It returns nil if no rows were kept.
// Each call reads the file again, and the caller owns the result.
func (r *Run) Column(name string) (column *arrowbn.Column, err error) {
	if !r.has(rowsFile) {
		return nil, nil
	}
	file, err := r.rows()
	if err != nil {
		return nil, err
	}
	names := columnNames(file)
	i := slices.Index(names, name)
	if i < 0 {
		i = slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
	}
	if i < 0 {
		return nil, fault.Input("the kept rows of %s have no column %q", r.path, name)
	}
	err = r.guard(rowsFile, func() error {
		column, err = readColumn(file, names[i])
		return err
	})
	return column, err
}

// Rows reads all the kept rows, with their places and weights. It returns nil if none were kept.
func (r *Run) Rows() (*arrowbn.Table, error) {
	if !r.has(rowsFile) {
		return nil, nil
	}
	file, err := r.rows()
	if err != nil {
		return nil, err
	}
	table := new(arrowbn.Table)
	for _, name := range columnNames(file) {
		column, err := r.Column(name)
		if err != nil {
			return nil, err
		}
		table.Columns = append(table.Columns, column)
	}
	if table.Weights, err = r.Weights(); err != nil {
		return nil, err
	}
	if !r.has(placesFile) {
		return table, nil
	}
	err = r.decode(placesFile, func(file *parquet.File) error {
		places, err := readNumbers(file, int64s, table.Rows(), "place")
		if err == nil && len(places) != table.Rows() {
			err = fmt.Errorf("it has %d places for %d rows", len(places), table.Rows())
		}
		table.Places = convert(places, func(p int64) uint64 { return uint64(p) })
		return err
	})
	if err != nil {
		return nil, err
	}
	return table, nil
}

// openRows reads the footer of rows.parquet, which stays on disk but for the columns that are asked for.
func (r *Run) openRows() (file *parquet.File, err error) {
	err = r.decode(rowsFile, func(opened *parquet.File) error {
		if file = opened; file.NumRows() != r.manifest.KeptRows {
			return fmt.Errorf("it has %d rows, and the manifest says %d", file.NumRows(), r.manifest.KeptRows)
		}
		return nil
	})
	return file, err
}

func columnNames(file *parquet.File) []string {
	return convert(file.Root().Columns(), (*parquet.Column).Name)
}

var errCodes = errors.New("a row's value is not in its column's dictionary")

func readColumn(file *parquet.File, name string) (*arrowbn.Column, error) {
	var field fieldRow
	text, _ := file.Lookup(fieldKey + name)
	if err := json.Unmarshal([]byte(text), &field); err != nil {
		return nil, fmt.Errorf("describing column %q: %w", name, err)
	}
	c := &arrowbn.Column{Field: field.field(), Codes: make([]uint32, 0, min(file.NumRows(), maxStoredCells))}
	err := eachPage(file, []string{name}, func(page parquet.Page) error {
		if len(c.Codes) == 0 && page.Dictionary() != nil {
			if err := readDictionary(c, page.Dictionary()); err != nil {
				return err
			}
		}
		return appendCodes(c, page)
	})
	if err != nil {
		return nil, err
	}
	if int64(len(c.Codes)) != file.NumRows() {
		return nil, fmt.Errorf("column %q has %d of %d rows", name, len(c.Codes), file.NumRows())
	}
	if c.Kind == arrowbn.Boolean {
		listBooleans(c)
	}
	return c, nil
}

func readDictionary(c *arrowbn.Column, dictionary parquet.Dictionary) error {
	s := storageOf(&c.Field)
	if kind := dictionary.Type().Kind(); kind != s.node.Type().Kind() && (kind != parquet.Double || c.Kind == arrowbn.Text) {
		return fmt.Errorf("column %q is stored as %v", c.Name, kind)
	}
	for i := range dictionary.Len() {
		value, rising := dictionary.Index(int32(i)), false
		if c.Kind == arrowbn.Text {
			c.Texts = append(c.Texts, string(value.ByteArray()))
			rising = i == 0 || c.Texts[i-1] < c.Texts[i]
		} else {
			x := s.number(value)
			c.Numbers = append(c.Numbers, x)
			rising = math.Abs(x) <= math.MaxFloat64 && (i == 0 || c.Numbers[i-1] < x)
		}
		if !rising {
			return fmt.Errorf("the values of column %q are out of order", c.Name)
		}
	}
	return nil
}

func appendCodes(c *arrowbn.Column, page parquet.Page) error {
	present := int(page.NumValues() - page.NumNulls())
	data, distinct := page.Data(), uint32(c.Distinct())
	var indexes []int32
	switch {
	case present == 0:
	case c.Kind == arrowbn.Boolean:
		indexes, distinct = make([]int32, present), 2
		bits := data.Boolean()
		for i := range indexes {
			indexes[i] = int32(bits[i/8] >> (i % 8) & 1)
		}
	default:
		indexes = data.Int32()[:present]
	}
	levels, start := page.DefinitionLevels(), len(c.Codes)
	c.Codes = slices.Grow(c.Codes, len(levels))[:start+len(levels)]
	codes, next := c.Codes[start:], 0
	for i, level := range levels {
		if level == 0 {
			codes[i] = 0
			continue
		}
		index := uint32(indexes[next])
		if index >= distinct {
			return errCodes
		}
		codes[i] = index + 1
		next++
	}
	return nil
}

// listBooleans turns codes of 1 for false and 2 for true into codes of the values that occur.
func listBooleans(c *arrowbn.Column) {
	hasFalse := slices.Contains(c.Codes, 1)
	if hasFalse {
		c.Numbers = append(c.Numbers, 0)
	}
	if slices.Contains(c.Codes, 2) {
		c.Numbers = append(c.Numbers, 1)
	}
	if !hasFalse {
		for i, code := range c.Codes {
			c.Codes[i] = code / 2
		}
	}
}
