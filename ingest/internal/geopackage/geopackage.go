// Package geopackage reads polygons and points from the feature tables of a GeoPackage.
//
// It may import polyslab, Arrow v18, SQLite, ingest/internal/format and ingest/internal.
package geopackage

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/ingest/internal/format"
)

// ReadLayer reads a table's rows as polygons, in the order of their ids.
func ReadLayer(in format.Input, o format.Options) (*polyslab.Layer, error) {
	return features.Opener(open).ReadLayer(in, o)
}

// Open opens a table's rows as points, in the order of their ids.
func Open(in format.Input, o format.Options) (format.Source, error) {
	return features.Opener(open).Open(in, o)
}

// Layers names the feature tables.
func Layers(in format.Input, _ format.Options) ([]string, error) {
	db, err := connect(in)
	if err != nil {
		return nil, err
	}
	defer db.close()
	return db.layers()
}

func open(in format.Input, o format.Options) (*features.Table, error) {
	db, err := connect(in)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	l := &layer{db: db}
	l.Size, l.Runs = in.Size, l.runs
	l.Closer = func() error {
		cancel()
		_ = l.check.Wait() // runs has reported it, if it mattered
		return db.close()
	}
	if err := l.open(ctx, o); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return &l.Table, nil
}

// database is a GeoPackage as it was when it was opened: all is read in one transaction.
type database struct {
	*sql.Tx
	pool *sql.DB
}

func (db database) close() error { return errors.Join(db.Rollback(), db.pool.Close()) }

func connect(in format.Input) (database, error) {
	if in.File == nil || in.Path == "" {
		return database{}, errors.New("a GeoPackage cannot be read from a stream or while compressed; give the path of the plain file")
	}
	const magic, versionOffset, walVersion = "SQLite format 3\x00", 18, 2
	head := make([]byte, versionOffset+1)
	if n, _ := in.File.ReadAt(head, 0); n < len(head) || string(head[:len(magic)]) != magic {
		return database{}, errors.New("is not a SQLite database, as a GeoPackage must be; check the file's extension")
	}
	path, err := filepath.Abs(in.Path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path) // SQLite looks for the journal beside the real file
	}
	if err != nil {
		return database{}, err
	}
	logged := false
	for _, suffix := range []string{"-wal", "-journal", "-shm"} {
		info, err := os.Stat(path + suffix)
		if err == nil && !info.Mode().IsRegular() {
			return database{}, fmt.Errorf("its %s file is not a regular file", suffix)
		}
		logged = logged || err == nil && suffix == "-wal"
	}
	// Even read-only, SQLite leaves files beside a database in WAL mode unless it
	// is called immutable; but then it overlooks the changes in an editor's log.
	// An immutable database takes no lock, so package ingest watches it for changes.
	// Each page is read once, so a large cache would only be fresh memory to fault in.
	options := "mode=ro&_pragma=busy_timeout(5000)&_pragma=cache_size(64)&_pragma=trusted_schema(0)&_pragma=ignore_check_constraints(1)"
	if head[versionOffset] == walVersion && !logged {
		options += "&immutable=1"
	}
	var db database
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options}
	if db.pool, err = sql.Open("sqlite", uri.String()); err != nil {
		return database{}, err
	}
	if db.Tx, err = db.pool.Begin(); err != nil {
		return database{}, errors.Join(damaged(err), db.pool.Close())
	}
	// The first query takes the lock.
	var size int64
	err = damaged(db.QueryRow("SELECT page_size * page_count FROM pragma_page_size, pragma_page_count").Scan(&size))
	if err == nil && !logged && in.Size < size { // SQLite would pad the last page with zeros
		err = fmt.Errorf("is cut short: it has %d bytes of %d", in.Size, size)
	}
	if err != nil {
		return database{}, errors.Join(err, db.close())
	}
	return db, nil
}

