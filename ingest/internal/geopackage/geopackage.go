// Package geopackage reads polygons and points from the feature tables of a GeoPackage.
//
// SQLite is asked only about the schema. Its Go driver allocates for every value
// and steps through rows on one core, several times slower than GDAL, so the
// rows are read straight from the table's pages.
//
// It may import polyslab, Arrow v18, SQLite, ingest/internal/format and ingest/internal.
package geopackage

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	_ "modernc.org/sqlite" // the driver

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
	t := &table{db: db}
	if t.pages, err = db.pages(in.File); err == nil {
		t.Size = t.pages.count * int64(t.pages.size)
		err = t.open(o.Layer)
	}
	if err != nil {
		return nil, errors.Join(err, db.close())
	}
	t.Runs, t.Closer = t.runs, db.close
	return &t.Table, nil
}

// database is a GeoPackage as it was when it was opened.
type database struct {
	*sql.Tx
	pool      *sql.DB
	journaled bool // a file beside it holds changes
}

func (db database) close() error { return errors.Join(db.Rollback(), db.pool.Close()) }

// pages returns the pages of the database, which is in the given file.
func (db database) pages(file io.ReaderAt) (*pages, error) {
	p := &pages{ReaderAt: file}
	var encoding string
	if err := db.QueryRow("SELECT * FROM pragma_page_size, pragma_page_count, pragma_encoding").Scan(&p.size, &p.count, &encoding); err != nil {
		return nil, damaged(err)
	}
	if encoding != "UTF-8" {
		return nil, fmt.Errorf("its text is in %s, which is not supported; write it again with ogr2ogr", encoding)
	}
	if db.journaled {
		p.ReaderAt = throughSQLite{db.Tx, p.size}
	}
	// SQLite pads a last page that is cut short with zeros.
	page := make([]byte, p.size)
	for _, number := range []int64{p.count, 1} {
		if n, err := p.ReadAt(page, (number-1)*int64(p.size)); n < p.size {
			return nil, fmt.Errorf("is cut short: page %d: %w", number, err)
		}
	}
	const reservedBytes = 20
	p.usable = p.size - int(page[reservedBytes])
	return p, nil
}

func connect(in format.Input) (database, error) {
	if in.File == nil || in.Path == "" {
		return database{}, errors.New("a GeoPackage cannot be read from a stream or while compressed; give the path of the plain file")
	}
	const magic = "SQLite format 3\x00"
	head := make([]byte, len(magic))
	if n, _ := in.File.ReadAt(head, 0); string(head[:n]) != magic {
		return database{}, errors.New("is not a SQLite database, as a GeoPackage must be; check the file's extension")
	}
	path, err := filepath.Abs(in.Path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path) // SQLite looks for the journal beside the real file
	}
	if err != nil {
		return database{}, err
	}
	// Even read-only, SQLite leaves files beside a database in WAL mode unless it
	// is called immutable; but then it overlooks an editor's unmerged changes.
	db, options := database{}, "mode=ro&immutable=1"
	for _, suffix := range []string{"-wal", "-journal", "-shm"} {
		if info, err := os.Stat(path + suffix); err == nil && !info.Mode().IsRegular() {
			return database{}, fmt.Errorf("its %s file is not a regular file", suffix)
		} else if err == nil && info.Size() > 0 && suffix != "-shm" {
			db.journaled, options = true, "mode=ro"
		}
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options + "&_pragma=trusted_schema(0)"}
	if db.pool, err = sql.Open("sqlite", uri.String()); err != nil {
		return database{}, err
	}
	if db.Tx, err = db.pool.Begin(); err != nil {
		return database{}, errors.Join(damaged(err), db.pool.Close())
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
	return fmt.Errorf("is damaged, or not a GeoPackage: %w", err)
}

// rootOf returns a table's first page. It refuses a view or a virtual table,
// since reading one runs the file's own SQL, which need never end.
func (db database) rootOf(name string) (int64, error) {
	found, err := db.texts("SELECT rootpage FROM sqlite_schema WHERE type IN ('table', 'view') AND name = ? COLLATE NOCASE", name)
	if err != nil {
		return 0, err
	}
	if len(found) != 1 {
		return 0, fmt.Errorf("has no table %q, so it is damaged or holds no features", name)
	}
	if root, _ := strconv.ParseInt(found[0][0], 10, 64); root > 0 {
		return root, nil
	}
	return 0, fmt.Errorf("%q is a view, which is not supported; copy it to a table, as ogr2ogr does", name)
}

func (db database) layers() (names []string, err error) {
	if _, err := db.rootOf("gpkg_geometry_columns"); err != nil {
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
	if _, err := db.rootOf("gpkg_spatial_ref_sys"); err != nil {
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
