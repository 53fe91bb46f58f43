package geopackage

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/polyslab/polyslab/ingest/internal/attrs"
	"github.com/polyslab/polyslab/ingest/internal/features"
)

// table is a table of features. Workers read ranges of its ids on connections of their own.
type table struct {
	features.Table
	db             database
	size           int64  // of the file
	name, geometry string // quoted
}

func (t *table) open(layer string) error {
	names, err := t.db.layers()
	if err != nil {
		return err
	}
	chosen, err := features.Choose(names, layer)
	if err != nil {
		return err
	}
	name := names[chosen]
	if err := t.db.requireStored(name); err != nil {
		return err
	}
	var geometry, system string
	if err := t.db.QueryRow("SELECT column_name, srs_id FROM gpkg_geometry_columns WHERE table_name = ?", name).Scan(&geometry, &system); err != nil {
		return damaged(err)
	}
	t.name, t.geometry = quote(name), quote(geometry)
	if t.CRS, err = t.db.crs(system); err != nil {
		return err
	}
	// This leaves out computed columns, which would run the file's own SQL.
	columns, err := t.db.texts("SELECT name, type FROM pragma_table_info(?)", name)
	if err != nil {
		return err
	}
	for _, column := range columns {
		if !strings.EqualFold(column[0], geometry) {
			kind, err := t.typeOf(column[0], column[1])
			if err != nil {
				return err
			}
			t.Fields = append(t.Fields, features.Field(column[0], kind))
		}
	}
	if len(t.Fields) == len(columns) {
		return damaged(fmt.Errorf("table %q has no column %q", name, geometry))
	}
	return damaged(t.db.QueryRow("SELECT count(*) FROM " + t.name).Scan(&t.Count))
}

func (t *table) typeOf(column, declared string) (arrow.DataType, error) {
	declared, _, _ = strings.Cut(strings.ToUpper(declared), "(")
	switch strings.TrimSpace(declared) {
	case "BOOLEAN":
		return arrow.FixedWidthTypes.Boolean, nil
	case "TINYINT", "SMALLINT":
		return arrow.PrimitiveTypes.Int16, nil
	case "MEDIUMINT":
		return arrow.PrimitiveTypes.Int32, nil
	case "INT", "INTEGER", "BIGINT":
		return arrow.PrimitiveTypes.Int64, nil
	case "FLOAT", "DOUBLE", "REAL": // SQLite stores all three in 64 bits
		return arrow.PrimitiveTypes.Float64, nil
	case "BLOB":
		return arrow.BinaryTypes.Binary, nil
	case "DATE":
		return arrow.FixedWidthTypes.Date32, nil
	case "DATETIME":
		// The specification asks for UTC, but GDAL also writes times without a zone.
		sample, err := t.db.texts(fmt.Sprintf("SELECT +%[1]s FROM %[2]s WHERE %[1]s <> '' LIMIT 1", quote(column), t.name))
		return features.TimeType(append(sample, []string{""})[0][0]), err
	}
	return arrow.BinaryTypes.String, nil
}

var errCount = errors.New("is damaged: the table's rows are not as many as it says")

func (t *table) runs(yield func(*features.Run, error) bool) {
	most := min(features.RunRows, 1+features.RunBytes*t.Count/t.size)
	for first, id := int64(0), int64(math.MinInt64); first < t.Count; first += most {
		from, to, n := id, int64(math.MaxInt64), min(most, t.Count-first)
		if first+n < t.Count {
			if err := t.db.QueryRow("SELECT _rowid_ FROM "+t.name+" WHERE _rowid_ >= ? ORDER BY 1 LIMIT 1 OFFSET ?", from, n).Scan(&id); err != nil {
				yield(nil, damaged(err))
				return
			}
			to = id - 1
		}
		decode := func(rows *features.Rows) error { return t.decode(from, to, n, rows) }
		if !yield(&features.Run{First: int(first), Len: int(n), Decode: decode}, nil) {
			return
		}
	}
}

// scanner takes a value from the driver as it is, with no copy.
type scanner func(any) error

func (s scanner) Scan(v any) error { return s(v) }

// decode reads the n rows whose ids are in a closed range.
func (t *table) decode(from, to, n int64, rows *features.Rows) error {
	var (
		geometry []byte
		failure  error // kept apart, because Scan adds words of its own to an error
	)
	query, targets := "SELECT "+t.geometry, []any{scanner(func(v any) error {
		geometry, failure = unwrap(v)
		return nil
	})}
	for i, builder := range rows.Columns {
		if builder != nil {
			// The plus hides the declared type, by which the driver would parse times itself.
			query += ", +" + quote(t.Fields[i].Name)
			targets = append(targets, scanner(func(v any) error {
				if err := appendValue(builder, v); err != nil {
					failure = fmt.Errorf("attribute %q: %w", t.Fields[i].Name, err)
				}
				return nil
			}))
		}
	}
	result, err := t.db.Query(query+" FROM "+t.name+" WHERE _rowid_ BETWEEN ? AND ? ORDER BY _rowid_", from, to)
	if err != nil {
		return damaged(err)
	}
	defer result.Close()
	for ; n >= 0 && result.Next(); n-- {
		if err := cmp.Or(result.Scan(targets...), failure); err != nil {
			return rows.Failed(err)
		}
		if err := rows.Add(geometry); err != nil {
			return err
		}
	}
	if result.Err() == nil && n != 0 {
		return errCount
	}
	return damaged(result.Err())
}

// unwrap returns the WKB in a geometry's value, which follows a header and an optional box.
func unwrap(value any) ([]byte, error) {
	const headerSize, extended = 8, 1 << 5
	if value == nil {
		return nil, nil
	}
	if b, _ := value.([]byte); len(b) > headerSize && string(b[:3]) == "GP\x00" && b[3]&extended == 0 {
		boxSizes := [...]int{0, 32, 48, 48, 64}
		if box := int(b[3] >> 1 & 7); box < len(boxSizes) && len(b) > headerSize+boxSizes[box] {
			return b[headerSize+boxSizes[box]:], nil
		}
	}
	return nil, errors.New("its geometry is damaged, or not in GeoPackage's standard form")
}

// appendValue adds a value unless it is null. SQLite lets any column hold any kind of value.
func appendValue(to array.Builder, value any) error {
	switch v := value.(type) {
	case nil:
		return nil
	case int64:
		if features.AppendNumber(to, v) {
			return nil
		}
	case float64:
		if features.AppendNumber(to, v) {
			return nil
		}
	}
	if b, ok := to.(*array.BinaryBuilder); ok {
		b.Append(asText(value))
		return nil
	}
	return features.AppendText(to, asText(value))
}

func asText(value any) []byte {
	switch v := value.(type) {
	case int64:
		return attrs.Int(v).Text()
	case float64:
		return attrs.Float(v).Text()
	case string:
		return []byte(v)
	case []byte:
		return v
	}
	return nil
}