// quote makes a name from the file safe to put in a query.
func quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// texts returns the rows of a query as text, with "" for null.
func (db database) texts(query string, args ...any) (table [][]string, err error) {
	rows, err := db.Query(query, args...)
	if err != nil {
		return nil, damaged(err)
	}
	defer rows.Close()
	names, err := rows.Columns()
	for err == nil && rows.Next() {
		values, targets := make([]sql.NullString, len(names)), make([]any, len(names))
		for i := range values {
			targets[i] = &values[i]
		}
		err = rows.Scan(targets...)
		row := make([]string, len(names))
		for i, v := range values {
			row[i] = v.String
		}
		table = append(table, row)
	}
	return table, damaged(cmp.Or(err, rows.Err()))
}

func damaged(err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*sqlite.Error](err); ok && cause.Code()&0xff == sqlite3.SQLITE_BUSY {
		return errors.New("is locked by a program that is writing to it; run again when that has finished")
	}
	return fmt.Errorf("is damaged, or not a GeoPackage: %w", err)
}

// checkTable refuses a view or a virtual table, since reading one runs the file's own SQL, which need never end.
func (db database) checkTable(name string) error {
	found, err := db.texts("SELECT rootpage > 0 FROM sqlite_schema WHERE type IN ('table', 'view') AND name = ? COLLATE NOCASE", name)
	switch {
	case err != nil:
		return err
	case len(found) != 1:
		return fmt.Errorf("has no table %q, so it is damaged or holds no features", name)
	case found[0][0] != "1":
		return fmt.Errorf("%q is a view, which is not supported; copy it to a table, as ogr2ogr does", name)
	}
	return nil
}

// checkPages refuses a table's damage, of which SELECT would pass over some in
// silence, and rows with it. It has a connection of its own, so it can run beside a query.
func (db database) checkPages(ctx context.Context, name string) error {
	// It also reports values that break a column's constraints, which do no harm here.
	var report string
	if err := db.pool.QueryRowContext(ctx, "PRAGMA quick_check("+quote(name)+")").Scan(&report); err != nil {
		return damaged(err)
	}
	if faults, ok := strings.CutPrefix(report, "*** in database main ***\n"); ok {
		first, _, _ := strings.Cut(faults, "\n")
		return damaged(errors.New(first))
	}
	return nil
}

// checkCatalog checks one of the small tables that describe the others.
func (db database) checkCatalog(name string) error {
	if err := db.checkTable(name); err != nil {
		return err
	}
	return db.checkPages(context.Background(), name)
}

func (db database) layers() (names []string, err error) {
	if err := db.checkCatalog("gpkg_geometry_columns"); err != nil {
		return nil, err
	}
	rows, err := db.texts("SELECT table_name FROM gpkg_geometry_columns ORDER BY rowid")
	if err == nil && len(rows) == 0 {
		err = errors.New("holds no table of features")
	}
	return slices.Concat(rows...), err
}

// crs returns the coordinate system with an id.
func (db database) crs(id string) (string, error) {
	if id == "0" || id == "-1" { // the specification's two undefined systems
		return "", nil
	}
	if err := db.checkCatalog("gpkg_spatial_ref_sys"); err != nil {
		return "", err
	}
	var (
		authority, definition sql.NullString
		code                  sql.NullInt64
	)
	if err := db.QueryRow("SELECT organization, organization_coordsys_id, definition FROM gpkg_spatial_ref_sys WHERE srs_id = ?", id).
		Scan(&authority, &code, &definition); err != nil {
		return "", damaged(fmt.Errorf("coordinate system %s: %w", id, err))
	}
	if definition.String == "undefined" {
		// An extension adds this column for what WKT 1 cannot say.
		if db.QueryRow("SELECT nullif(definition_12_063, 'undefined') FROM gpkg_spatial_ref_sys WHERE srs_id = ?", id).Scan(&definition) != nil {
			definition.String = ""
		}
	}
	return features.CRS(authority.String, code.Int64, definition.String), nil
}
