// Package geopackage reads polygons and points from the feature tables of a GeoPackage.
//
// It may import polyslab, Arrow v18, SQLite, ingest/format and ingest/internal.
package geopackage

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	_ "modernc.org/sqlite" // the driver

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest/format"
	"github.com/polyslab/polyslab/ingest/internal/features"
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
	defer db.Close()
	return db.layers()
}

func open(in format.Input, o format.Options) (*features.Table, error) {
	db, err := connect(in)
	if err != nil {
		return nil, err
	}
	db.SetMaxIdleConns(features.Workers(o.Workers) + 1)
	t := &table{db: db, size: in.Size}
	if err := t.open(o.Layer); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	t.Runs, t.Closer = t.runs, db.Close
	return &t.Table, nil
}

type database struct{ *sql.DB }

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
	options := "mode=ro&immutable=1"
	for _, suffix := range []string{"-wal", "-journal", "-shm"} {
		if info, err := os.Stat(path + suffix); err == nil && !info.Mode().IsRegular() {
			return database{}, fmt.Errorf("its %s file is not a regular file", suffix)
		} else if err == nil && info.Size() > 0 && suffix != "-shm" {
			options = "mode=ro"
		}
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options + "&_pragma=trusted_schema(0)"}
	db, err := sql.Open("sqlite", uri.String())
	return database{db}, err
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
		row, targets := make([]string, len(names)), make([]any, len(names))
		for i := range row {
			targets[i] = scanner(func(v any) error { row[i] = string(asText(v)); return nil })
		}
		table, err = append(table, row), rows.Scan(targets...)
	}
	return table, damaged(cmp.Or(err, rows.Err()))
}

func damaged(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("is damaged, or not a GeoPackage: %w", err)
}

// requireStored refuses a view or a virtual table. Reading one runs the file's own SQL, which need never end.
func (db database) requireStored(name string) error {
	switch found, err := db.texts("SELECT rootpage > 0 FROM sqlite_schema WHERE type IN ('table', 'view') AND name = ? COLLATE NOCASE", name); {
	case err != nil:
		return err
	case len(found) != 1:
		return fmt.Errorf("has no table %q, so it is damaged or holds no features", name)
	case found[0][0] != "1":
		return fmt.Errorf("%q is a view, which is not supported; copy it to a table, as ogr2ogr does", name)
	}
	return nil
}

func (db database) layers() (names []string, err error) {
	if err := db.requireStored("gpkg_geometry_columns"); err != nil {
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
	if err := db.requireStored("gpkg_spatial_ref_sys"); err != nil {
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
