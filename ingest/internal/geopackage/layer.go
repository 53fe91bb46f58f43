package geopackage

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/ingest/internal/table"
)

// layer is a table of features.
type layer struct {
	features.Table
	db      database
	name    string   // quoted
	columns []string // quoted: one for each of the Fields, and then the geometry's

	check   errgroup.Group // of the pages, which takes a third as long as reading the rows
	checked atomic.Bool    // check has ended
}

func (l *layer) open(ctx context.Context, wanted string) error {
	names, err := l.db.layers()
	if err != nil {
		return err
	}
	chosen, err := features.Choose(names, wanted)
	if err != nil {
		return err
	}
	name := names[chosen]
	if err := l.db.checkTable(name); err != nil {
		return err
	}
	l.check.Go(func() error {
		defer l.checked.Store(true)
		return l.db.checkPages(ctx, name)
	})
	var geometry, system string
	if err := l.db.QueryRow("SELECT column_name, srs_id FROM gpkg_geometry_columns WHERE table_name = ?", name).Scan(&geometry, &system); err != nil {
		return damaged(err)
	}
	l.name = quote(name)
	if l.CRS, err = l.db.crs(system); err != nil {
		return err
	}
	if err := l.describe(name, geometry); err != nil {
		return err
	}
	// Counting would read the whole table. Ids seldom have many gaps.
	const leastRow = 24
	return damaged(l.db.QueryRow(fmt.Sprintf("SELECT CAST(min(ifnull((SELECT max(_rowid_) FROM %[1]s) - (SELECT min(_rowid_) FROM %[1]s) + 1, 0), ?) AS INTEGER)", l.name),
		l.Size/leastRow).Scan(&l.Count))
}

func (l *layer) describe(name, geometry string) error {
	// A computed column is left out unless it is stored, since reading it runs the file's own SQL.
	columns, err := l.db.texts("SELECT name, type FROM pragma_table_xinfo(?) WHERE hidden <> 2 ORDER BY cid", name)
	if err != nil {
		return err
	}
	shape := slices.IndexFunc(columns, func(about []string) bool { return strings.EqualFold(about[0], geometry) })
	if shape < 0 {
		return damaged(fmt.Errorf("table %q has no column %q", name, geometry))
	}
	for _, about := range slices.Delete(columns, shape, shape+1) {
		kind, err := l.typeOf(about[0], about[1])
		if err != nil {
			return err
		}
		l.columns, l.Fields = append(l.columns, quote(about[0])), append(l.Fields, table.Field(about[0], kind))
	}
	l.columns = append(l.columns, quote(geometry))
	return nil
}

func (l *layer) typeOf(column, declared string) (arrow.DataType, error) {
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
		return l.timeType(quote(column))
	}
	return arrow.BinaryTypes.String, nil
}

// timeType goes by one time with a zone and one without, if the column has such.
// The specification asks for UTC, but GDAL writes both.
func (l *layer) timeType(column string) (arrow.DataType, error) {
	if err := l.check.Wait(); err != nil { // on pages that lead to one another, the query might not end
		return nil, err
	}
	found, err := l.db.texts(fmt.Sprintf("SELECT max(%[1]s) FILTER (WHERE %[2]s), max(%[1]s) FILTER (WHERE NOT %[2]s) FROM %[3]s",
		column, "substr("+column+", 12) GLOB '*[Z+-]*'", l.name))
	var times table.Times
	for _, sample := range slices.Concat(found...) {
		times.Add(sample)
	}
	return times.Type(), err
}
