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
	"github.com/polyslab/polyslab/ingest/internal/format"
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

func (l *layer) open(ctx context.Context, o format.Options) error {
	names, err := l.db.layers()
	if err != nil {
		return err
	}
	chosen, err := features.Choose(names, o.Layer)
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
	if err := l.settleTimes(o.Attributes); err != nil {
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
		l.columns, l.Fields = append(l.columns, quote(about[0])), append(l.Fields, table.Field(about[0], typeOf(about[1])))
	}
	l.columns = append(l.columns, quote(geometry))
	return nil
}

func typeOf(declared string) arrow.DataType {
	declared, _, _ = strings.Cut(strings.ToUpper(declared), "(")
	switch strings.TrimSpace(declared) {
	case "BOOLEAN":
		return arrow.FixedWidthTypes.Boolean
	case "TINYINT", "SMALLINT":
		return arrow.PrimitiveTypes.Int16
	case "MEDIUMINT":
		return arrow.PrimitiveTypes.Int32
	case "INT", "INTEGER", "BIGINT":
		return arrow.PrimitiveTypes.Int64
	case "FLOAT", "DOUBLE", "REAL": // SQLite stores all three in 64 bits
		return arrow.PrimitiveTypes.Float64
	case "BLOB":
		return arrow.BinaryTypes.Binary
	case "DATE":
		return arrow.FixedWidthTypes.Date32
	case "DATETIME":
		return table.Times{}.Type()
	}
	return arrow.BinaryTypes.String
}

// settleTimes types the wanted columns of dates and times by their values. The
// specification asks for UTC and for plain dates, but writers also leave out the
// zone, and put times among dates.
func (l *layer) settleTimes(wanted func(name string) bool) error {
	var timed []int
	for i, f := range l.Fields {
		if id := f.Type.ID(); (id == arrow.DATE32 || id == arrow.TIMESTAMP) && (wanted == nil || wanted(f.Name)) {
			timed = append(timed, i)
		}
	}
	// One value with a zone, one without, and one that is more than a date's midnight.
	const samples = `max(%[1]s) FILTER (WHERE substr(%[1]s, 12) GLOB '*[Z+-]*'),
		max(%[1]s) FILTER (WHERE substr(%[1]s, 12) NOT GLOB '*[Z+-]*'),
		max(%[1]s) FILTER (WHERE substr(%[1]s, 11) GLOB '*[1-9]*')`
	const mostResults = 2000 // SQLite's limit
	for some := range slices.Chunk(timed, mostResults/3) {
		if err := l.check.Wait(); err != nil { // on pages that lead to one another, the query might not end
			return err
		}
		var selected []string
		for _, i := range some {
			selected = append(selected, fmt.Sprintf(samples, l.columns[i]))
		}
		found, err := l.db.texts("SELECT " + strings.Join(selected, ", ") + " FROM " + l.name)
		if err != nil {
			return err
		}
		for n, i := range some {
			if values, f := found[0][3*n:], &l.Fields[i]; f.Type.ID() == arrow.TIMESTAMP || values[2] != "" {
				var times table.Times
				for _, value := range values[:3] {
					times.Add(value)
				}
				f.Type = times.Type()
			}
		}
	}
	return nil
}
