package geopackage

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/internal/attrs"
	"github.com/polyslab/polyslab/ingest/internal/features"
)

// table is a table of features.
type table struct {
	features.Table
	db    database
	pages *pages
	root  int64  // its first page
	name  string // quoted

	places   []int // in features.Rows.Values, of each value of a record
	id       int   // the attribute that is the row's id, which is stored apart, or -1
	defaults []fallback
}

// fallback is the default of a column.
type fallback struct {
	column int
	value  func(id int64) (attrs.Value, error)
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
	if t.root, err = t.db.rootOf(name); err != nil {
		return err
	}
	var geometry, system string
	if err := t.db.QueryRow("SELECT column_name, srs_id FROM gpkg_geometry_columns WHERE table_name = ?", name).Scan(&geometry, &system); err != nil {
		return damaged(err)
	}
	t.name = quote(name)
	if t.CRS, err = t.db.crs(system); err != nil {
		return err
	}
	if err := t.describe(name, geometry); err != nil {
		return err
	}
	// Counting would read the whole table. Ids seldom have many gaps.
	const leastRow = 24
	return damaged(t.db.QueryRow(fmt.Sprintf("SELECT CAST(min(ifnull((SELECT max(_rowid_) FROM %[1]s) - (SELECT min(_rowid_) FROM %[1]s) + 1, 0), ?) AS INTEGER)", t.name),
		t.Size/leastRow).Scan(&t.Count))
}

func (t *table) describe(name, geometry string) error {
	// A computed column is left out unless it is stored. A primary key is the id unless it needs an index.
	columns, err := t.db.texts(`SELECT name, type, dflt_value IS NOT NULL,
		pk AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk')
		FROM pragma_table_xinfo(?1) WHERE hidden <> 2 ORDER BY cid`, name)
	if err != nil {
		return err
	}
	shape := slices.IndexFunc(columns, func(about []string) bool { return strings.EqualFold(about[0], geometry) })
	if shape < 0 {
		return damaged(fmt.Errorf("table %q has no column %q", name, geometry))
	}
	t.id = -1
	for i, about := range columns {
		column, declared, hasDefault, isID := about[0], about[1], about[2] == "1", about[3] == "1"
		if hasDefault {
			t.defaults = append(t.defaults, fallback{i, t.defaultOf(column)})
		}
		if i == shape {
			t.places = append(t.places, len(columns)-1)
			continue
		}
		if isID {
			t.id = len(t.Fields)
		}
		kind, err := t.typeOf(column, declared)
		if err != nil {
			return err
		}
		t.places, t.Fields = append(t.places, len(t.Fields)), append(t.Fields, features.Field(column, kind))
	}
	return nil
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
		// The plus hides the declared type, by which the driver would parse the time itself.
		sample, err := t.db.texts(fmt.Sprintf("SELECT +%[1]s FROM %[2]s WHERE %[1]s <> '' LIMIT 1", quote(column), t.name))
		return features.TimeType(append(sample, []string{""})[0][0]), err
	}
	return arrow.BinaryTypes.String, nil
}

// defaultOf returns the function that gives a column's default. It has SQLite
// work that out, once, from the first row that needs it.
func (t *table) defaultOf(column string) func(id int64) (attrs.Value, error) {
	var (
		once  sync.Once
		value any
		err   error
	)
	return func(id int64) (attrs.Value, error) {
		once.Do(func() {
			err = damaged(t.db.QueryRow("SELECT +"+quote(column)+" FROM "+t.name+" WHERE _rowid_ = ?", id).Scan(&value))
		})
		return valueOf(value), err
	}
}

// valueOf converts what the driver gives.
func valueOf(value any) attrs.Value {
	switch v := value.(type) {
	case int64:
		return attrs.Int(v)
	case float64:
		return attrs.Float(v)
	case string:
		return attrs.Text([]byte(v))
	case []byte:
		return attrs.Text(v)
	}
	return attrs.Value{}
}
