package ingest

import (
	"context"
	"io"
	"os"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/geometa"
	"github.com/polyslab/polyslab/internal/ordered"
	"github.com/polyslab/polyslab/internal/tablemeta"
)

// Target is a file to be written, in a format that has been chosen.
type Target struct {
	path    string
	kind    kind
	stream  bool // a reader may be waiting for each block
	workers int
}

// NewTarget chooses the format that the options name, or else that of the extension.
// A stream, such as "-", defaults to that of the points, which may be nil, and else to CSV.
func NewTarget(path string, o Options, points *Table) (_ *Target, err error) {
	info, err := os.Stat(path)
	t := &Target{path: path, stream: path == Stdin || err == nil && !info.Mode().IsRegular(), workers: ordered.Workers(o.Workers)}
	usual := "csv"
	if points != nil && points.first.in.kind.plays(Output) {
		usual = points.first.in.kind.name
	}
	// JSON Lines and GeoJSON share .json.
	if o.Format == "" && (usual == "geojson" && hasExtension(path, "json") || t.stream && CheckFormat(path, "", Output) != nil) {
		o.Format = usual
	}
	if t.kind, err = kindOf(path, o.Format, Output); err != nil {
		return nil, &FileError{path, Output, err}
	}
	return t, nil
}

// Spreadsheet reports whether spreadsheets open the format, and may run its text as formulas.
func (t *Target) Spreadsheet() bool { return t.kind.cells }

// TakesDictionaries reports whether a column that was declared as strings may come as a dictionary of them.
func (t *Target) TakesDictionaries() bool { return t.kind.decodes }

// Create starts the file on w, with the given columns.
func (t *Target) Create(w io.Writer, schema *arrow.Schema) (Sink, error) {
	return t.start(w, func(w io.Writer) (Sink, error) { return t.kind.create(w, schema) })
}

// Copies reports whether Copy can write the table's own columns to a target, and
// so keep them exactly. Repeated says that Rows.From will be set.
func (t *Table) Copies(ctx context.Context, to *Target, repeated bool) (bool, error) {
	_, ok := t.first.Source.(format.Copier)
	if !ok || to.kind.codec != t.first.in.kind.codec || repeated && !to.kind.repeats {
		return false, nil
	}
	err := t.compare(ctx)
	return t.compared.alike, err
}

// Copy starts a file on w of the table's own columns, which are not decoded,
// followed by added. Its sink is given each block along with the added columns.
func (t *Table) Copy(w io.Writer, to *Target, added *arrow.Schema, filtered bool) (Sink, error) {
	keys := t.schema.Fields()[t.first.Schema().NumFields()+len(t.assumed):]
	s, err := to.start(w, func(w io.Writer) (Sink, error) {
		err := t.first.read(func() (err error) {
			t.copy, err = t.first.Source.(format.Copier).Copy(w, arrow.NewSchema(slices.Concat(keys, added.Fields()), nil), filtered)
			return err
		})
		return t.copy, err
	})
	s.keys, t.written = keys, true
	return s, err
}

// Conversion says how a table's rows are written once they are decoded.
type Conversion struct {
	Fields     []arrow.Field // every column of the table, then those that are added
	Renumbered bool          // rows are left out or repeated
	// For a format that must know where the points are: their columns, their
	// system if it is known, and the one to assume for a geometry with no SRID.
	Points       coords.Names
	CRS, Assumed string
}

// Convert starts a file on w, with as much of the table's metadata as stays true.
func (t *Table) Convert(w io.Writer, to *Target, c Conversion) (Sink, error) {
	t.written = true
	metadata := t.schema.Metadata()
	if c.Renumbered {
		metadata = tablemeta.Renumbered(metadata)
	}
	// GeoPandas opens an Arrow file only with GeoParquet's metadata. Arrow input keeps its own.
	if to.kind.ipc && !t.first.in.kind.ipc && metadata.FindKey(geometa.FileKey) < 0 {
		geo, err := geometa.FileMetadata(t.schema)
		if err != nil {
			return nil, &FileError{t.first.path, Points, err}
		}
		metadata = geometa.Set(metadata, geometa.FileKey, geo)
	}
	schema := arrow.NewSchema(c.Fields, &metadata)
	create := to.kind.create
	if to.kind.createAt != nil {
		create = to.kind.createAt(c.Points, c.CRS, c.Assumed)
	}
	return to.start(w, func(w io.Writer) (Sink, error) { return create(w, schema) })
}

// WriteRows writes a table that is all in memory, as a file with the columns of schema.
func (t *Target) WriteRows(w io.Writer, schema *arrow.Schema, rows arrow.RecordBatch) error {
	const blockRows = 1 << 20
	sink, err := t.Create(w, schema)
	if err != nil {
		return err
	}
	for start := int64(0); start < rows.NumRows(); start += blockRows {
		if err := format.Write(sink, rows.NewSlice(start, min(start+blockRows, rows.NumRows()))); err != nil {
			return err
		}
	}
	return sink.Close()
}

// HasShapes reports whether the format can hold the shapes of polygons, and whether it always does.
func (t *Target) HasShapes() (can, always bool) {
	return t.kind.writeLayer != nil, t.kind.createAt != nil
}

// WriteShapes writes rows, whose first column numbers the polygons of a layer, with their shapes.
func (t *Target) WriteShapes(w io.Writer, layer *polyslab.Layer, rows arrow.RecordBatch) error {
	s, err := t.start(w, func(w io.Writer) (Sink, error) { return nil, t.kind.writeLayer(w, layer, rows) })
	if err != nil {
		return err
	}
	return s.Close()
}
