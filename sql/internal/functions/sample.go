package functions

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/sql/internal/capi"
)

// defaultSeed is that of `pipeline sample`, so that both give the same rows.
const defaultSeed = "1"

func sample(arguments capi.Arguments) ([]capi.Field, capi.Start, error) {
	model, given := arguments.Positional[0], arguments.Named["given"]
	var columns []capi.Field
	err := use(arguments.Session, model, func(r *run) error {
		columns = sampleColumns(r.model.Network())
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	if arguments.Null {
		return columns, func() (capi.Fill, error) { return func([]*capi.Vector, int) (int, error) { return 0, nil }, nil }, nil
	}
	rows, err := strconv.ParseInt(arguments.Positional[1], 10, 64)
	if err != nil || rows < 0 {
		return nil, nil, fault.Input("the number of rows is %s; it must be 0 or more", arguments.Positional[1])
	}
	seedText, ok := arguments.Named["seed"]
	if !ok {
		seedText = defaultSeed
	}
	seed, err := strconv.ParseUint(seedText, 10, 64)
	if err != nil {
		return nil, nil, fault.Input("the seed is %s; it must be 0 or more", seedText)
	}
	return columns, func() (fill capi.Fill, err error) {
		err = use(arguments.Session, model, func(r *run) error {
			if !slices.EqualFunc(columns, sampleColumns(r.model.Network()), sameColumn) {
				return errColumnsChanged
			}
			sampler, err := r.model.Sampler(given, seed)
			fill = fillSample(sampler, rows)
			return err
		})
		return fill, err
	}, nil
}

func sameColumn(a, b capi.Field) bool {
	return a.Name == b.Name && a.Type.ID == b.Type.ID && a.Type.Width == b.Type.Width && a.Type.Scale == b.Type.Scale
}

func fillSample(sampler *arrowbn.Sampler, left int64) capi.Fill {
	return func(out []*capi.Vector, room int) (int, error) {
		rows := int(min(left, int64(room)))
		for row := range rows {
			values, err := sampler.Next()
			if err != nil {
				return 0, err
			}
			for i, value := range values {
				setValue(out[i], row, value)
			}
		}
		left -= int64(rows)
		return rows, nil
	}
}

func setValue(out *capi.Vector, row int, value arrowbn.Value) {
	switch {
	case value.Null:
		out.SetNull(row)
	case out.Type.ID == capi.Varchar:
		out.SetText(row, value.Text)
	default:
		out.SetNumber(row, value.Number)
	}
}

func sampleColumns(network *arrowbn.Network) []capi.Field {
	var columns []capi.Field
	for _, node := range network.Nodes() {
		columns = append(columns, field(node.Variable.Name, sourceType(&node.Variable.Field)))
	}
	return columns
}

// sourceType returns the type that a column had, or the usual one of its kind if it was read from another.
func sourceType(f *arrowbn.Field) capi.Type {
	pick := func(usual capi.ID, others map[string]capi.ID) capi.Type {
		if id, ok := others[f.SQLType]; ok {
			return capi.Type{ID: id}
		}
		return capi.Type{ID: usual}
	}
	switch f.Kind {
	case arrowbn.Text:
		return varchar
	case arrowbn.Boolean:
		return capi.Type{ID: capi.Boolean}
	case arrowbn.Date:
		return capi.Type{ID: capi.Date}
	case arrowbn.Time:
		return capi.Type{ID: capi.Time}
	case arrowbn.Timestamp:
		if f.TimeZone != "" {
			return capi.Type{ID: capi.TimestampTZ}
		}
		return pick(capi.Timestamp, map[string]capi.ID{"TIMESTAMP_S": capi.TimestampS, "TIMESTAMP_MS": capi.TimestampMS, "TIMESTAMP_NS": capi.TimestampNS})
	}
	const widest = 38
	decimal := capi.Type{ID: capi.Decimal}
	if _, err := fmt.Sscanf(f.SQLType, "DECIMAL(%d,%d)", &decimal.Width, &decimal.Scale); err == nil &&
		max(1, decimal.Scale) <= decimal.Width && decimal.Width <= widest {
		return decimal
	}
	usual := capi.Double
	if f.Kind == arrowbn.Integer {
		usual = capi.BigInt
	}
	return pick(usual, map[string]capi.ID{
		"TINYINT": capi.TinyInt, "SMALLINT": capi.SmallInt, "INTEGER": capi.Integer, "BIGINT": capi.BigInt, "HUGEINT": capi.HugeInt,
		"UTINYINT": capi.UTinyInt, "USMALLINT": capi.USmallInt, "UINTEGER": capi.UInteger, "UBIGINT": capi.UBigInt, "UHUGEINT": capi.UHugeInt,
		"FLOAT": capi.Float, "DOUBLE": capi.Double,
	})
}
