package source

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/parquet-go/parquet-go"

	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// withArrowTypes gives Parquet columns the types that only their Arrow schema records, as pandas and pyarrow save
// it: durations and periods, which DuckDB sees as bare integers. It also returns the order of ordered categories.
func (in *Input) withArrowTypes(ctx context.Context, list, from string) (string, map[string][]string, error) {
	schemas, err := in.db.Strings(ctx, "SELECT decode(value), min(file_name) FROM parquet_kv_metadata("+list+
		") WHERE key = 'ARROW:schema'::BLOB GROUP BY 1 ORDER BY 2")
	if err != nil {
		return "", nil, fmt.Errorf("cannot read %s: %w", in.Name, err)
	}
	var replaced []string
	conversions, orders := map[string]string{}, map[string][]string{}
	for _, row := range schemas {
		for _, field := range decodeSchema(row[0]) {
			conversion := periodSQL(field, duck.Quote(field.Name))
			if duration, ok := field.Type.(*arrow.DurationType); ok {
				conversion = durationSQL(duration.Unit, duck.Quote(field.Name))
			}
			earlier, known := conversions[field.Name]
			if known && earlier != conversion && field.Type.ID() != arrow.NULL {
				return "", nil, fault.Input("column %q is %s in %s, and has another unit or type in other files; save them alike",
					field.Name, field.Type, row[1])
			}
			if !known && field.Type.ID() != arrow.NULL {
				if conversions[field.Name] = conversion; conversion != "" {
					replaced = append(replaced, conversion+" AS "+duck.Quote(field.Name))
				}
			}
			if isOrderedText(field.Type) && orders[field.Name] == nil {
				if orders[field.Name], err = parquetDictionary(row[1], field.Name); err != nil {
					return "", nil, unreadable(ctx, File{Path: row[1]}, err)
				}
			}
		}
	}
	if len(replaced) > 0 {
		from = "(SELECT * REPLACE (" + strings.Join(replaced, ", ") + ") FROM " + from + ")"
	}
	return from, orders, nil
}

// decodeSchema returns no fields if the schema cannot be read, since the Parquet types still can.
func decodeSchema(encoded string) []arrow.Field {
	message, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return nil
	}
	reader, err := ipc.NewReader(bytes.NewReader(message))
	if err != nil {
		return nil
	}
	defer reader.Release()
	return reader.Schema().Fields()
}

func durationSQL(unit arrow.TimeUnit, column string) string {
	if unit == arrow.Nanosecond {
		return "to_microseconds(" + column + " // 1000)"
	}
	return fmt.Sprintf("to_microseconds(%s * %d)", column, unit.Multiplier().Microseconds())
}

// periodSQL converts one of pandas' periods, which count from 1970, to its start. It is empty for any other field.
func periodSQL(field arrow.Field, column string) string {
	name, _ := field.Metadata.GetValue(ipc.ExtensionTypeKeyName)
	details, _ := field.Metadata.GetValue(ipc.ExtensionMetadataKeyName)
	var period struct {
		Frequency string `json:"freq"`
	}
	if name != "pandas.period" || json.Unmarshal([]byte(details), &period) != nil {
		return ""
	}
	start, known := map[string]string{
		"Y-DEC": "(DATE '1970-01-01' + to_years(%s::INTEGER))::DATE",
		"A-DEC": "(DATE '1970-01-01' + to_years(%s::INTEGER))::DATE",
		"Q-DEC": "(DATE '1970-01-01' + to_months(3 * %s::INTEGER))::DATE",
		"M":     "(DATE '1970-01-01' + to_months(%s::INTEGER))::DATE",
		"W-SUN": "(DATE '1969-12-22' + 7 * %s::INTEGER)",
		"D":     "(DATE '1970-01-01' + %s::INTEGER)",
		"h":     "(TIMESTAMP '1970-01-01' + to_hours(%s))",
		"H":     "(TIMESTAMP '1970-01-01' + to_hours(%s))",
		"min":   "(TIMESTAMP '1970-01-01' + to_minutes(%s))",
		"s":     "(TIMESTAMP '1970-01-01' + to_seconds(%s))",
	}[period.Frequency]
	if !known {
		// The count would pass for a measure, so it is shown for what it is.
		return "(" + duck.Literal(period.Frequency+" period ") + " || " + column + ")"
	}
	return fmt.Sprintf(start, column)
}

func isOrderedText(t arrow.DataType) bool {
	dictionary, ok := t.(*arrow.DictionaryType)
	return ok && dictionary.Ordered && arrowSQLType(dictionary.ValueType) == "VARCHAR"
}

// parquetDictionary returns the dictionary of a column's first row group, which Arrow's writers keep in order.
func parquetDictionary(path, column string) (categories []string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	opened, err := parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	leaf, found := opened.Schema().Lookup(column)
	if !found || len(opened.RowGroups()) == 0 {
		return nil, nil
	}
	pages := opened.RowGroups()[0].ColumnChunks()[leaf.ColumnIndex].Pages()
	defer pages.Close()
	page, err := pages.ReadPage()
	if errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer parquet.Release(page)
	dictionary := page.Dictionary()
	for i := 0; dictionary != nil && i < dictionary.Len(); i++ {
		categories = append(categories, string(dictionary.Index(int32(i)).ByteArray()))
	}
	return categories, nil
}

// addOrders adds to orders the categories of a batch's ordered dictionaries.
func addOrders(orders map[string][]string, batch arrow.RecordBatch) {
	for i, field := range batch.Schema().Fields() {
		if !isOrderedText(field.Type) || orders[field.Name] != nil {
			continue
		}
		values := batch.Column(i).(*array.Dictionary).Dictionary()
		for j := range values.Len() {
			orders[field.Name] = append(orders[field.Name], strings.Clone(values.ValueStr(j)))
		}
	}
}

// setOrders gives the columns that are still text the order of their categories.
func (r *Relation) setOrders(orders map[string][]string) {
	for name, order := range orders {
		if c := r.column(name); c != nil && c.SQLType == "VARCHAR" {
			c.Order = slices.Clone(order)
		}
	}
}
